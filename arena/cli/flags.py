"""The flags that several commands share."""

from typing import Annotated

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
