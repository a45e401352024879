"""A database that is only ever read, and that need not exist yet."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import TYPE_CHECKING, Self

from sqlalchemy import Connection, NullPool, create_engine

from arena.store.db.backend import open_backend
from arena.store.db.database import check_upgradable
from arena.store.db.url import Location, file_of
from arena.store.schema import REVISION, metadata

if TYPE_CHECKING:
    from arena.store.db.upgraded_copy import UpgradedCopy

COPY_SHARE = 0.25
"""The most of its time that a reader spends copying an older database that keeps changing."""


class ReadOnlyDatabase:
    """Neither creates nor upgrades a database. Until there is one, it reads as empty.

    A file may be copied, deleted or replaced between readings, and a server may restart.
    An older database is read through an upgraded copy.
    """

    def __init__(self, location: Location = None) -> None:
        self._backend, self._file = open_backend(location, read_only=True), file_of(location)
        self._backend.check_place()
        self._empty = create_engine("sqlite://", poolclass=NullPool)
        self._copy: UpgradedCopy | None = None
        self._copied_state: object = None
        self._next_copy, self._lock = 0.0, Lock()
        self.name = self._backend.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._backend.close()
        if self._copy:
            self._copy.close()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        if self._file is None or self._file.exists():  # Connecting would create the file.
            with self._backend.reading() as connection, ExitStack() as stack:
                if revision := self._backend.revision(connection):
                    if revision != REVISION:
                        with self._lock:
                            copy = self._current_copy(connection, revision)
                            connection = stack.enter_context(copy.backend.reading())
                    yield connection
                    return
        with self._empty.connect() as connection:
            metadata.create_all(connection, checkfirst=False)
            yield connection

    def _current_copy(self, source: Connection, revision: str) -> "UpgradedCopy":
        """An upgraded copy of an older database, made again if that has changed."""
        from arena.store.db.upgraded_copy import UpgradedCopy

        if self._copy and time.monotonic() < self._next_copy:
            return self._copy
        check_upgradable(self._backend, source)
        # Every write that a reader could see changes one of these small tables.
        queries = (f"SELECT * FROM {name} ORDER BY 1" for name in ("scopes", "tournaments"))
        state = [source.exec_driver_sql(query).all() for query in queries]
        if self._copy is None or state != self._copied_state:
            began, outdated = time.monotonic(), self._copy
            self._copy, self._copied_state = UpgradedCopy(source, revision), state
            self._next_copy = began + (time.monotonic() - began) / COPY_SHARE
            if outdated:
                outdated.close()
        return self._copy
