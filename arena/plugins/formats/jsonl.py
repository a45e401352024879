"""Arena's own JSON Lines. Each line is a whole match, so files can be filtered and joined."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import Annotated, Any, TextIO

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from arena.core.errors import InputError
from arena.core.game import Scoring
from arena.core.limits import Limits
from arena.core.match import Entrant, Forfeit, Match, Play, Pool, limits_from_keys, limits_to_keys
from arena.core.notes import Usage
from arena.records.checks import MAX_DRIFT, MAX_NAME, MAX_SEATS
from arena.records.format import BadRecord, Item, LoggedMatch, RecordFormat
from arena.records.seating import checked_seating
from arena.records.streaming import read_lines

VERSION = 1

Word = Annotated[str, Field(max_length=MAX_NAME, pattern=r"^[^\x00]*$")]
Name = Annotated[Word, Field(min_length=1)]
Text = Annotated[str, Field(min_length=0)]  # Any constraint has lone surrogates refused.
Count = Annotated[int, Field(ge=0, lt=2**31)]
Sum = Annotated[int, Field(ge=0, le=10**15)]
Seconds = Annotated[float, Field(ge=0, le=1e12)]
Seed = Annotated[str, Field(pattern=r"^[0-9]{1,100}$")]
"""Written as text, since most readers of JSON would round 128 bits."""
Info = dict[Text, bool | int | float | Text | None] | None


class _Keys(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class _ForfeitKeys(_Keys):
    seat: Count
    termination: Name
    reason: Text
    detail: Text = ""
    info: Info = None
    seconds: Seconds | None = None


class _UsageKeys(_Keys):
    input_tokens: Sum
    output_tokens: Sum
    cost: Annotated[float, Field(ge=0, le=1e15)]
    illegal_tries: Sum


class _MatchKeys(_Keys):
    arena: int
    id: Word
    game: Name
    rules_version: Word = ""
    clock: Word = ""
    scoring: Scoring = "outcome"
    teams: list[list[Count]] = []
    roles: list[Text] = []
    drift: Annotated[float, Field(ge=0, le=MAX_DRIFT)] | None = None
    agents: Annotated[list[Name], Field(min_length=1, max_length=MAX_SEATS)]
    versions: list[Name]
    returns: list[float]
    ranks: list[int]
    termination: Name = "normal"
    played_at: float | None = None
    entered_at: list[float]
    tournaments: dict[Name, list[float]] = {}
    seed: Seed | None = None
    deal: Seed | None = None
    opening: Count = 0
    repetition: Count = 0
    limits: dict[Name, Count | Seconds | bool] | None = None
    moves: list[Text | list[Text]] | None = None
    seconds: list[Seconds | list[Seconds]] = []
    infos: list[Info | list[Info]] = []
    seat_seconds: list[Seconds] = []
    seat_moves: list[Count] = []
    forfeits: list[_ForfeitKeys] = []
    logs: list[Text] = []
    usage: list[_UsageKeys | None] = []


class JsonLines(RecordFormat):
    """Everything that is known of each match. Importing it gives the same leaderboards."""

    suffixes = (".jsonl", ".ndjson")

    def read(self, path: Path, game: str | None) -> Iterator[Item]:
        for number, line in enumerate(read_lines(path), 1):
            if text := line.lstrip("\ufeff").strip():
                try:
                    yield _read_match(number, _check(_parse(text)))
                except InputError as error:
                    yield BadRecord(number, str(error))

    def write(self, out: TextIO, matches: Iterable[LoggedMatch], seats: int) -> None:
        encode = json.JSONEncoder(separators=(",", ":")).encode
        out.writelines(f"{encode(_describe(logged))}\n" for logged in matches)


def _describe(logged: LoggedMatch) -> dict[str, Any]:
    match, play, pool = logged.match, logged.match.play, logged.match.pool
    return {
        "arena": VERSION,
        "id": match.id,
        "game": pool.game,
        "rules_version": pool.rules_version,
        "clock": pool.clock,
        "scoring": pool.scoring,
        "teams": pool.teams,
        "roles": pool.roles,
        "drift": logged.drift,
        "agents": match.agents,
        "versions": [entrant.version for entrant in match.entrants],
        "returns": play.returns,
        "ranks": play.ranks,
        "termination": play.termination,
        "played_at": match.played_at,
        "entered_at": logged.entered_at,
        "tournaments": logged.tournaments,
        "seed": None if match.seed is None else str(match.seed),
        "deal": None if match.deal is None else str(match.deal),
        "opening": match.opening,
        "repetition": match.repetition,
        "limits": None if match.limits is None else limits_to_keys(match.limits),
        "moves": play.moves,
        "seconds": play.seconds,
        "infos": play.infos,
        "seat_seconds": play.seat_seconds,
        "seat_moves": play.seat_moves,
        "forfeits": [
            {key: value for key, value in asdict(forfeit).items() if value is not None}
            for forfeit in play.forfeits
        ],
        "logs": play.logs,
        "usage": [used and used._asdict() for used in play.usage],
    }


def _parse(text: str) -> _MatchKeys:
    try:
        keys = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not one JSON value: {getattr(error, 'msg', error)}") from error
    if not isinstance(keys, dict) or "arena" not in keys:
        raise InputError("this is not a match as `arena export` writes one")
    if isinstance(keys["arena"], int) and keys["arena"] != VERSION:
        raise InputError(f"this Arena reads version {VERSION} of the format. Upgrade Arena.")
    try:
        return _MatchKeys.model_validate(keys)
    except ValidationError as failure:
        first = failure.errors()[0]
        key = ".".join(map(str, first["loc"][:2]))
        raise InputError(f"{key}: {first['msg'].removeprefix('Input ')}") from failure


def _check(keys: _MatchKeys) -> _MatchKeys:
    """Check that the lists fit one another."""
    seats, steps = len(keys.agents), len(keys.moves or ())
    lengths = {
        **dict.fromkeys(("versions", "returns", "ranks", "entered_at"), (seats,)),
        **dict.fromkeys(("seat_seconds", "seat_moves", "logs", "usage"), (0, seats)),
        **dict.fromkeys(("seconds", "infos"), (0, steps)),
    }
    for key, allowed in lengths.items():
        if len(getattr(keys, key)) not in allowed:
            raise InputError(f"{key}: should have {allowed[-1]} values")
    if any(len(times) != seats for times in keys.tournaments.values()):
        raise InputError(f"tournaments: each should have {seats} values")
    if keys.opening > steps:
        raise InputError("opening: is longer than the moves")
    if unknown := set(keys.limits or ()) - {field.name for field in fields(Limits)}:
        raise InputError(f'limits: there is no limit named "{min(unknown)}"')
    for name, value in (keys.limits or {}).items():
        if isinstance(value, bool) and name != "increment_first":
            raise InputError(f"limits.{name}: should be a number")
    return keys


def _read_match(line: int, keys: _MatchKeys) -> LoggedMatch:
    play = Play(
        tuple(keys.returns),
        tuple(keys.ranks),
        None if keys.moves is None else _steps(keys.moves),
        _steps(keys.seconds),
        _steps(keys.infos),
        keys.seat_seconds,
        keys.seat_moves,
        keys.termination,
        tuple(Forfeit(**dict(forfeit)) for forfeit in keys.forfeits),
        keys.logs,
        tuple(Usage(**dict(used)) if used else None for used in keys.usage),
    )
    seating = checked_seating(keys.teams, keys.roles, len(keys.agents))
    match = Match(
        keys.id,
        Pool(keys.game, keys.rules_version, keys.clock, keys.scoring, *seating),
        tuple(map(Entrant, keys.agents, keys.versions)),
        play,
        keys.played_at,
        None if keys.seed is None else int(keys.seed),
        None if keys.deal is None else int(keys.deal),
        keys.opening,
        keys.repetition,
        None if keys.limits is None else limits_from_keys(keys.limits),
    )
    tournaments = {name: tuple(times) for name, times in keys.tournaments.items()}
    return LoggedMatch(match, match.agents, tuple(keys.entered_at), tournaments, keys.drift, line)


def _steps(steps: list[Any]) -> list[Any]:
    return [tuple(step) if isinstance(step, list) else step for step in steps]
