"""`arena suite`."""

from math import inf
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.output import Format, note, print_record

commands = typer.Typer()


@commands.command()
def suite(
    file: Annotated[Path, typer.Argument(help="JSON Lines of `moves` and `best`.")],
    game: flags.GameSpec,
    agent: Annotated[str, typer.Option(metavar="SPEC", help="The agent to score.")],
    seed: Annotated[int, typer.Option(min=0, help="Seeds the agent.")] = 0,
    move_seconds: Annotated[float, typer.Option(min=0, help="The clock for each move.")] = inf,
    workers: flags.Workers = None,
    format: flags.OutputFormat = Format.TABLE,
) -> None:
    """Count an agent's mistakes on positions whose best moves are known."""
    from arena.core.limits import Limits
    from arena.core.registry import load_game
    from arena.evaluation.position_suite import run_suite

    score = run_suite(file, load_game(game), agent, Limits(move_seconds), seed, workers)
    if score.faults:
        note(f"warning: {score.faults:,} mistakes were faults. In the first it {score.first_fault}")
    print_record({"positions": score.positions, "mistakes": score.mistakes}, format)
