"""`arena plugins`."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, get_args

import typer

from arena.cli import flags
from arena.cli.output import Format, print_rows
from arena.core.errors import InputError
from arena.core.specs import format_value

if TYPE_CHECKING:
    from arena.core.registry import Offer

COLUMNS = ("kind", "name", "plugin", "about", "options")

commands = typer.Typer()


@commands.command()
def plugins(format: flags.OutputFormat = Format.TABLE) -> None:
    """List the installed games, agents, schedules, trainers and record formats."""
    from arena.core.registry import Kind, installed

    offers = [offer for kind in get_args(Kind) for offer in installed().offers(kind).values()]
    # The options are too wide for a terminal, where a misspelt one lists them anyway.
    print_rows(map(_describe, offers), COLUMNS[:-1] if format is Format.TABLE else COLUMNS, format)


def _describe(offer: Offer) -> dict[str, str]:
    row = {"kind": offer.kind, "name": offer.name, "plugin": offer.plugin}
    try:
        factory = offer.load()
    except InputError as error:
        return row | {"about": str(error), "options": ""}
    parameters = inspect.signature(factory).parameters.values()
    options = [
        p.name if p.default in (p.empty, None) else f"{p.name}={format_value(p.default)}"
        for p in parameters
    ]
    about = (factory.__doc__ or "").strip().partition("\n")[0]
    return row | {"about": about, "options": ", ".join(options)}
