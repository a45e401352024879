import os
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from alembic import command
from fastapi.testclient import TestClient
from sqlalchemy import MetaData

import arena
from arena.store import migrations
from arena.store.db import temporary_copy
from arena.store.db.backend import open_backend, stored_revision
from arena.store.db.database import Database
from arena.store.db.read_only import ReadOnlyDatabase
from arena.store.schema import REVISION, VERSION_TABLE
from arena.web.app import create_app
from tests.releases import make
from tests.store.db.test_copy import contents, printed

RELEASED = make.RELEASES / "0.1.0/arena.db"
NOBODY = 65534
REPORTS = ["leaderboard --format json", "matches list --format json", "tournament list", "export"]


@contextmanager
def unprivileged():
    """Root may write whatever the modes say, so it becomes another user for a while."""
    if os.getuid():
        yield
        return
    os.setresuid(NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)


@pytest.fixture
def folder():
    with TemporaryDirectory() as name:  # pytest's own folders are closed to other users.
        yield Path(name)


def served(db):
    with ReadOnlyDatabase(db) as database, TestClient(create_app(database)) as client:
        assert client.get("/").status_code == 200
        return client.get("/api/leaderboard").json()


def everything(db):
    return [printed(report, db) for report in REPORTS], served(db)


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    path = Path(shutil.copy(RELEASED, tmp_path_factory.mktemp("upgraded")))
    Database(path).close()
    return path


@pytest.mark.parametrize("older", [False, True])
@pytest.mark.parametrize(("folder_mode", "file_mode"), [(0o555, 0o666), (0o777, 0o444)])
def test_a_read_only_database_is_read_and_left_as_it_is(
    folder, upgraded, older, folder_mode, file_mode
):
    expected = everything(upgraded)
    path = Path(shutil.copy(RELEASED if older else upgraded, folder / "a é?#%.db"))
    before = path.read_bytes()
    path.chmod(file_mode)
    folder.chmod(folder_mode)
    with unprivileged():
        assert everything(path) == expected
        with pytest.raises(arena.InputError, match="read-only"):
            Database(path).write(lambda connection: None)
    assert (list(folder.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.parametrize("parts", [("", "-wal"), ("", "-wal", "-shm")])
def test_a_read_only_copy_made_in_mid_run_is_read_with_its_log(folder, upgraded, tmp_path, parts):
    live = shutil.copy(upgraded, tmp_path)
    with closing(sqlite3.connect(live, isolation_level=None)) as writer:
        writer.execute("UPDATE entrants SET name = 'Evelyn' WHERE name = 'Eve'")
        for part in parts:
            Path(shutil.copy(f"{live}{part}", folder)).chmod(0o444)
    folder.chmod(0o555)
    arena.leaderboard(upgraded)
    with unprivileged():
        assert arena.leaderboard(folder / "arena.db", "chess")[0].agent == "Evelyn"


@pytest.fixture
def older(any_db):
    """The first release's sample in its own schema, on each kind of database."""
    with (
        closing(sqlite3.connect(f"{RELEASED.as_uri()}?immutable=1", uri=True)) as source,
        closing(open_backend(any_db)) as backend,
        backend.writing() as connection,
    ):
        source.row_factory = sqlite3.Row
        command.upgrade(migrations.config(connection), "0001")
        old = MetaData()
        old.reflect(connection, only=lambda name, _: name != VERSION_TABLE)
        for table in old.sorted_tables:
            if rows := source.execute(f"SELECT * FROM {table.name}").fetchall():
                connection.execute(table.insert(), list(map(dict, rows)))
    return any_db


def revision(db):
    with closing(open_backend(db)) as backend, backend.reading() as connection:
        return stored_revision(connection)


def test_an_older_database_is_served_unchanged_and_upgraded_whole(older, upgraded):
    assert (served(older), revision(older)) == (served(upgraded), "0001")
    Database(older).close()
    assert (contents(older), revision(older)) == (contents(upgraded), REVISION)


def test_a_served_older_database_shows_what_an_older_arena_adds(older, monkeypatch):
    monkeypatch.setattr(temporary_copy, "COPY_SHARE", 1)
    with ReadOnlyDatabase(older) as database:
        for played in (1, 2):
            with closing(open_backend(older)) as backend, backend.writing() as connection:
                connection.exec_driver_sql(f"UPDATE tournaments SET played = {played}")
            with database.reading() as connection:
                query = "SELECT DISTINCT played, settings FROM tournaments"
                assert connection.exec_driver_sql(query).all() == [(played, None)]


@pytest.mark.service
@pytest.mark.parametrize("any_db", ["postgres"], indirect=True)
def test_an_older_database_on_a_read_only_server_is_read(older, upgraded, monkeypatch):
    monkeypatch.setenv("PGOPTIONS", "-c default_transaction_read_only=on")
    assert (everything(older), revision(older)) == (everything(upgraded), "0001")
