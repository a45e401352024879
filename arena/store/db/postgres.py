"""A database on a PostgreSQL server.

Writers take turns, as they do in SQLite. So running numbers have no gaps and grow in the order of
commit, and no two coordinators can deadlock, or both add one entrant, rating or table.
"""

from typing import Any

import psycopg
from psycopg import errors
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import ArgumentError, DBAPIError

from arena.core.errors import ArenaError, MachineError
from arena.store.db.backend import (
    LOCK_SECONDS,
    Backend,
    Interrupted,
    Unusable,
    Unwritable,
    stoppage,
)
from arena.store.db.url import public_name

WRITER_LOCK = int.from_bytes(b"arena")
"""The key of the writers' advisory lock. Every release must use the same."""

# Defaults that the URL may override. A machine that vanishes sends no word of it, so both ends
# probe a silent connection: the coordinator to reconnect, and the server to free the lock.
_CLIENT_SETTINGS = {
    "application_name": "arena",
    "connect_timeout": "5",
    "keepalives_idle": "20",
    "keepalives_interval": "5",
    "keepalives_count": "4",
    "tcp_user_timeout": "40000",
}
_SESSION_SETTINGS = {
    "tcp_keepalives_idle": 20,
    "tcp_keepalives_interval": 5,
    "tcp_keepalives_count": 4,
    "tcp_user_timeout": 40000,
    "extra_float_digits": 1,  # Every bit of a float.
    # The log grows faster than its statistics, and the planner would scan it for a few rows.
    "random_page_cost": 1.1,
    "jit": "off",
}
_UNICODE_ENCODINGS = ("UTF8", "SQL_ASCII")  # The second keeps whatever bytes it is given.
_NOT_ALLOWED = (
    errors.InsufficientPrivilege,
    errors.InvalidSchemaName,
    errors.ReadOnlySqlTransaction,
)


class Postgres(Backend):
    def __init__(self, url: URL) -> None:
        self.name = public_name(url)
        self._reached = False
        query = {**_CLIENT_SETTINGS, **url.query, "client_encoding": "utf8"}
        try:
            self.engine = create_engine(
                url.set(drivername="postgresql+psycopg", query=query),
                isolation_level="READ COMMITTED",  # A writer must see what those before it wrote.
                pool_pre_ping=True,
                use_native_hstore=False,
                connect_args={"prepare_threshold": None},  # A kept plan is one for smaller tables.
            )
        except ArgumentError:
            raise Unusable(f"cannot read the hosts and ports of {self.name}") from None
        event.listen(self.engine, "connect", self._configure, insert=True)

    def exists(self) -> bool:
        with self.reading() as connection:
            return self.revision(connection) is not None

    def check_place(self) -> None:
        """The server says what is wrong when it is first asked."""

    def prepare(self) -> None:
        """Nothing is needed."""

    def _configure(self, connection: psycopg.Connection[Any], record: object) -> None:
        encoding = connection.info.parameter_status("server_encoding")
        if encoding not in _UNICODE_ENCODINGS:
            connection.close()
            raise Unusable(
                f"the database {self.name} is in {encoding}, which cannot hold every name. "
                "Make one with `createdb --encoding UTF8 --template template0`."
            )
        settings = _SESSION_SETTINGS | {"lock_timeout": int(LOCK_SECONDS * 1000)}
        connection.execute("; ".join(f"SET {key} = {value}" for key, value in settings.items()))
        connection.commit()
        self._reached = True

    def _begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    def _begin_writing(self, connection: Connection) -> None:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({WRITER_LOCK})")

    def _explain(self, error: Exception) -> ArenaError | None:
        cause = error.orig if isinstance(error, DBAPIError) else error  # COPY's are not wrapped.
        if not isinstance(cause, psycopg.Error):
            return None
        said = _first_reason(cause)
        if said.startswith("invalid connection option") and "password" in self.engine.url.query:
            said = "its URL has an unknown option. In a password, write %26 for &"
        if not self._reached:
            return Unusable(f"cannot connect to the database {self.name}: {said}. {_advice(said)}")
        if isinstance(cause, _NOT_ALLOWED):
            return Unwritable(
                f"cannot use the database {self.name}: {said}. Connect as a user who owns it."
            )
        if isinstance(cause, errors.LockNotAvailable):
            return Interrupted(self.name, "another program is keeping it locked")
        if _is_disconnection(cause):
            return Interrupted(self.name, said)
        if isinstance(cause, psycopg.OperationalError | psycopg.InternalError):
            return MachineError(stoppage(self.name, said))
        return None


def _is_disconnection(error: psycopg.Error) -> bool:
    """The client's own errors have no SQLSTATE; the server's that end a session are fatal."""
    if error.sqlstate is None:
        return isinstance(error, psycopg.OperationalError)
    return error.diag.severity_nonlocalized in ("FATAL", "PANIC")


def _first_reason(error: psycopg.Error) -> str:
    """libpq's first line, less the address that it repeats and the severity."""
    line = str(error).partition("\n")[0]
    return line.rpartition("failed: ")[2].removeprefix("FATAL:").strip().rstrip(".")


def _advice(reason: str) -> str:
    if reason.startswith("database") and reason.endswith("does not exist"):
        return "Make it with `createdb`, and Arena will add its tables."
    if "password" in reason or "role" in reason:
        return "Check the user and the password."
    return "Check the URL, and that the server is running."
