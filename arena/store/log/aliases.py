"""Other ids of stored matches, which an import learns when a record's id has changed.

They share the `sources` table, as its other rows also only serve to recognise imported records.
"""

from collections.abc import Mapping

from sqlalchemy import Connection, select

from arena.store import schema
from arena.store.log.import_queries import save_source

_SALT = "aliases"
"""Marks the rows. Each holds pairs of ids end to end: an alias, then the stored id."""
_ID_BYTES = 16


def load_aliases(connection: Connection) -> dict[str, str]:
    """The stored id of each alias."""
    query = select(schema.sources.c.fingerprints).filter_by(salt=_SALT)
    ids = b"".join(connection.scalars(query)).hex(" ", _ID_BYTES).split()
    return dict(zip(ids[::2], ids[1::2], strict=True))


def save_aliases(connection: Connection, aliases: Mapping[str, str]) -> None:
    if aliases:
        pairs = "".join(alias + stored for alias, stored in aliases.items())
        save_source(connection, _SALT, bytes.fromhex(pairs))
