"""Putting the application on a port."""

import errno
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from arena.core.errors import InputError
from arena.store.db.read_only import ReadOnlyDatabase
from arena.web.app import create_app

STOP_SECONDS = 5
"""How long a request, such as a stalled upload, may hold up the end."""


def serve(
    database: ReadOnlyDatabase, host: str, port: int, logs: bool, announce: Callable[[str], None]
) -> None:
    """Serve until interrupted. `announce` is told the address once connections are accepted."""
    with database:
        with database.reading():
            pass  # A file that is not an Arena database is refused now, and not on every page.
        with listen(host, port) as listener:
            run(create_app(database, logs), listener, host, database.name, announce)


def run(
    app: FastAPI, listener: socket.socket, host: str, what: str, announce: Callable[[str], None]
) -> None:
    config = uvicorn.Config(
        app, log_level="warning", lifespan="off", timeout_graceful_shutdown=STOP_SECONDS
    )
    with suppress(KeyboardInterrupt):
        name = f"[{host}]" if ":" in host else host
        announce(f"Serving {what} at http://{name}:{listener.getsockname()[1]}/")
        uvicorn.Server(config).run([listener])


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            message = f"port {port} is already in use. Choose another with --port."
        else:
            message = f"cannot listen on {host}, port {port}: {error}. Check --host and --port."
        raise InputError(message) from error
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
