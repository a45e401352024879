"""Reading an older database that is not to be upgraded, through an upgraded temporary copy."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from alembic import command
from sqlalchemy import Connection, MetaData, select

from arena.store import migrations
from arena.store.db.backend import open_backend
from arena.store.db.bulk import insert_rows, pages_of
from arena.store.schema import VERSION_TABLE

PAGE_SIZE = 2_000


class UpgradedCopy:
    """A private SQLite file with what `source` sees, in the current schema. Closing deletes it."""

    def __init__(self, source: Connection, revision: str) -> None:
        self._folder = TemporaryDirectory(prefix="arena-")
        path = Path(self._folder.name, "copy.db")
        with closing(open_backend(path)) as backend, backend.writing() as connection:
            command.upgrade(migrations.config(connection), revision)
            old = MetaData()
            old.reflect(connection, only=lambda name, _: name != VERSION_TABLE)
            for table in old.sorted_tables:
                for page in pages_of(source, select(table), PAGE_SIZE):
                    insert_rows(connection, table, list(map(tuple, page)))
            migrations.upgrade(connection)
        self.backend = open_backend(path, read_only=True)

    def close(self) -> None:
        """Readings that have begun go on, since they hold the file open."""
        self.backend.close()
        self._folder.cleanup()
