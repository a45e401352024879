"""Alembic runs this file to migrate the connection that `upgrade` hands it."""

from alembic import context

from arena.store.schema import VERSION_TABLE, metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=VERSION_TABLE,
)
context.run_migrations()
