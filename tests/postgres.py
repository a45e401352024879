"""A private PostgreSQL server, and new databases on any server.

`python -m tests.postgres COMMAND...` runs a command with ARENA_POSTGRES naming such a server.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
from sqlalchemy import make_url

START_SECONDS = 120
OWNER = "nobody"
"""Who runs the server in root's stead, since PostgreSQL refuses to run as root."""


class Server:
    """On a free port of 127.0.0.1, with a password and with PostgreSQL's default settings."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        password = secrets.token_hex(12)
        self.url = f"postgresql://arena:{password}@127.0.0.1:{self.port}/postgres"
        self._log, self._process = folder / "log", None
        self._options = {"cwd": folder, "stdin": subprocess.DEVNULL, "start_new_session": True}
        (folder / "password").write_text(password)
        if os.geteuid() == 0:
            self._options["user"] = OWNER
            for path in (folder, folder / "password"):
                shutil.chown(path, OWNER)
        settings = "-D data -U arena --pwfile password -A scram-sha-256 -E UTF8 --locale C -N"
        command = [_program("initdb"), *settings.split()]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._options)

    def command(self, address):
        return [_program("postgres"), "-D", "data", "-h", address, "-k", "", "-p", str(self.port)]

    def start(self):
        if self._process and self._process.poll() is None:
            return
        with self._log.open("a") as log:
            self._process = subprocess.Popen(
                self.command("127.0.0.1"), stdout=log, stderr=log, **self._options
            )
        deadline = time.monotonic() + START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                psycopg.connect(self.url).close()
                return
            except psycopg.OperationalError:
                time.sleep(0.05)
        raise RuntimeError(f"PostgreSQL did not start:\n{self._log.read_text()}")

    def stop(self, crash=False):
        """With `crash`, it writes nothing more, and has to recover when it next starts."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._process.wait()


@contextmanager
def private_server():
    with tempfile.TemporaryDirectory(prefix="arena-postgres-") as folder:
        server = Server(Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.stop(crash=True)


@contextmanager
def new_database(server_url, settings="LOCALE_PROVIDER icu ICU_LOCALE 'en'"):
    """The URL of an empty database. As on most servers, it sorts text as a dictionary does."""
    url, name = make_url(server_url).set(drivername="postgresql"), f"arena_{secrets.token_hex(8)}"

    def execute(statement):
        with psycopg.connect(url.render_as_string(False), autocommit=True) as connection:
            connection.execute(statement)

    execute(f"CREATE DATABASE {name} TEMPLATE template0 {settings}")
    try:
        yield url.set(database=name).render_as_string(False)
    finally:
        execute(f"DROP DATABASE {name} WITH (FORCE)")


def _program(name):
    """Debian keeps the server's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if found := shutil.which(name) or next(reversed(debian), None):
        return found
    raise RuntimeError(f"there is no `{name}`. Install PostgreSQL 15 or newer.")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    with private_server() as server:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"ARENA_POSTGRES": server.url}))
