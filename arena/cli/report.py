"""`arena report`: results as a file to pass on."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.output import check_suffix, write_file
from arena.cli.serve import Anonymous

commands = typer.Typer()


@commands.command()
def report(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .html file to write.")],
    replays: Annotated[int, typer.Option(min=0, max=1000, help="How many to include.")] = 10,
    match: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Include this match's replay.")
    ] = None,
    anonymous: Anonymous = False,
    game: flags.GameFilter = None,
    tournament: flags.TournamentFilter = None,
    game_file: flags.GameFiles = None,
    db: flags.Db = None,
) -> None:
    """Write the standings, crosstable, plots and replays as one self-contained page."""
    from arena.core.stored_games import trust
    from arena.store.db.database import Database
    from arena.web.anonymous import anonymised
    from arena.web.report import build_report, choose_sections

    check_suffix(out, ("html", "htm"))
    trust(game_file or ())
    with Database(db) as database, database.reading() as connection:
        readers = choose_sections(connection, game, tournament)
        with anonymised(readers) if anonymous else nullcontext(readers) as shown:
            page = build_report(shown, replays, match or (), anonymous)
    write_file(out, page.encode())
