"""A database that is only ever read, and that need not exist yet."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, NullPool, create_engine, event, inspect, text
from sqlalchemy.exc import DBAPIError

from arena.core.errors import ArenaError, InputError
from arena.store.database import Database, Location, exists
from arena.store.schema import REVISION, VERSION_TABLE, metadata


class Unreadable(InputError):
    """The file is there, but is damaged or is not a database of this Arena."""


class ReadOnlyDatabase(Database):
    """Neither creates nor upgrades a database. Until there is one, it reads as empty.

    No connection outlives its reading, so the file may be copied, deleted or replaced meanwhile.
    """

    def __init__(self, location: Location = None) -> None:
        super().__init__(location, create=True)  # which, with no upgrade, opens nothing
        self._location = location
        self._stand_in = create_engine("sqlite://", poolclass=NullPool)
        if self._sqlite:
            event.listen(self._engine, "connect", _refuse_writes)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        if exists(self._location):
            with super().reading() as connection:
                connection.detach()
                if tables := inspect(connection).get_table_names():
                    self._check_schema(connection, tables)
                    yield connection
                    return
        with self._stand_in.connect() as connection:
            metadata.create_all(connection, checkfirst=False)
            yield connection

    def _upgrade(self) -> None:
        """Left to the commands that write."""

    def _explain(self, error: DBAPIError) -> ArenaError:
        explained = super()._explain(error)
        return Unreadable(str(explained)) if isinstance(explained, InputError) else explained

    def _check_schema(self, connection: Connection, tables: list[str]) -> None:
        if VERSION_TABLE not in tables:
            raise Unreadable(str(self._foreign()))
        revision = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
        if revision != REVISION:
            raise Unreadable(
                f"{self.name} has schema {revision}, and this Arena reads {REVISION}. "
                "`arena ratings rebuild` upgrades an older database; a newer needs a newer Arena."
            )


def _refuse_writes(connection: Any, record: object) -> None:
    connection.execute("PRAGMA query_only = ON")
