"""The flags that several commands share."""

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
TournamentFilter = Annotated[
    str | None, typer.Option("--tournament", metavar="NAME", help="Only this tournament.")
]
Workers = Annotated[
    int | None, typer.Option("--workers", min=1, help="Matches at once. Default: one a core.")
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


def as_keys(**values: Any) -> dict[str, Any]:
    """The flags that were given, as a tournament file's keys."""
    return {key: value for key, value in values.items() if value not in (None, {})}
