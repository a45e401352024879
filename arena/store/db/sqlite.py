"""A database in a SQLite file."""

import os
import sqlite3
import time
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError, ProgrammingError

from arena.core.errors import ArenaError, InputError, MachineError
from arena.store.db.backend import LOCK_SECONDS, Backend, Unusable, Unwritable, stoppage

CACHE_KIB = 64_000


class Sqlite(Backend):
    """With `read_only`, no connection outlives its reading, so the file may be replaced.

    The same holds for a file that cannot be written, since how to open it may change.
    """

    def __init__(self, url: URL, read_only: bool) -> None:
        self.name = url.database or ""
        self._path, self._read_only = Path(self.name), read_only
        try:
            self.engine = create_engine(url)
        except (ArgumentError, ImportError):
            raise InputError("cannot read the database URL. Write sqlite:///PATH.") from None
        event.listen(self.engine, "do_connect", self._connect_if_unwritable)
        event.listen(self.engine, "connect", self._configure)

    def exists(self) -> bool:
        return self._path.exists()

    def check_place(self) -> None:
        path = self._path
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a database file with --db.")
        if not path.parent.is_dir():
            raise InputError(f"cannot create the database {path}: there is no folder {path.parent}")

    def prepare(self) -> None:
        if self._is_unwritable():
            raise self._unwritable()
        # When two processes create one file, SQLite refuses the second at once rather than waiting.
        deadline = time.monotonic() + LOCK_SECONDS
        with self._connection() as connection:
            while True:
                try:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                    return
                except DBAPIError as error:
                    if "locked" not in str(error.orig) or time.monotonic() > deadline:
                        raise
                    time.sleep(0.05)

    def _is_unwritable(self) -> bool:
        """Whether the file exists, and it or the folder for its write-ahead log is read-only."""
        path = self._path.resolve()
        return path.exists() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))

    def _connect_if_unwritable(self, *event_arguments: object) -> sqlite3.Connection | None:
        """Open the file without making its `-wal` and `-shm` files, as even a reader would."""
        if not self._is_unwritable():
            return None
        path = self._path.resolve()
        has_log, has_index = (Path(f"{path}{end}").exists() for end in ("-wal", "-shm"))
        if has_log and not has_index:  # Copied in mid-run. The log is indexed in memory instead.
            connection = sqlite3.connect(
                f"{path.as_uri()}?mode=ro&vfs=unix-none", uri=True, check_same_thread=False
            )
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            return connection
        how = "mode=ro" if has_log else "immutable=1"  # With no log, nobody is writing.
        return sqlite3.connect(f"{path.as_uri()}?{how}", uri=True, check_same_thread=False)

    def _unwritable(self) -> Unwritable:
        return Unwritable(
            f"cannot write to the database {self.name}: the file or its folder is read-only. "
            "Copy it with `arena db copy`, or name another with --db."
        )

    def _configure(self, connection: Any, record: object) -> None:
        connection.isolation_level = None  # `reading` and `writing` begin their own transactions.
        connection.execute(f"PRAGMA busy_timeout = {LOCK_SECONDS * 1000}")
        connection.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
        # With WAL, a power cut can then lose the last commits but cannot damage the file.
        connection.execute("PRAGMA synchronous = NORMAL")
        if self._read_only:
            connection.execute("PRAGMA query_only = ON")

    def _begin_reading(self, connection: Connection) -> None:
        if self._read_only or self._is_unwritable():
            connection.detach()
        connection.exec_driver_sql("BEGIN")

    def _begin_writing(self, connection: Connection) -> None:
        if self._is_unwritable():
            raise self._unwritable()
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def _explain(self, error: Exception) -> ArenaError | None:
        if not isinstance(error, DBAPIError) or isinstance(
            error, IntegrityError | ProgrammingError
        ):
            return None
        if (code := getattr(error.orig, "sqlite_errorname", None)) is None:
            return None  # While copying, the other database's.
        if code == "SQLITE_NOTADB":
            return self._foreign()
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
            return Unusable(f"cannot use the database {self.name}: {error.orig}")
        if code.startswith("SQLITE_BUSY"):
            cause = f"another program has kept it locked for {LOCK_SECONDS} s"
        elif code.startswith("SQLITE_IOERR"):
            cause = f"{error.orig}; the disk may be full"
        else:
            cause = str(error.orig)
        return MachineError(stoppage(self.name, cause))
