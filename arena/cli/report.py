"""`arena report`: results as a file to pass on."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.output import check_suffix, write_file

commands = typer.Typer()


@commands.command()
def report(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .html file to write.")],
    replays: Annotated[int, typer.Option(min=0, max=1000, help="How many to include.")] = 10,
    match: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Include this match's replay.")
    ] = None,
    game: flags.GameFilter = None,
    tournament: flags.TournamentFilter = None,
    game_file: flags.GameFiles = None,
    db: flags.Db = None,
) -> None:
    """Write the standings, crosstable, plots and replays as one self-contained page."""
    from arena.core.stored_games import trust
    from arena.store.db.database import Database
    from arena.web.report import build_report, choose_readers

    check_suffix(out, ("html", "htm"))
    trust(game_file or ())
    with Database(db) as database, database.reading() as connection:
        page = build_report(choose_readers(connection, game, tournament), replays, match or ())
    write_file(out, page.encode())
