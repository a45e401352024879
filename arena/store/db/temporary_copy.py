"""Private copies of a database, which are read in its place."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

from sqlalchemy import Connection

from arena.store.db.backend import open_backend

COPY_SHARE = 0.25
"""The most of its time that a reader spends copying a database that keeps changing."""


class TemporaryCopy:
    """A SQLite file that `fill` writes, and that is then only read. Closing deletes it."""

    def __init__(self, fill: Callable[[Connection], None]) -> None:
        self._folder = TemporaryDirectory(prefix="arena-")
        path = Path(self._folder.name, "copy.db")
        with closing(open_backend(path)) as backend, backend.writing() as target:
            fill(target)
        self.backend = open_backend(path, read_only=True)

    def close(self) -> None:
        """Readings that have begun go on, since they hold the file open."""
        self.backend.close()
        self._folder.cleanup()


class CachedCopy:
    """A copy that `make` makes from a source, and makes again when the source has changed."""

    def __init__(self, make: Callable[[Connection], TemporaryCopy]) -> None:
        self._make, self._lock = make, Lock()
        self._copy: TemporaryCopy | None = None
        self._copied_state: object = None
        self._next_look = 0.0

    def close(self) -> None:
        if self._copy:
            self._copy.close()

    @contextmanager
    def reading(self, source: Connection) -> Iterator[Connection]:
        with ExitStack() as stack:
            with self._lock:  # Or another reader could delete the file before it is opened.
                connection = stack.enter_context(self._current(source).backend.reading())
            yield connection

    def _current(self, source: Connection) -> TemporaryCopy:
        if self._copy and time.monotonic() < self._next_look:
            return self._copy
        # Every write that a reader could see changes one of these small tables.
        queries = (f"SELECT * FROM {name} ORDER BY 1" for name in ("scopes", "tournaments"))
        state = [source.exec_driver_sql(query).all() for query in queries]
        if self._copy is None or state != self._copied_state:
            began, outdated = time.monotonic(), self._copy
            self._copy, self._copied_state = self._make(source), state
            self._next_look = began + (time.monotonic() - began) / COPY_SHARE
            if outdated:
                outdated.close()
        return self._copy
