"""`arena gradebook`, and `arena borderline`, which plays more where a mark is in doubt."""

from __future__ import annotations

import shlex
import sys
from contextlib import ExitStack
from os.path import relpath
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.leaderboard import RankBy
from arena.cli.output import Format, note, print_rows, resumable
from arena.core.errors import InputError, located

if TYPE_CHECKING:
    from arena.classroom.gradebook import Gradebook

_RANK = ("rank", "rank_low", "rank_high")
BRIEF_COLUMNS = ("name", "student_id", *_RANK, "score", "wins", "draws", "losses", "faults", "note")
MORE_GAMES = 4
"""By default `borderline` plays this many times the file's games, which halves an interval."""

commands = typer.Typer()


@commands.command()
def gradebook(
    tournament: Annotated[str, typer.Argument(help="The tournament's name.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the gradebook, and a folder for each student."),
    ] = None,
    fill: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Print this learning system's export with the marks in."),
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="TITLE", help="The column that --fill fills.")
    ] = None,
    rank_by: RankBy = "elo",
    db: flags.Db = None,
    format: flags.OutputFormat = Format.CSV,
) -> None:
    """Print a row for each student and role, or write it with each student's matches and logs."""
    from arena.classroom import upload
    from arena.classroom.feedback import folder_names, write_feedback
    from arena.classroom.gradebook import read_gradebook
    from arena.store.db.database import Database

    if (fill is None) != (column is None):
        raise InputError("--fill and --column go together, as in --fill export.csv --column Bot")
    if fill is not None and format is not Format.CSV:
        raise InputError("--fill keeps the file's own format. Leave out --format.")
    with Database(db) as database, database.reading() as connection:
        book = read_gradebook(connection, tournament, rank_by)
        if book.tournament.status != "finished":
            note(f"warning: {tournament} has not finished. Run it again to play the rest.")
        filled = None if fill is None else upload.fill(book, fill, column or "")
        if out is not None:
            write_feedback(connection, book, out)
            note(f"Wrote {out / 'gradebook.csv'} and {len(set(folder_names(book))):,} folders.")
    if filled is not None:
        sys.stdout.buffer.write(filled)
    elif out is None:
        whole = format in (Format.CSV, Format.JSON)
        print_rows(book.rows(), book.columns if whole else _brief_columns(book), format)
    _offer_more_games(book, db, rank_by)


@commands.command()
@flags.with_group
def borderline(
    file: Annotated[Path, typer.Argument(help="The tournament file.")],
    games: Annotated[
        int | None,
        typer.Option(help=f"Games a pairing, in all. Default: {MORE_GAMES} times the file's."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="Default: the file's.")] = None,
    *,
    play: flags.Play,
    rank_by: RankBy = "elo",
    db: flags.Db = None,
) -> None:
    """Play more games for the students whose intervals straddle a mark's threshold."""
    from arena.classroom.borderline import Borderline, find_doubts, play_more
    from arena.classroom.gradebook import read_gradebook
    from arena.cli.progress import show_progress, show_wait
    from arena.store.db.database import Database
    from arena.tournament.config import load_config
    from arena.tournament.plan import load_schedule, make_plan

    keys = load_config(file, flags.as_keys(name=name)).keys
    games = MORE_GAMES * keys.games if games is None else games
    config = load_config(file, play.keys_with(name=name, games=games))

    def read() -> Gradebook:
        with Database(db) as database, database.reading() as connection:
            return read_gradebook(connection, keys.name or "", rank_by)

    book = read()
    if not (doubts := find_doubts(book)):
        note("No mark is in doubt, so there is nothing to play.")
        return
    with located(config.where("schedule")):
        schedule = Borderline(load_schedule(keys.schedule), doubts)
    with resumable(), ExitStack() as stack:
        with show_wait("Starting each agent once"):
            planning = make_plan(config, db, play.workers, play.scheduler, schedule)
            plan = stack.enter_context(planning)
        database = stack.enter_context(Database(db, create=True))
        with show_progress(plan.name, plan.planned) as watcher:
            played = play_more(plan, database, book, watcher)
    note(f"Played {played:,} matches for {len(doubts):,} of the submissions.")
    if left := find_doubts(read()):
        note(f"Still borderline: {'; '.join(left)}. A --games above {games:,} plays more.")


def _brief_columns(book: Gradebook) -> list[str]:
    columns = [*BRIEF_COLUMNS]
    if book.tournament.marks:
        columns.insert(columns.index("rank"), "mark")
    if book.tournament.scope.pool.roles:
        columns.insert(columns.index("rank"), "role")
    for column in ("late", "borderline"):
        if any(getattr(grade, column) for grade in book.grades):
            columns.insert(columns.index("note"), column)
    return columns


def _offer_more_games(book: Gradebook, db: str | None, rank_by: str) -> None:
    if not (names := dict.fromkeys(grade.name for grade in book.grades if grade.borderline)):
        return
    note(f"Borderline: {'; '.join(names)}.")
    if file := book.tournament.file:
        command = ["arena", "borderline", relpath(file)]
        if (name := book.tournament.scope.tournament) != Path(file).stem:
            command += ["--name", name or ""]
        if rank_by != "elo":
            command += ["--rank-by", rank_by]
        if db:  # A URL, which may hold a password, has been moved to ARENA_DB by now.
            command += ["--db", db]
        note(f"To play them more games: {shlex.join(command)}")
