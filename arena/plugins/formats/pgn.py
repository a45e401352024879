"""PGN: the players and the result from a game's tags, as BayesElo and Ordo read them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.match import Match, Pool, rank
from arena.core.notation import replay
from arena.core.text import decode_escaped
from arena.records.cells import read_number, write_date
from arena.records.format import BadRecord, Item, LoggedMatch, Record, RecordFormat, Skipped
from arena.records.games import find_game
from arena.records.seating import read_seating, write_seating
from arena.records.streaming import read_lines

RESULTS = {"1-0": (1.0, -1.0), "0-1": (-1.0, 1.0), "1/2-1/2": (0.0, 0.0)}
UNFINISHED = "*"
POOL_TAGS = ("ArenaGame", "ArenaRules", "ArenaClock", "ArenaScoring", "ArenaTeams", "ArenaRoles")

_KEY_TAGS = {"event", "white", "black", "result"}
"""A second one of these starts another game, in a file that has no moves between its games."""
_LABEL_TAGS = ("event", "round", "time", "utctime", "gamestarttime", "fen")
"""With the moves, these tell a game from another of the same day, players and result."""
_OPTIONAL_LABEL_TAGS = ("site", "number", "gameid", "board")
"""These join the label only where known, so that a game without them keeps its id."""
_UNKNOWN = ("", "?", "-")

_TAG = re.compile(r'\[\s*(\w+)\s*"((?:[^"\\]|\\.|"(?!\s*\])){0,100000}+)"\s*\]')
_TOKEN = re.compile(rf"({_TAG.pattern}|[{{}};()]|[^\s{{}};()][^\s{{}};()\[]*)")
"""Its groups are the token, and if that is a tag, its name and value."""
_ESCAPE = re.compile(r'\\(["\\])')
_TIME = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9]):([0-5][0-9])")
_DECORATION = re.compile(r"^[0-9]*\.+|^\$[0-9]+$")
_DATE = re.compile(r"([0-9]{4})[-./]([0-9?]{1,2})[-./]([0-9?]{1,2})")


@dataclass
class _Entry:
    """One game's text: its tags by lower-case name, and its main line."""

    line: int
    tags: dict[str, str] = field(default_factory=dict)
    inline_tags: set[str] = field(default_factory=set)
    """Those that stand on the line where the game before ends."""
    moves: list[str] = field(default_factory=list)
    ending: str | None = None
    problem: str | None = None


class Pgn(RecordFormat):
    """Moves are kept if they are a whole game by the rules of an installed `--game`."""

    suffixes = (".pgn",)
    mixes_pools = False

    def read(self, path: Path, game: str | None) -> Iterator[Item]:
        rules = None if game is None else find_game(game)
        # The standard's encoding is Latin-1 and most programs' UTF-8, so collections mix them.
        for entry in _entries(read_lines(path, errors="surrogateescape")):
            try:
                yield _read_entry(entry, rules)
            except InputError as error:
                yield BadRecord(entry.line, str(error))

    def write(self, out: TextIO, matches: Iterable[LoggedMatch], seats: int) -> None:
        if seats != 2:
            raise InputError(f"PGN holds games of two players, not {seats}. Export csv or jsonl.")
        by_ranks = {rank(returns): result for result, returns in RESULTS.items()}
        for logged in matches:
            match, pool = logged.match, logged.match.pool
            result = by_ranks.get(match.ranks, UNFINISHED)  # Both forfeited, so neither scored.
            date = None if match.played_at is None else write_date(match.played_at).date()
            described = (
                pool.game,
                pool.rules_version,
                pool.clock,
                pool.scoring,
                *write_seating(pool),
            )
            tags = {
                "Event": next(iter(logged.tournaments), "?"),
                "Site": "?",
                "Date": date.isoformat().replace("-", ".") if date else "????.??.??",
                "Round": "-",
                "White": logged.labels[0],
                "Black": logged.labels[1],
                "Result": result,
                "ArenaId": match.id,
                "ArenaReturns": _write_returns(match, result),
                **dict(zip(POOL_TAGS, described, strict=True)),
            }
            out.writelines(f'[{key} "{_escape(value)}"]\n' for key, value in tags.items() if value)
            out.write(f"\n{result}\n\n")


def _entries(lines: Iterable[str]) -> Iterator[_Entry]:
    entry: _Entry | None = None
    in_moves, comment_line, depth = False, 0, 0
    for number, raw in enumerate(lines, 1):
        text = raw.strip().lstrip("\ufeff")
        if not text or (not comment_line and text.startswith("%")):
            continue
        if comment_line and _TAG.fullmatch(text):
            # Left open, it would silently swallow every game up to the next brace.
            if entry:
                entry.problem = f"the comment on line {comment_line} is never closed"
            comment_line = 0
        only_tags = True
        for token, name, value in _TOKEN.findall(text):
            if comment_line:
                comment_line = 0 if token == "}" else comment_line
            elif name or (only_tags and token[0] == "["):
                key = name.lower()
                if entry is None or in_moves or (key in _KEY_TAGS and key in entry.tags):
                    if entry:
                        yield entry
                    entry, in_moves, depth = _Entry(number), False, 0
                if not name:
                    entry.problem = f'line {number} should be a tag, such as [White "name"]'
                    break
                entry.tags[key] = (_ESCAPE.sub(r"\1", value) if "\\" in value else value).strip()
                if not only_tags:
                    entry.inline_tags.add(key)
                continue
            elif token == "{":
                comment_line = number
            elif token == ";":
                break
            elif token in "()":
                depth += 1 if token == "(" else -1
            elif entry and depth <= 0 and entry.ending is None:
                in_moves = True
                if token in RESULTS or token == UNFINISHED:
                    entry.ending = token
                elif move := _DECORATION.sub("", token).rstrip("!?"):
                    entry.moves.append(move)
            only_tags = False
    if entry:
        yield entry


