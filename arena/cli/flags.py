"""The flags that several commands share."""

import inspect
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from glob import glob
from os.path import expanduser
from pathlib import Path
from typing import Annotated, Any

import typer

from arena.cli.output import Format
from arena.core.errors import InputError, located
from arena.core.options import plain
from arena.core.specs import parse_value

Db = Annotated[
    str | None,
    typer.Option(
        "--db", metavar="PATH|URL", help="The database. Default: $ARENA_DB, then arena.db."
    ),
]
OutputFormat = Annotated[Format, typer.Option("--format", help="How to print the result.")]
GameSpec = Annotated[
    str, typer.Option("--game", metavar="SPEC", help='The game, such as "kalah(holes=6)".')
]
GameFilter = Annotated[
    str | None, typer.Option("--game", metavar="GAME", help="Only this game: a name or a spec.")
]
GameFiles = Annotated[
    list[str] | None,
    typer.Option(
        "--game-file", metavar="FILE", help="A game's file or module, which may be run. Repeatable."
    ),
]
TournamentFilter = Annotated[
    str | None, typer.Option("--tournament", metavar="NAME", help="Only this tournament.")
]
Workers = Annotated[
    int | None, typer.Option("--workers", min=1, help="Matches at once. Default: one a core.")
]
Concurrency = Annotated[
    int | None,
    typer.Option("--concurrency", help="Language models' matches at once. Default: one a worker."),
]
MaxCost = Annotated[
    float | None, typer.Option("--max-cost", help="Stop once language models have cost this much.")
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Play on this Dask scheduler's workers."),
]
Port = Annotated[int, typer.Option("--port", min=0, max=65535, help="0 picks a free one.")]
Host = Annotated[
    str, typer.Option("--host", metavar="ADDRESS", help="0.0.0.0 lets other machines in.")
]
Seed = Annotated[
    int | None, typer.Option("--seed", min=0, help="Makes the result repeatable. Default: random.")
]
RandomPlies = Annotated[
    int | None, typer.Option("--random-plies", min=0, help="Open with this many random moves.")
]
Openings = Annotated[
    Path | None,
    typer.Option("--openings", metavar="FILE", help="A book: EPD, PGN, SGF, or move lists."),
]
OpeningOrder = Annotated[
    str | None,
    typer.Option("--opening-order", metavar="sequential|random", help="Of the book's lines."),
]
OpeningPlies = Annotated[
    int | None, typer.Option("--opening-plies", min=0, help="Cut the book's lines to this length.")
]
Isolation = Annotated[
    str | None,
    typer.Option("--isolation", metavar="inline|process|sandbox", help="Default: process."),
]
MoveSeconds = Annotated[
    float | None, typer.Option("--move-seconds", help="The clock for each move. Default: 10.")
]
GameSeconds = Annotated[
    float | None, typer.Option("--game-seconds", help="The clock for an agent's whole game.")
]
IncrementSeconds = Annotated[
    float | None, typer.Option("--increment-seconds", help="Added to that after each move.")
]
Clock = Annotated[
    str | None,
    typer.Option("--clock", metavar="TC", help='A game clock such as "10+0.1" or "40/60".'),
]
MarginSeconds = Annotated[
    float | None, typer.Option("--margin-seconds", help="How far a move may overrun its clock.")
]
Resign = Annotated[
    str | None,
    typer.Option("--resign", metavar="RULE", help='Adjudicate losses: "moves=3,score=600".'),
]
Draw = Annotated[
    str | None,
    typer.Option("--draw", metavar="RULE", help='Adjudicate draws: "after=34,moves=8,score=20".'),
]
MaxMoves = Annotated[
    int | None, typer.Option("--max-moves", help="Call a draw after this many moves each.")
]
Syzygy = Annotated[
    str | None, typer.Option("--syzygy", metavar="DIR", help="Adjudicate chess by these tables.")
]
SyzygyPieces = Annotated[
    int | None, typer.Option("--syzygy-pieces", help="Only with this many pieces or fewer.")
]
StartupSeconds = Annotated[
    float | None, typer.Option("--startup-seconds", help="The time to load and start. Default: 60.")
]
MemoryMb = Annotated[
    int | None, typer.Option("--memory-mb", help="For all of an agent's processes.")
]
Threads = Annotated[int | None, typer.Option("--threads", help="The cores that an agent may use.")]
MixedTeams = Annotated[
    bool | None,
    typer.Option(
        "--mixed-teams/--no-mixed-teams",
        help="Vary the partners in a team game. Default: one agent fills a team.",
        show_default=False,
    ),
]


