"""Copying all of one database into another, of either kind."""

from collections import Counter
from collections.abc import Generator
from contextlib import closing
from typing import Any

from sqlalchemy import Connection, Table, inspect, literal, select, table

from arena.core.errors import InputError
from arena.store import migrations
from arena.store.db.backend import Backend, open_backend
from arena.store.db.bulk import insert_rows, pages_of
from arena.store.db.database import Database, check_upgradable
from arena.store.db.url import Location
from arena.store.schema import VERSION_TABLE, metadata, uploads

PAGE_SIZE = 2_000


def copy_database(source: Location, target: Location) -> Counter[str]:
    """Copy the source as it stands at one moment, whole or not at all. Counts each table's rows."""
    with closing(open_backend(source)) as backend:
        if not backend.exists():
            raise InputError(f"there is no database at {backend.name}. Name the source first.")
    counts = Counter[str]()
    with Database(source) as origin, closing(open_backend(target)) as backend:
        backend.check_place()
        with backend.reading() as connection:
            _check_empty(backend, connection)
        backend.prepare()
        with backend.writing() as connection, closing(_read_all(origin)) as pages:
            _check_empty(backend, connection)  # Only now can no one else be writing.
            migrations.upgrade(connection)
            for into, rows in pages:
                insert_rows(connection, into, rows)
                counts[into.name] += len(rows)
    return counts


def _read_all(database: Database) -> Generator[tuple[Table, list[tuple[Any, ...]]], None, None]:
    # As a generator, this reading meets none of the target's failures, and so is blamed for none.
    with database.reading() as connection:
        for one in metadata.sorted_tables:
            size = 1 if one is uploads else PAGE_SIZE  # One upload can be many megabytes.
            for page in pages_of(connection, select(one).order_by(*one.primary_key), size):
                yield one, list(map(tuple, page))


def _check_empty(backend: Backend, connection: Connection) -> None:
    names = set(inspect(connection).get_table_names())
    if (names and VERSION_TABLE not in names) or any(
        connection.scalar(select(literal(1)).select_from(table(name)).limit(1))
        for name in names - {VERSION_TABLE}
    ):
        raise InputError(
            f"{backend.name} already holds data, and was left as it is. Name an empty database, "
            "or merge the two with `arena export` and `arena import`."
        )
    check_upgradable(backend, connection)
