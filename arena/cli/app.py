"""The tree of commands."""

from typing import Annotated

import typer

import arena
from arena.cli import (
    analyse,
    check,
    compare,
    contest,
    crosstable,
    db,
    exploitability,
    gradebook,
    leaderboard,
    matches,
    models,
    new,
    play,
    plot,
    plugins,
    records,
    report,
    serve,
    similar,
    suite,
    tournament,
    train,
    tune,
)

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

for module in (
    tournament,
    leaderboard,
    matches,
    compare,
    tune,
    crosstable,
    records,
    gradebook,
    similar,
    contest,
    db,
    serve,
    report,
    plot,
    play,
    analyse,
    suite,
    check,
    train,
    models,
    exploitability,
    new,
    plugins,
):
    app.add_typer(module.commands)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"arena {arena.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Play tournaments between game-playing agents, and say who is stronger."""