@dataclass(frozen=True)
class LimitFlags:
    """What each agent may spend."""

    move_seconds: MoveSeconds = None
    game_seconds: GameSeconds = None
    increment_seconds: IncrementSeconds = None
    clock: Clock = None
    margin_seconds: MarginSeconds = None
    startup_seconds: StartupSeconds = None
    memory_mb: MemoryMb = None
    threads: Threads = None

    def limit_keys(self) -> dict[str, Any]:
        """As a tournament file's `[limits]`."""
        return as_keys(**{field.name: getattr(self, field.name) for field in fields(LimitFlags)})


@dataclass(frozen=True)
class Play(LimitFlags):
    """How matches are played, and where."""

    seed: Seed = None
    random_plies: RandomPlies = None
    openings: Openings = None
    opening_order: OpeningOrder = None
    opening_plies: OpeningPlies = None
    isolation: Isolation = None
    resign: Resign = None
    draw: Draw = None
    max_moves: MaxMoves = None
    syzygy: Syzygy = None
    syzygy_pieces: SyzygyPieces = None
    mixed_teams: MixedTeams = None
    concurrency: Concurrency = None
    max_cost: MaxCost = None
    workers: Workers = None
    scheduler: Scheduler = None

    def keys_with(self, **others: Any) -> dict[str, Any]:
        """Those that say how, and a command's other flags, as a tournament file's keys."""
        file = self.openings and str(self.openings.absolute())
        if specs := others.get("agents"):
            others["agents"] = list(map(agent_keys, specs))
        return as_keys(
            seed=self.seed,
            isolation=self.isolation,
            mixed_teams=self.mixed_teams,
            concurrency=self.concurrency,
            max_cost=self.max_cost,
            openings=as_keys(
                random_plies=self.random_plies,
                file=file,
                order=self.opening_order,
                plies=self.opening_plies,
            ),
            limits=self.limit_keys(),
            adjudication=as_keys(
                resign=_rule_keys("--resign", self.resign),
                draw=_rule_keys("--draw", self.draw),
                max_moves=self.max_moves,
                syzygy=self.syzygy and _absolute_folders(self.syzygy),
                syzygy_pieces=self.syzygy_pieces,
            ),
            **others,
        )


def with_group(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of a command's `LimitFlags` or `Play` in place of that parameter."""
    declared = inspect.signature(command, eval_str=True).parameters.values()
    (group,) = (own for own in declared if own.annotation in (LimitFlags, Play))
    members = inspect.signature(group.annotation).parameters
    parameters = [
        shown.replace(kind=shown.KEYWORD_ONLY)
        for own in declared
        for shown in (members.values() if own is group else [own])
    ]

    @wraps(command)
    def gathered(**given: Any) -> None:
        given[group.name] = group.annotation(**{name: given.pop(name) for name in members})
        command(**given)

    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {each.name: each.annotation for each in parameters}
    return gathered


def agent_keys(text: str) -> dict[str, Any]:
    """A tournament file's keys for `SPEC`, or for `SPEC as ROLE,ROLE`."""
    found = re.fullmatch(r"(.+) as ([\w ,-]+)", text)
    # A folder may have such a name.
    if not found or glob(expanduser(text)):  # noqa: PTH111, PTH207
        return {"use": text}
    return {"use": found[1].strip(), "roles": [role.strip() for role in found[2].split(",")]}


def _rule_keys(flag: str, text: str | None) -> Any:
    """A table from its pairs, which commas or spaces separate, with or without its braces."""
    if text is None:
        return None
    pairs = re.sub(r"\s*=\s*", "=", text.strip(" {}")).replace(",", " ").split()
    if not pairs or not all(re.fullmatch(r"\w+=[\w.+-]+", pair) for pair in pairs):
        raise InputError(f'{flag}: cannot read "{text}". Write pairs, as in moves=3,score=600.')
    with located(flag):
        return plain(parse_value(f"{{{','.join(pairs)}}}"))


def _absolute_folders(folders: str) -> str:
    return os.pathsep.join(str(Path(one).absolute()) for one in folders.split(os.pathsep) if one)


def as_keys(**values: Any) -> dict[str, Any]:
    """The flags that were given, as a tournament file's keys."""
    return {key: value for key, value in values.items() if value not in (None, {})}