def _read_entry(entry: _Entry, rules: Game | None) -> Record | Skipped:
    if entry.problem:
        raise InputError(entry.problem)
    tags = {key: v if v.isascii() else decode_escaped(v) for key, v in entry.tags.items()}
    result = tags.get("result", "").replace("½", "1/2").replace("\u2013", "-").replace(" ", "")
    if (result or entry.ending) == UNFINISHED:
        return Skipped()
    for key in ("White", "Black", "Result"):
        if tags.get(key.lower(), "") in ("", "?"):
            raise InputError(f"this game has no {key} tag")
    if result not in RESULTS:
        raise InputError(f'"{result}" is not a result. Write 1-0, 0-1, 1/2-1/2 or *.')
    if entry.ending not in (None, UNFINISHED, result):
        raise InputError(f"its Result tag says {result}, but its moves end with {entry.ending}")
    game, version, clock, scoring, teams, roles = (tags.get(key.lower(), "") for key in POOL_TAGS)
    seating = read_seating(teams, roles, 2) if teams or roles else ((), ())
    pool = Pool(game, version, clock, "score" if scoring == "score" else "outcome", *seating)
    optional = [tags[key] for key in _OPTIONAL_LABEL_TAGS if tags.get(key, "") not in _UNKNOWN]
    record = Record(
        entry.line,
        tuple(unicodedata.normalize("NFC", tags[key]) for key in ("white", "black")),
        _read_returns(tags.get("arenareturns", ""), result),
        _read_moment(tags),
        label=decode_escaped(_label(tags, [*entry.moves, *optional])),
        moves=entry.moves if rules and _is_whole_game(rules, entry.moves, result) else None,
        id=tags.get("arenaid"),
        pool=pool if game else None,
    )
    # Release 0.1.0 decoded no tag, and missed the inline ones, the optional ones and UTCDate.
    seen = {key: value for key, value in entry.tags.items() if key not in entry.inline_tags}
    played_at, label = _read_date(seen.get("date", "")), _label(seen, entry.moves)
    if (played_at, label) == (record.played_at, record.label):
        return record
    return replace(record, former=replace(record, played_at=played_at, label=label))


def _label(tags: Mapping[str, str], words: Iterable[str]) -> str:
    return " ".join([*(tags.get(key, "") for key in _LABEL_TAGS), *words])


def _write_returns(match: Match, result: str) -> str:
    """The margin, where it is not the result's own. A game of scores is ranked by it."""
    usual = RESULTS.get(result)
    if usual is None or match.returns == usual or rank(match.returns) != rank(usual):
        return ""
    return " ".join(map(str, match.returns))


def _read_returns(text: str, result: str) -> tuple[float, ...]:
    returns = tuple(read_number(number, " ", ".") for number in text.split()) or RESULTS[result]
    if rank(returns) != rank(RESULTS[result]):
        raise InputError(f"its Result tag says {result}, but its ArenaReturns are {text}")
    return returns


def _is_whole_game(rules: Game, moves: list[str], result: str) -> bool:
    # A few legal moves prove nothing: lists of results are padded with "1. d4 d5".
    try:
        end = replay(rules, moves).states[-1]
    except InputError:
        return False
    return not end.actors and rank(end.returns) == rank(RESULTS[result])


def _read_moment(tags: Mapping[str, str]) -> float | None:
    """When the game began: by `UTCDate` and `UTCTime`, or else by `Date`."""
    if (day := _read_date(tags.get("utcdate", ""))) is None:
        return _read_date(tags.get("date", ""))
    time = _TIME.fullmatch(tags.get("utctime", ""))
    hours, minutes, seconds = map(int, time.groups()) if time else (0, 0, 0)
    return day + 3600 * hours + 60 * minutes + seconds


def _read_date(text: str) -> float | None:
    """The first day that fits, since PGN writes what it does not know as `??`."""
    if not (found := _DATE.fullmatch(text)):
        return None
    year, month, day = (int(part) if part.isdigit() else 1 for part in found.groups())
    try:
        return datetime(year, month, day, tzinfo=UTC).timestamp()
    except ValueError:
        return None


def _escape(value: str) -> str:
    return re.sub(r"[\x00-\x1f]", " ", re.sub(r'["\\]', r"\\\g<0>", value))
