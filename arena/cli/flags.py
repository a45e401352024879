"""The flags that several commands share."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from glob import glob
from os.path import expanduser
from pathlib import Path
from typing import Annotated, Any

import typer

from arena.cli.output import Format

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
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Play on this Dask scheduler's workers."),
]
Seed = Annotated[
    int | None, typer.Option("--seed", min=0, help="Makes the result repeatable. Default: random.")
]
RandomPlies = Annotated[
    int | None, typer.Option("--random-plies", min=0, help="Open with this many random moves.")
]
Openings = Annotated[
    Path | None, typer.Option("--openings", metavar="FILE", help="One opening move list a line.")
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
class Play:
    """How matches are played, and where."""

    seed: Seed = None
    random_plies: RandomPlies = None
    openings: Openings = None
    isolation: Isolation = None
    move_seconds: MoveSeconds = None
    game_seconds: GameSeconds = None
    increment_seconds: IncrementSeconds = None
    startup_seconds: StartupSeconds = None
    memory_mb: MemoryMb = None
    threads: Threads = None
    mixed_teams: MixedTeams = None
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
            openings=as_keys(random_plies=self.random_plies, file=file),
            limits=as_keys(
                move_seconds=self.move_seconds,
                game_seconds=self.game_seconds,
                increment_seconds=self.increment_seconds,
                startup_seconds=self.startup_seconds,
                memory_mb=self.memory_mb,
                threads=self.threads,
            ),
            **others,
        )


def with_play(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Play` in place of a command's parameter `play`."""
    fields = inspect.signature(Play).parameters
    parameters = [
        shown.replace(kind=shown.KEYWORD_ONLY)
        for name, own in inspect.signature(command, eval_str=True).parameters.items()
        for shown in (fields.values() if name == "play" else [own])
    ]

    @wraps(command)
    def gathered(**given: Any) -> None:
        play = Play(**{name: given.pop(name) for name in fields})
        command(play=play, **given)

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


def as_keys(**values: Any) -> dict[str, Any]:
    """The flags that were given, as a tournament file's keys."""
    return {key: value for key, value in values.items() if value not in (None, {})}
