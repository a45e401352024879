"""`arena import` and `arena export`."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.output import note

commands = typer.Typer()


@commands.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files or folders.")],
    game: Annotated[
        str | None, typer.Option(metavar="NAME", help="The game, which need not be installed.")
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(metavar="SPEC", help='As in "csv(result=Outcome)". Default: by file ending.'),
    ] = None,
    tournament: Annotated[
        str | None, typer.Option(metavar="NAME", help="Also rate them alone, under this name.")
    ] = None,
    drift: Annotated[
        float | None,
        typer.Option(metavar="TAU", help="Rate TrueSkill by date, letting skill drift this much."),
    ] = None,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Leave out bad records rather than stop.")
    ] = False,
    db: flags.Db = None,
) -> None:
    """Store and rate results from PGN, SGF, CSV, .psq, .rif or JSON Lines."""
    from arena.transfer.importer import PROBLEMS_KEPT, ImportOptions, import_files

    report = import_files(files, db, ImportOptions(game, format, tournament, drift, skip_bad))
    for problem in (*report.problems, *report.misread[:PROBLEMS_KEPT]):
        note(f"warning: {problem}")
    if report.misread:
        note(
            f"warning: the ratings still count {_matches(len(report.misread))} as first stored. "
            "To correct them, import the files into a new database."
        )
    for pool, count in report.added.items():
        note(f"Imported {_matches(count)} of {pool}.")
    if not report.added:
        note("Imported nothing new.")
    left_out = {"already stored": report.known, **report.skipped, "bad": report.bad}
    if reasons := [f"{count:,} {reason}" for reason, count in left_out.items() if count]:
        note(f"Left out: {', '.join(reasons)}.")


@commands.command()
def export(
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write. Default: stdout.")
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(metavar="jsonl|pgn|sgf|csv", help="Default: by the file's ending, or jsonl."),
    ] = None,
    game: flags.GameFilter = None,
    tournament: flags.TournamentFilter = None,
    db: flags.Db = None,
) -> None:
    """Write stored matches as JSON Lines, PGN, SGF or CSV."""
    from arena.transfer.exporter import export_matches

    note(f"Exported {_matches(export_matches(db, out, format, game, tournament))}.")


def _matches(count: int) -> str:
    return "1 match" if count == 1 else f"{count:,} matches"
