"""Opening a database, and the transactions through which everything else uses it."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from typing import TYPE_CHECKING, Self, TypeVar

from sqlalchemy import Connection

from arena.core.errors import InputError
from arena.store.db.backend import (
    Backend,
    Interrupted,
    Unusable,
    Unwritable,
    open_backend,
    stored_revision,
)
from arena.store.db.url import Location
from arena.store.schema import REVISION

if TYPE_CHECKING:
    from arena.store.db.temporary_copy import TemporaryCopy

WAIT_SECONDS = 600
"""How long `read` and `write` wait for a server to come back."""
RETRY_SECONDS = 0.5

Result = TypeVar("Result")
Transaction = Callable[[], AbstractContextManager[Connection]]

_log = logging.getLogger(__name__)


class Database:
    """An Arena database, brought up to the current schema.

    An older one that cannot be written is read through an upgraded copy.
    """

    def __init__(self, location: Location = None, create: bool = False) -> None:
        self._backend = open_backend(location)
        self._waits_for_server = True
        self._copy: TemporaryCopy | None = None
        self.name = self._backend.name
        try:
            if not create and not self._backend.exists():
                raise InputError(
                    f"there is no database at {self.name}. Run a tournament, or name one with --db."
                )
            self._backend.check_place()
            self._upgrade(create)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._backend.close()
        if self._copy:
            self._copy.close()

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view, which neither waits for a writer nor holds one up."""
        return (self._copy.backend if self._copy else self._backend).reading()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """The only writer, until the block commits all of its changes or none."""
        if self._copy:
            raise self._why_copied
        with self._backend.writing() as connection:
            if (revision := stored_revision(connection)) != REVISION:  # Upgraded since it opened.
                raise _too_new(self.name, revision)
            yield connection

    def read(self, work: Callable[[Connection], Result]) -> Result:
        """Do `work` while `reading`, and again if the server goes away meanwhile."""
        return self._retry(self.reading, work)

    def write(self, work: Callable[[Connection], Result]) -> Result:
        """Do `work` while `writing`, and again if the server goes away meanwhile.

        A commit may have been made even though its answer was lost, so doing `work` twice must
        leave what doing it once does.
        """
        return self._retry(self.writing, work)

    def _retry(self, transaction: Transaction, work: Callable[[Connection], Result]) -> Result:
        deadline = None
        try:
            while True:
                try:
                    with transaction() as connection:
                        return work(connection)
                except Interrupted as error:
                    if not self._waits_for_server or (deadline and time.monotonic() > deadline):
                        raise
                    if deadline is None:
                        deadline = time.monotonic() + WAIT_SECONDS
                        waiting = f"waiting up to {WAIT_SECONDS / 60:g} minutes for the database"
                        _log.warning("%s %s: %s", waiting, self.name, error.cause)
                    time.sleep(RETRY_SECONDS)
        except KeyboardInterrupt:
            self._waits_for_server = False  # So that cleaning up after Ctrl-C is prompt.
            raise

    def _upgrade(self, must_write: bool) -> None:
        with self.reading() as connection:
            if (revision := self._backend.revision(connection)) == REVISION:
                return
            check_upgradable(self._backend, connection)
        from arena.store import migrations
        from arena.store.db.upgraded_copy import upgraded_copy

        try:
            self._backend.prepare()
            with self._backend.writing() as connection:
                migrations.upgrade(connection)
        except Unwritable as error:
            if must_write or revision is None:
                raise
            with self.reading() as connection:
                self._copy, self._why_copied = upgraded_copy(connection, revision), error


def exists(location: Location) -> bool:
    """Whether there is anything to open: a file, or tables on a server."""
    with closing(open_backend(location)) as backend:
        return backend.exists()


def check_upgradable(backend: Backend, connection: Connection) -> None:
    # Alembic takes longer to import than a leaderboard takes to print.
    from arena.store import migrations

    revision = backend.revision(connection)
    if revision is not None and not migrations.knows(revision):
        raise _too_new(backend.name, revision)


def _too_new(name: str, revision: str | None) -> Unusable:
    return Unusable(
        f"{name} was written by a newer Arena (schema {revision}; this one reads up "
        f"to {REVISION}). Upgrade Arena, or name another database with --db."
    )
