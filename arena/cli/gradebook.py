"""`arena gradebook`."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.leaderboard import RankBy
from arena.cli.output import Format, note, print_rows

_RANK = ("rank", "rank_low", "rank_high")
BRIEF_COLUMNS = ("name", "student_id", *_RANK, "score", "wins", "draws", "losses", "faults", "note")

commands = typer.Typer()


@commands.command()
def gradebook(
    tournament: Annotated[str, typer.Argument(help="The tournament's name.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the gradebook, and a folder for each entrant."),
    ] = None,
    rank_by: RankBy = "elo",
    db: flags.Db = None,
    format: flags.OutputFormat = Format.CSV,
) -> None:
    """Print a row for each student and role, or write it with each student's matches and logs."""
    from arena.classroom.feedback import write_feedback
    from arena.classroom.gradebook import Grade, read_gradebook
    from arena.store.db.database import Database

    with Database(db) as database, database.reading() as connection:
        book = read_gradebook(connection, tournament, rank_by)
        if book.tournament.status != "finished":
            note(f"warning: {tournament} has not finished. Run it again to play the rest.")
        if out is not None:
            write_feedback(connection, book, out)
            note(f"Wrote {out / 'gradebook.csv'} and {len(book.tournament.entries):,} folders.")
            return
    whole = format in (Format.CSV, Format.JSON)
    columns = [field.name for field in fields(Grade)] if whole else [*BRIEF_COLUMNS]
    if not whole and book.tournament.scope.pool.roles:
        columns.insert(columns.index("rank"), "role")
    print_rows(map(asdict, book.grades), columns, format)
