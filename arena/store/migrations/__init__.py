"""Alembic's migrations, which run when a database is opened."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from arena.store.log.teams import declare_partnerships
from arena.store.ratings.recompute import refresh_all


def config(connection: Connection | None = None) -> Config:
    settings = Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return settings


def knows(revision: str) -> bool:
    scripts = ScriptDirectory.from_config(config()).walk_revisions()
    return any(script.revision == revision for script in scripts)


def upgrade(connection: Connection) -> None:
    """Bring the schema and the stored ratings up to date inside the caller's transaction."""
    command.upgrade(config(connection), "head")
    # A migration only marks ratings as stale: scoring and rating need the newest schema.
    declare_partnerships(connection)
    refresh_all(connection)
