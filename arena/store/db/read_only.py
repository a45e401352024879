"""A database that is only ever read, and that need not exist yet."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

from sqlalchemy import Connection, NullPool, create_engine

from arena.store.db.backend import open_backend
from arena.store.db.database import check_upgradable
from arena.store.db.temporary_copy import CachedCopy, TemporaryCopy
from arena.store.db.url import Location, file_of
from arena.store.schema import REVISION, metadata


class ReadOnlyDatabase:
    """Neither creates nor upgrades a database. Until there is one, it reads as empty.

    A file may be copied, deleted or replaced between readings, and a server may restart.
    An older database is read through an upgraded copy.
    """

    def __init__(self, location: Location = None) -> None:
        self._backend, self._file = open_backend(location, read_only=True), file_of(location)
        self._backend.check_place()
        self._empty = create_engine("sqlite://", poolclass=NullPool)
        self._upgraded = CachedCopy(self._upgrade)
        self.name = self._backend.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._backend.close()
        self._upgraded.close()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        if self._file is None or self._file.exists():  # Connecting would create the file.
            with self._backend.reading() as connection, ExitStack() as stack:
                if revision := self._backend.revision(connection):
                    if revision != REVISION:
                        check_upgradable(self._backend, connection)
                        connection = stack.enter_context(self._upgraded.reading(connection))
                    yield connection
                    return
        with self._empty.connect() as connection:
            metadata.create_all(connection, checkfirst=False)
            yield connection

    def _upgrade(self, source: Connection) -> TemporaryCopy:
        from arena.store.db.upgraded_copy import upgraded_copy

        return upgraded_copy(source, str(self._backend.revision(source)))
