"""Reading an older database that is not to be upgraded, through an upgraded temporary copy."""

from alembic import command
from sqlalchemy import Connection, MetaData, select

from arena.store import migrations
from arena.store.db.bulk import insert_rows, pages_of
from arena.store.db.temporary_copy import TemporaryCopy
from arena.store.schema import VERSION_TABLE

PAGE_SIZE = 2_000


def upgraded_copy(source: Connection, revision: str) -> TemporaryCopy:
    """What `source` sees, in the current schema."""

    def fill(target: Connection) -> None:
        command.upgrade(migrations.config(target), revision)
        old = MetaData()
        old.reflect(target, only=lambda name, _: name != VERSION_TABLE)
        for table in old.sorted_tables:
            for page in pages_of(source, select(table), PAGE_SIZE):
                insert_rows(target, table, list(map(tuple, page)))
        migrations.upgrade(target)

    return TemporaryCopy(fill)
