import json
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from sqlalchemy import MetaData, create_engine, inspect, text

import arena
from arena.store import migrations
from arena.store.db.backend import open_backend
from arena.store.db.database import Database
from arena.store.log.scopes import all_scopes
from arena.store.schema import VERSION_TABLE
from tests.releases.test_releases import assert_same_leaderboards

SAMPLE = Path(__file__).parents[1] / "releases/0.1.0/arena.db"


@pytest.fixture
def old_db(any_db, tmp_path):
    """The first release's sample, at its own schema, with its forfeits stored as one game."""
    source = create_engine(f"sqlite:///{shutil.copy(SAMPLE, tmp_path / 'sample.db')}")
    tables = MetaData()
    tables.reflect(source)
    with closing(open_backend(any_db)) as backend, source.connect() as sample:
        backend.prepare()
        with backend.writing() as connection:
            command.upgrade(migrations.config(connection), "0001")
            for table in tables.sorted_tables:
                rows = sample.execute(table.select()).mappings().all()
                if rows and table.name != VERSION_TABLE:
                    connection.execute(table.insert(), rows)
            forfeited = "UPDATE matches SET game_key = 0 WHERE termination = 'illegal'"
            connection.execute(text(forfeited))
            connection.execute(text("UPDATE ratings SET elo = 0"))
            connection.execute(text("UPDATE pairings SET distinct_games = 0"))
    source.dispose()
    return any_db


def test_opening_rates_every_scope_again_and_counts_forfeits_as_distinct_games(old_db):
    with Database(old_db) as database, database.reading() as connection:
        assert all(scope.rated == scope.matches for scope in all_scopes(connection))
        forfeits = """SELECT SUM(distinct_games) FROM pairings JOIN entrants ON id = entrant_id
            WHERE name = 'Cy' GROUP BY scope_id"""
        assert connection.scalars(text(forfeits)).all() == [4, 4]
        view = "SELECT elo FROM standings WHERE agent = 'Eve' AND tournament IS NULL"
        assert connection.scalar(text(view)) == pytest.approx(149.47, abs=0.01)
    assert arena.leaderboard(old_db, "tic_tac_toe")[0].agent == "mcts(simulations=20)"


KILLED = """
import os, signal, sys
from sqlalchemy import Engine, event
from arena.store.db.database import Database

@event.listens_for(Engine, "after_cursor_execute")
def kill(connection, cursor, statement, *_):
    if statement.lstrip().startswith(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

Database(sys.argv[1])
"""


def test_an_upgrade_that_is_killed_is_made_whole_by_the_next(old_db):
    for statement in ("ALTER TABLE", "CREATE VIEW", "DELETE FROM ratings"):
        killed = subprocess.run([sys.executable, "-c", KILLED, old_db, statement])
        assert killed.returncode == -signal.SIGKILL
        with closing(open_backend(old_db)) as backend, backend.reading() as connection:
            assert backend.revision(connection) == "0001"
    expected = json.loads(SAMPLE.with_name("expected.json").read_text())
    assert_same_leaderboards(old_db, expected)


def test_an_upgrade_that_is_interrupted_changes_nothing(old_db, monkeypatch):
    def interrupt(connection):
        raise KeyboardInterrupt

    monkeypatch.setattr(migrations, "refresh_all", interrupt)
    with pytest.raises(KeyboardInterrupt):
        Database(old_db)
    with closing(open_backend(old_db)) as backend, backend.reading() as connection:
        assert backend.revision(connection) == "0001"
        assert "void_matches" not in inspect(connection).get_table_names()
        assert "limits" not in [c["name"] for c in inspect(connection).get_columns("matches")]
