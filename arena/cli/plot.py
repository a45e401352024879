"""`arena plot`: figures for a paper."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.leaderboard import read_anchor
from arena.cli.output import check_suffix, note, write_file
from arena.core.errors import InputError

commands = typer.Typer()


class Figure(StrEnum):
    RATINGS = "ratings"
    CROSSTABLE = "crosstable"
    HISTORY = "history"
    COST = "cost"
    TOKENS = "tokens"


@commands.command()
def plot(
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .svg, .png or .pdf file.")],
    figure: Annotated[Figure, typer.Argument(help="What to draw.")] = Figure.RATINGS,
    top: Annotated[int, typer.Option(min=1, max=100, help="At most this many agents.")] = 24,
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help='The runs of one curve of `history`, as in "ppo/*".'),
    ] = None,
    anchor: Annotated[
        list[str] | None, typer.Option(metavar="NAME=ELO", help="Fix the Elo scale on an agent.")
    ] = None,
    role: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this role. Each gets a panel.")
    ] = None,
    game: flags.GameFilter = None,
    tournament: flags.TournamentFilter = None,
    db: flags.Db = None,
) -> None:
    """Draw the ratings, the crosstable, learning curves, or ratings against cost or tokens."""
    from arena.store.db.database import Database
    from arena.web import figures
    from arena.web.board_roles import split_by_role
    from arena.web.learning_curves import read_learning_curves
    from arena.web.report import choose_readers

    format = check_suffix(out, ("svg", "png", "pdf"))
    anchors = dict(map(read_anchor, anchor or ()))
    if (figure is Figure.HISTORY) != bool(agent):
        raise InputError("`history` and --agent go together: arena plot history --agent NAME")
    if figure is Figure.CROSSTABLE and anchors:
        raise InputError("--anchor: a crosstable shows no Elo. Leave it out.")
    with Database(db) as database, database.reading() as connection:
        boards = split_by_role(choose_readers(connection, game, tournament), role)
        if agent:
            found = read_learning_curves(boards, agent, anchors, lambda s: note(f"warning: {s}"))
            panels = [figures.history_panel(curves) for curves in found]
        elif figure is Figure.RATINGS:
            panels = [figures.ratings_panel(board, top, anchors) for board in boards]
        elif figure in (Figure.COST, Figure.TOKENS):
            panels = [figures.cost_panel(board, top, anchors, figure.value) for board in boards]
        else:
            panels = [figures.crosstable_panel(board, top) for board in boards]
    write_file(out, figures.draw_figure(panels, format))
