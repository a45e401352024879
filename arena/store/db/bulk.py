"""Writing and finding many rows at once, in each database's quickest way."""

import json
from collections.abc import Collection, Iterator, Sequence
from importlib import import_module
from typing import Any

from sqlalchemy import (
    BigInteger,
    BindParameter,
    Boolean,
    Column,
    Connection,
    Double,
    Integer,
    LargeBinary,
    Row,
    Select,
    Table,
    Text,
    any_,
    bindparam,
    func,
    select,
)

LOOKUP_SIZE = 500
"""How many values one query asks for."""

_COPY_TYPES = {
    BigInteger: "int8",
    Boolean: "bool",
    Double: "float8",
    Integer: "int4",
    LargeBinary: "bytea",
    Text: "text",
}


def insert_rows(connection: Connection, table: Table, rows: Sequence[Sequence[Any]]) -> None:
    """Insert whole rows given as tuples, which is several times quicker than as dictionaries."""
    if not rows:
        return
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(str(table.insert().compile(connection)), list(rows))
        return
    statement = f"COPY {table.name} ({', '.join(table.columns.keys())}) FROM STDIN (FORMAT BINARY)"
    driver: Any = connection.connection.driver_connection
    try:
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            copy.set_types([_COPY_TYPES[type(column.type)] for column in table.columns])
            for row in rows:
                copy.write_row(row)
    except BaseException:
        connection.invalidate()  # SQLAlchemy has not seen what state this left it in.
        raise


def add_to_rows(connection: Connection, table: Table, rows: Sequence[Sequence[Any]]) -> None:
    """Insert whole rows. Where a row's key is taken, its other values are added to that row's."""
    dialect = import_module(f"sqlalchemy.dialects.{connection.dialect.name}")
    insert = dialect.insert(table)
    sums = {one.name: one + insert.excluded[one.name] for one in table.c if not one.primary_key}
    upsert = insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=sums)
    connection.execute(upsert, [dict(zip(table.c.keys(), row, strict=True)) for row in rows])


def rows_with(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    column: Column[Any],
    values: Collection[int] | Collection[str],
) -> Iterator[Any]:
    """The query's rows whose column has one of these values, of which there may be any number."""
    # The values go as one parameter, since binding each of them takes longer than finding it.
    wanted: BindParameter[Any] = bindparam("wanted")
    if sqlite := connection.dialect.name == "sqlite":
        query = query.where(column.in_(select(func.json_each(wanted).table_valued("value"))))
    else:
        query = query.where(column == any_(wanted))
    listed = list(values)
    for start in range(0, len(listed), LOOKUP_SIZE):
        some = listed[start : start + LOOKUP_SIZE]
        text = json.dumps(some) if sqlite else _array(some)
        yield from connection.execute(query, {"wanted": text}).all()


def pages_of(
    connection: Connection, query: Select[*tuple[Any, ...]], size: int
) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    """The query's rows, with no more than a page of them in memory."""
    yield from connection.execute(query.execution_options(yield_per=size)).partitions()


def next_number(connection: Connection, column: Column[int]) -> int:
    """The first unused number. With one writer at a time, no sequence is needed."""
    return (connection.scalar(select(func.max(column))) or 0) + 1


def _array(values: Sequence[object]) -> str:
    """A PostgreSQL array as text. psycopg is far slower to send a list."""
    escaped = (str(value).replace("\\", "\\\\").replace('"', '\\"') for value in values)
    return '{"' + '","'.join(escaped) + '"}'
