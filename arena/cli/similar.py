"""`arena similar`."""

from dataclasses import asdict, fields
from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.output import Format, note, print_rows

commands = typer.Typer()


@commands.command()
def similar(
    tournament: Annotated[str, typer.Argument(help="The tournament's name.")],
    game_file: flags.GameFiles = None,
    db: flags.Db = None,
    format: flags.OutputFormat = Format.TABLE,
) -> None:
    """List pairs of submissions with the same code, or with moves that agree unusually often."""
    from arena.classroom.similar import Lead, find_similar
    from arena.core.stored_games import trust
    from arena.store.db.database import Database

    trust(game_file or ())
    with Database(db) as database, database.reading() as connection:
        leads = find_similar(connection, tournament)
    print_rows(map(asdict, leads), [field.name for field in fields(Lead)], format)
    if leads:
        note("These are leads, not verdicts: starter code or one textbook can explain a pair.")
    else:
        note("No pair stands out. That does not show that nobody copied.")
