"""A database that is only ever read, and that need not exist yet."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from sqlalchemy import Connection, NullPool, create_engine

from arena.store.db.backend import Unusable, open_backend
from arena.store.db.url import Location, file_of
from arena.store.schema import REVISION, metadata


class ReadOnlyDatabase:
    """Neither creates nor upgrades a database. Until there is one, it reads as empty.

    A file may be copied, deleted or replaced between readings, and a server may restart.
    """

    def __init__(self, location: Location = None) -> None:
        self._backend, self._file = open_backend(location, read_only=True), file_of(location)
        self._backend.check_place()
        self._stand_in = create_engine("sqlite://", poolclass=NullPool)
        self.name = self._backend.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._backend.close()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        if self._file is None or self._file.exists():  # Connecting would create the file.
            with self._backend.reading() as connection:
                if revision := self._backend.revision(connection):
                    self._check(revision)
                    yield connection
                    return
        with self._stand_in.connect() as connection:
            metadata.create_all(connection, checkfirst=False)
            yield connection

    def _check(self, revision: str) -> None:
        if revision != REVISION:
            raise Unusable(
                f"{self.name} has schema {revision}, and this Arena reads {REVISION}. "
                "`arena ratings rebuild` upgrades an older database; a newer needs a newer Arena."
            )
