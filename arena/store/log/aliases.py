"""Other ids of stored matches, which an import learns when a record's id has changed."""

from collections.abc import Mapping

from sqlalchemy import Connection, select

from arena.store import schema
from arena.store.db.bulk import insert_rows


def load_aliases(connection: Connection) -> dict[str, str]:
    """The stored id of each alias."""
    return {row[0]: row[1] for row in connection.execute(select(schema.aliases))}


def save_aliases(connection: Connection, aliases: Mapping[str, str]) -> None:
    """Store aliases that are new."""
    insert_rows(connection, schema.aliases, sorted(aliases.items()))
