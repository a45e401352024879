"""`arena report` and `arena plot`: results as a file to pass on."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.output import note
from arena.core.errors import InputError
from arena.core.files import replacing

commands = typer.Typer()


class Figure(StrEnum):
    RATINGS = "ratings"
    CROSSTABLE = "crosstable"
    HISTORY = "history"


@commands.command()
def report(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .html file to write.")],
    replays: Annotated[int, typer.Option(min=0, max=1000, help="How many to include.")] = 10,
    match: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Include this match's replay.")
    ] = None,
    game: flags.GameFilter = None,
    tournament: flags.TournamentFilter = None,
    db: flags.Db = None,
) -> None:
    """Write the standings, crosstable, plots and replays as one self-contained page."""
    from arena.store.db.database import Database
    from arena.web.report import build_report, choose_readers

    _check_suffix(out, ("html", "htm"))
    with Database(db) as database, database.reading() as connection:
        page = build_report(choose_readers(connection, game, tournament), replays, match or ())
    _write(out, page.encode())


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

    format = _check_suffix(out, ("svg", "png", "pdf"))
    if (figure is Figure.HISTORY) != (agent is not None):
        raise InputError("`history` and --agent go together: arena plot history --agent NAME")
    with Database(db) as database, database.reading() as connection:
        readers = choose_readers(connection, game, tournament)
        if agent is not None:
            panels = figures.history_panels(readers, agent)
        else:
            panel = figures.ratings_panel if figure is Figure.RATINGS else figures.crosstable_panel
            panels = [panel(reader, top) for reader in readers]
    _write(out, figures.draw_figure(panels, format))


def _check_suffix(out: Path, formats: Sequence[str]) -> str:
    if (format := out.suffix.lower().removeprefix(".")) in formats:
        return format
    raise InputError(f"--out: {out} should end in {' or '.join(f'.{name}' for name in formats)}")


def _write(out: Path, content: bytes) -> None:
    try:
        with replacing(out) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from error
    note(f"Wrote {out}")
