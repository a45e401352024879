"""`arena serve`."""

import signal
from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.output import note
from arena.core.errors import InputError

commands = typer.Typer()

Anonymous = Annotated[
    bool,
    typer.Option("--anonymous", help="Show aliases, and no real name, id, file name or error."),
]


@commands.command()
def serve(
    port: flags.Port = 8000,
    host: flags.Host = "127.0.0.1",
    logs: Annotated[
        bool, typer.Option("--logs", help="Show agents' output and tracebacks too.")
    ] = False,
    anonymous: Anonymous = False,
    game_file: flags.GameFiles = None,
    db: flags.Db = None,
) -> None:
    """Show leaderboards and replays in a browser, even while a tournament runs."""
    from arena.core.stored_games import trust
    from arena.store.db.read_only import ReadOnlyDatabase
    from arena.web import server
    from arena.web.anonymous import AnonymousDatabase

    if logs and anonymous:
        raise InputError("--logs would show what --anonymous hides. Give only one of them.")
    trust(game_file or ())
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that private copies are deleted.
    database = AnonymousDatabase(db) if anonymous else ReadOnlyDatabase(db)
    server.serve(database, host, port, logs, announce=note)
