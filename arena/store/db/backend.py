"""What SQLite and PostgreSQL each provide: transactions, and failures in the user's terms."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Engine, inspect, text

from arena.core.errors import ArenaError, InputError, MachineError
from arena.core.extras import missing_extra
from arena.store.db.url import Location, parse_location
from arena.store.schema import VERSION_TABLE

LOCK_SECONDS = 20
"""How long a writer waits for its turn."""


class Unusable(InputError):
    """The database cannot be reached, is damaged, or is not one of this Arena's."""


class Unwritable(Unusable):
    """The database can be read at most: its file, its folder or its user is read-only."""


class Interrupted(MachineError):
    """A server that was in use has gone away or is busy, and may soon be back."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(stoppage(name, cause))
        self.cause = cause


class Backend(ABC):
    """Connections to one database, whatever it holds. Making one connects to nothing."""

    name: str
    """The path or the URL, without its password."""
    engine: Engine

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view, which neither waits for a writer nor holds one up."""
        with self._connection() as connection:
            self._begin_reading(connection)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """The only writer, until the block commits all of its changes or none."""
        with self._connection() as connection:
            self._begin_writing(connection)
            yield connection
            connection.commit()

    def revision(self, connection: Connection) -> str | None:
        """The revision of the schema, or None if there are no tables yet."""
        if not (tables := inspect(connection).get_table_names()):
            return None
        if VERSION_TABLE not in tables:
            raise self._foreign()
        return stored_revision(connection)

    def close(self) -> None:
        self.engine.dispose()

    @abstractmethod
    def exists(self) -> bool:
        """Whether there is anything to open."""

    @abstractmethod
    def check_place(self) -> None:
        """Refuse a place where no database could be made."""

    @abstractmethod
    def prepare(self) -> None:
        """Do what must be done outside a transaction before the tables are made."""

    @abstractmethod
    def _begin_reading(self, connection: Connection) -> None: ...

    @abstractmethod
    def _begin_writing(self, connection: Connection) -> None: ...

    @abstractmethod
    def _explain(self, error: Exception) -> ArenaError | None:
        """The error to show the user, or None if the database is not the cause."""

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except Exception as error:
            if explained := self._explain(error):
                raise explained from error
            raise

    def _foreign(self) -> Unusable:
        return Unusable(f"{self.name} is not an Arena database. Name another with --db.")


def open_backend(location: Location, read_only: bool = False) -> Backend:
    url = parse_location(location)
    if url.get_backend_name() == "sqlite":
        from arena.store.db.sqlite import Sqlite

        return Sqlite(url, read_only)
    try:
        from arena.store.db.postgres import Postgres
    except ImportError as error:
        raise missing_extra("postgres", error) from error
    return Postgres(url)


def stored_revision(connection: Connection) -> str | None:
    revision: str | None = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    return revision


def stoppage(name: str, cause: str) -> str:
    return (
        f"cannot use the database {name}: {cause}. What it held is safe; "
        "once that is put right, run the same command again."
    )
