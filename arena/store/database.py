"""Opening a database, and the transactions through which everything else uses it."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, Table, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError, ProgrammingError

from arena.core.errors import ArenaError, InputError, MachineError
from arena.store.schema import REVISION, VERSION_TABLE

Location = str | os.PathLike[str] | None

LOCK_SECONDS = 20
CACHE_KIB = 64_000


class Database:
    """An Arena database, brought up to the current schema.

    `location` is a path or a SQLAlchemy URL; by default `ARENA_DB`, then `arena.db`.
    """

    def __init__(self, location: Location = None, create: bool = False) -> None:
        url = _url(location)
        try:
            self._engine = create_engine(url)
        except (ArgumentError, ImportError) as error:
            raise InputError(f"cannot use the database {url}: {error}") from error
        self._sqlite = url.get_backend_name() == "sqlite"
        self.name = url.database or "" if self._sqlite else url.render_as_string(hide_password=True)
        if self._sqlite:
            _check_path(Path(self.name), create)
            event.listen(self._engine, "connect", _configure_sqlite)
        try:
            self._upgrade()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view, which neither waits for a writer nor holds one up."""
        with self._connection() as connection:
            if self._sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """The only writer, until the block commits all of its changes or none."""
        with self._connection() as connection:
            if self._sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except (IntegrityError, ProgrammingError):
            raise  # Arena's own mistakes, which deserve their traceback.
        except DBAPIError as error:
            raise self._explain(error) from error

    def _explain(self, error: DBAPIError) -> ArenaError:
        code = getattr(error.orig, "sqlite_errorname", "")
        if code == "SQLITE_NOTADB":
            return self._foreign()
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
            return InputError(f"cannot use the database {self.name}: {error.orig}")
        if code.startswith("SQLITE_BUSY"):
            cause = f"another program has kept it locked for {LOCK_SECONDS} s"
        elif code.startswith("SQLITE_IOERR"):
            cause = f"{error.orig}; the disk may be full"
        else:
            cause = str(error.orig)
        return MachineError(
            f"cannot use the database {self.name}: {cause}. What it held is safe; "
            "once that is put right, run the same command again."
        )

    def _foreign(self) -> InputError:
        return InputError(f"{self.name} is not an Arena database. Name another with --db.")

    def _upgrade(self) -> None:
        with self.reading() as connection:
            tables = inspect(connection).get_table_names()
            if tables and VERSION_TABLE not in tables:
                raise self._foreign()
            query = text(f"SELECT version_num FROM {VERSION_TABLE}")
            revision = connection.scalar(query) if tables else None
        if revision == REVISION:
            return
        # Alembic takes longer to import than a leaderboard takes to print.
        from arena.store import migrations

        if revision is not None and not migrations.knows(revision):
            raise InputError(
                f"{self.name} was written by a newer Arena (schema {revision}; this one reads up "
                f"to {REVISION}). Upgrade Arena, or name another database with --db."
            )
        if self._sqlite:
            with self._connection() as connection:
                _enter_wal_mode(connection)
        with self.writing() as connection:
            migrations.upgrade(connection)


def exists(location: Location) -> bool:
    """Whether there is anything to open. A server's database is taken to exist."""
    file = file_of(location)
    return file is None or file.exists()


def file_of(location: Location) -> Path | None:
    """Where a SQLite database lies, or is to lie. None for a server's."""
    url = _url(location)
    return Path(url.database or "").resolve() if url.get_backend_name() == "sqlite" else None


def insert_rows(connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert whole rows given as tuples, which is several times quicker than as dictionaries."""
    if not rows:
        return
    if connection.dialect.positional:
        connection.exec_driver_sql(str(table.insert().compile(connection)), list(rows))
    else:
        names = table.columns.keys()
        connection.execute(table.insert(), [dict(zip(names, row, strict=True)) for row in rows])


def _url(location: Location) -> URL:
    where = os.fspath(location or os.environ.get("ARENA_DB") or "arena.db")
    try:
        return make_url(where) if "://" in where else URL.create("sqlite", database=where)
    except (ArgumentError, ValueError):
        # The text is not repeated, since it may hold a password.
        raise InputError("cannot read the database URL; write dialect://user@host/name") from None


def _check_path(path: Path, create: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a database file with --db.")
    if not create and not path.exists():
        raise InputError(
            f"there is no database at {path}. Run a tournament, or name one with --db."
        )
    if not path.parent.is_dir():
        raise InputError(f"cannot create the database {path}: there is no folder {path.parent}")


def _configure_sqlite(connection: Any, record: object) -> None:
    connection.isolation_level = None  # `reading` and `writing` begin their own transactions.
    connection.execute(f"PRAGMA busy_timeout = {LOCK_SECONDS * 1000}")
    connection.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
    # With WAL, a power cut can then lose the last commits but cannot damage the file.
    connection.execute("PRAGMA synchronous = NORMAL")


def _enter_wal_mode(connection: Connection) -> None:
    # When two processes create one file, SQLite refuses the second at once rather than waiting.
    deadline = time.monotonic() + LOCK_SECONDS
    while True:
        try:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            return
        except DBAPIError as error:
            if "locked" not in str(error.orig) or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
