"""`arena db`: looking after a database as a whole."""

import os
import re
from collections.abc import Sequence
from typing import Annotated

import typer

from arena.cli.output import note
from arena.core.errors import InputError

_URL = re.compile(r"(?P<flag>[\w-]+=)?\s*postgres(ql)?[+\w]*:?//", re.IGNORECASE)

commands = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Copy a database, as from SQLite to PostgreSQL.")
commands.add_typer(group, name="db")


@group.command()
def copy(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A path or a URL.")],
    target: Annotated[str, typer.Argument(metavar="TARGET", help="One that holds no data yet.")],
) -> None:
    """Copy every match, tournament and rating to an empty database: all of them, or none."""
    from arena.store.db.copy import copy_database

    if not source or not target:  # As from an unset variable. Elsewhere it means the default.
        raise InputError(f"{'TARGET' if source else 'SOURCE'} is empty. Give a path or a URL.")
    counts = copy_database(source, target)
    note(f"Copied. Matches: {counts['matches']:,}; entrants: {counts['entrants']:,}.")


def without_urls(arguments: Sequence[str]) -> list[str]:
    """The arguments, with the URL of `--db` moved to ARENA_DB. Any other is refused.

    After a slip such as a flag with no value, a message would repeat it with its password.
    """
    if list(arguments[:2]) == ["db", "copy"] and len(arguments) <= 4:
        return list(arguments)
    kept: list[str] = []
    for argument in arguments:
        if kept[-1:] == ["--db"] and _URL.match(argument):
            argument = f"{kept.pop()}={argument}"
        if found := _URL.match(argument):
            if found["flag"] != "--db=":
                raise InputError(
                    "a database URL goes after --db, or in `arena db copy SOURCE TARGET`"
                )
            os.environ["ARENA_DB"], argument = argument.removeprefix("--db="), "--db="
        kept.append(argument)
    return kept
