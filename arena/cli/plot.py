"""`arena plot`: figures for a paper."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.output import check_suffix, write_file
from arena.core.errors import InputError

commands = typer.Typer()


class Figure(StrEnum):
    RATINGS = "ratings"
    CROSSTABLE = "crosstable"
    HISTORY = "history"


@commands.command()
def plot(
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .svg, .png or .pdf file.")],
    figure: Annotated[Figure, typer.Argument(help="What to draw.")] = Figure.RATINGS,
    top: Annotated[int, typer.Option(min=1, max=100, help="At most this many agents.")] = 24,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose versions `history` draws.")
    ] = None,
    game: flags.GameFilter = None,
    tournament: flags.TournamentFilter = None,
    db: flags.Db = None,
) -> None:
    """Draw the ratings, the crosstable or a learning curve for a paper."""
    from arena.store.db.database import Database
    from arena.web import figures
    from arena.web.report import choose_readers

    format = check_suffix(out, ("svg", "png", "pdf"))
    if (figure is Figure.HISTORY) != (agent is not None):
        raise InputError("`history` and --agent go together: arena plot history --agent NAME")
    with Database(db) as database, database.reading() as connection:
        readers = choose_readers(connection, game, tournament)
        if agent is not None:
            panels = figures.history_panels(readers, agent)
        else:
            panel = figures.ratings_panel if figure is Figure.RATINGS else figures.crosstable_panel
            panels = [panel(reader, top) for reader in readers]
    write_file(out, figures.draw_figure(panels, format))
