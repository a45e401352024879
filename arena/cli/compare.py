"""`arena compare`: is a change an improvement? The exit status says."""

from dataclasses import asdict
from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.output import Format, note, print_record, printable, resumable

EXIT_STATUS = {"accepted": 0, "rejected": 1, "undecided": 3}
MOST_GAMES = 10**9
"""As in a tournament file, whose reader is too slow to import for `--help`."""

Against = Annotated[
    list[str] | None,
    typer.Option(
        metavar="SPEC", help="A common opponent, played in place of each other. Repeatable."
    ),
]
Role = Annotated[str | None, typer.Option(help="Play only this role, against common opponents.")]

commands = typer.Typer()


@commands.command()
@flags.with_group
def compare(
    new: Annotated[str, typer.Argument(metavar="NEW", help="The agent on trial.")],
    old: Annotated[str, typer.Argument(metavar="OLD", help="The agent that it must beat.")],
    game: flags.GameSpec,
    elo0: Annotated[float, typer.Option(help="A gain so small should be rejected.")] = 0,
    elo1: Annotated[float, typer.Option(help="A gain so large should be accepted.")] = 30,
    alpha: Annotated[float, typer.Option(help="The chance of accepting a gain of elo0.")] = 0.05,
    beta: Annotated[float, typer.Option(help="The chance of rejecting a gain of elo1.")] = 0.05,
    normalized: Annotated[
        bool, typer.Option("--normalized", help="The gains are in normalized Elo, as in fastchess.")
    ] = False,
    max_games: Annotated[
        int, typer.Option(min=2, max=MOST_GAMES, help="Give up, undecided, after so many.")
    ] = 20_000,
    against: Against = None,
    role: Role = None,
    *,
    play: flags.Play,
    db: flags.Db = None,
    format: flags.OutputFormat = Format.TABLE,
) -> None:
    """Test whether NEW is stronger than OLD: exit 0 if accepted, 1 if rejected, 3 if undecided.

    Each opening is played from both seats. By default it is 4 random plies, or none in a game of
    chance or for an engine that cannot take an opening.
    """
    from arena.cli.progress import show_status
    from arena.evaluation.compare import compare

    with resumable(), show_status() as show:
        comparison = compare(
            new,
            old,
            game,
            db,
            elo0=elo0,
            elo1=elo1,
            alpha=alpha,
            beta=beta,
            normalized=normalized,
            max_games=max_games,
            against=list(map(flags.agent_keys, against or ())),
            role=role,
            workers=play.workers,
            scheduler=play.scheduler,
            watcher=lambda so_far: show(so_far.evidence),
            **play.keys_with(),
        )
    if format is Format.TABLE:
        print(printable(comparison.conclusion), comparison.evidence, sep="\n")
    else:
        print_record(asdict(comparison), format)
    for warning in comparison.warnings:
        note(warning)
    raise typer.Exit(EXIT_STATUS[comparison.verdict])
