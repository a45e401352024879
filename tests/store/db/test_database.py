import os
import resource
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import arena
from arena.core.errors import MachineError
from arena.store.db import sqlite
from arena.store.db.backend import open_backend
from arena.store.db.database import Database, exists
from arena.store.schema import REVISION, VERSION_TABLE, metadata

QUICK = {"game": "tic_tac_toe", "agents": ["random", "alphabeta(depth=1)"], "isolation": "inline"}


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def execute(db, statement):
    with closing(open_backend(db)) as backend, backend.writing() as connection:
        connection.exec_driver_sql(statement)


def test_the_migrations_build_the_schema(any_db):
    with Database(any_db, create=True) as database, database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert context.get_current_revision() == REVISION
        assert compare_metadata(context, metadata) == []


def test_a_file_of_any_name_is_made_in_wal_mode(tmp_path):
    Database(tmp_path / "a b é%?@.db", create=True).close()
    assert sql(tmp_path / "a b é%?@.db", "PRAGMA journal_mode") == [("wal",)]


def test_another_programs_tables_are_refused(any_db):
    execute(any_db, "CREATE TABLE notes (line text)")
    with pytest.raises(arena.InputError, match="is not an Arena database"):
        arena.run_tournament(QUICK, any_db)


@pytest.mark.parametrize(
    "make",
    [lambda path: path.write_text("notes\n" * 99), lambda path: sql(path, "CREATE TABLE t (x)")],
)
def test_a_file_that_is_not_arenas_is_refused_untouched(tmp_path, make):
    path = tmp_path / "other.db"
    make(path)
    before = path.read_bytes()
    with pytest.raises(arena.InputError, match=r"other\.db is not an Arena database"):
        arena.run_tournament(QUICK, path)
    assert path.read_bytes() == before


def test_a_database_from_a_newer_arena_is_refused_even_by_a_run_that_has_it_open(any_db):
    with Database(any_db, create=True) as database:
        execute(any_db, f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
        with pytest.raises(arena.InputError, match="newer Arena"), database.writing():
            pass
    with pytest.raises(arena.InputError, match="newer Arena"):
        arena.leaderboard(any_db)


def test_reading_creates_no_database(any_db):
    with pytest.raises(arena.InputError, match="no database at"):
        arena.leaderboard(any_db)
    assert not exists(any_db)


def test_a_locked_database_stops_a_run_but_not_a_reader(tmp_path, monkeypatch):
    path = tmp_path / "a.db"
    before = arena.run_tournament(QUICK, path, workers=1).standings
    monkeypatch.setattr(sqlite, "LOCK_SECONDS", 0.1)
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(MachineError, match="locked"):
            arena.run_tournament(QUICK | {"games": 40}, path, workers=1)
        assert tuple(arena.leaderboard(path)) == before


def test_a_full_disk_stops_the_run_charges_no_one_and_leaves_the_database_whole(cli, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    (tmp_path / "other.py").write_text("def act(turn): return turn.rng.choice(turn.legal_actions)")
    run = "tournament run --game tic_tac_toe --agent random --agent other.py --games 4000"
    run = [*run.split(), "--isolation", "inline"]
    assert "full" in cli(*run, status=4, preexec_fn=small_disk).stderr
    assert sql(tmp_path / "arena.db", "PRAGMA integrity_check") == [("ok",)]
    cli(*run)
    assert [(row.games, row.faults) for row in arena.leaderboard(tmp_path / "arena.db")] == [
        (4000, 0)
    ] * 2


COORDINATOR = """
import sys
from arena.store import migrations
from tests.web.samples import match, store

print(flush=True)
input()  # All have done their importing, and start together.
db, name = sys.argv[1:]
for turn in range(5):
    own = [match((name, turn, n), ("ada", f"{name}-{turn}")) for n in range(20)]
    store(db, own + [match((turn, n), ("ada", "bob")) for n in range(20)], tournament=name)
"""


def test_several_coordinators_create_and_share_one_database_at_once(any_db, request):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": request.config.rootpath}
    with ExitStack() as stack:
        racers = [
            stack.enter_context(
                subprocess.Popen([sys.executable, "-c", COORDINATOR, any_db, name], **pipes)
            )
            for name in ("one", "two", "three")
        ]
        for racer in racers:
            racer.stdout.readline()
        for racer in racers:
            os.write(racer.stdin.fileno(), b"\n")
    assert [racer.returncode for racer in racers] == [0, 0, 0]
    with Database(any_db) as database, database.reading() as connection:
        numbers = connection.exec_driver_sql("SELECT number FROM matches ORDER BY 1").scalars()
        assert list(numbers) == list(range(1, 401))
        stored = "SELECT tournament, wins FROM standings WHERE agent = 'ada'"
        wins = dict(connection.exec_driver_sql(stored).all())
    assert wins == {None: 400, "one": 200, "two": 200, "three": 200}
