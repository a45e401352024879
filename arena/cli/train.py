"""`arena train`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli.flags import Db, GameSpec, Scheduler
from arena.cli.output import EXIT_INTERRUPTED, note
from arena.core.errors import InputError, located

if TYPE_CHECKING:
    from arena.learning.run.run import Run

DEFAULT_MINUTES = 5.0
LOGGED_LINES = 10

commands = typer.Typer()


@commands.command()
def train(
    algorithm: Annotated[str, typer.Argument(help="A trainer, such as ppo, a3c, dqn or cfr.")],
    game: GameSpec,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model folder to make or resume.")],
    minutes: Annotated[
        float | None, typer.Option(help="How long to train. Default: 5, unless --steps is given.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Stop after this many steps.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A hyperparameter.")
    ] = None,
    source: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help="Start from this model.")
    ] = None,
    scheduler: Scheduler = None,
    db: Db = None,
) -> None:
    """Train a model. The same command resumes it after an interruption."""
    from arena.core.registry import load_game
    from arena.learning.run import run as runs

    if minutes is None:
        minutes = DEFAULT_MINUTES if steps is None else inf
    budget = runs.Budget(minutes * 60, inf if steps is None else steps)
    options = _parse_settings(settings or [])
    with _progress_bar(algorithm) as watch:
        run = runs.train(
            algorithm, load_game(game), out, budget, options, source, watch, db, scheduler
        )
    note(f"{out}@{run.version}: {_describe(run)}")
    if run.interrupted:
        note("Interrupted. The same command resumes from here.")
        raise typer.Exit(EXIT_INTERRUPTED)


def _parse_settings(settings: list[str]) -> dict[str, Any]:
    from arena.core.specs import parse_value

    options = {}
    for setting in settings:
        key, equals, value = map(str.strip, setting.partition("="))
        with located(f"--set {setting}"):
            if not equals:
                raise InputError("write it as key=value")
            if key in options:
                raise InputError(f'"{key}" is set twice')
            options[key] = parse_value(value)
    return options


def _describe(run: Run) -> str:
    metrics = [f"{name} {value:.3g}" for name, value in run.status.items()]
    return ", ".join([f"{run.steps:,} steps in {run.seconds:.0f} s", *metrics])


@contextmanager
def _progress_bar(algorithm: str) -> Iterator[Callable[[Run], None]]:
    """A bar on a terminal, and elsewhere a line for each tenth of the budget."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(20), TaskProgressColumn()
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=2)
    task = bar.add_task(f"{algorithm}: starting", total=1)
    logged = 0

    def watch(run: Run) -> None:
        nonlocal logged
        if console.is_terminal:
            bar.update(task, completed=run.progress, description=_describe(run))
        elif logged < int(run.progress * LOGGED_LINES) < LOGGED_LINES:
            logged = int(run.progress * LOGGED_LINES)
            note(f"{run.progress:.0%}: {_describe(run)}")

    with bar if console.is_terminal else nullcontext():
        yield watch
