"""What only a server can do: restart, refuse a user, and have a password to keep."""

import json
import os
import threading

import psycopg
import pytest
from fastapi.testclient import TestClient
from sqlalchemy import Connection, make_url

import arena
from arena.core.errors import MachineError
from arena.core.registry import installed
from arena.store.db import database as database_module
from arena.store.db import postgres as postgres_module
from arena.store.db.database import Database
from arena.store.db.read_only import ReadOnlyDatabase
from arena.store.log import write
from arena.store.log.scopes import all_scopes
from arena.web.app import create_app
from tests.postgres import new_database, private_server
from tests.web.samples import league, store

pytestmark = pytest.mark.service

CUP = {
    "game": "tic_tac_toe",
    "agents": [{"use": "random", "name": name} for name in ("ada", "bob", "cy")],
    "games": 200,
    "seed": 1,
    "isolation": "inline",
}


@pytest.fixture(scope="module")
def server():
    with private_server() as server:
        yield server


@pytest.fixture
def own_db(server):
    """A database on a server that the test may stop."""
    with new_database(server.url) as url:
        yield url
        server.start()


def results(standings):
    return [(r.agent, r.mu, r.sigma, r.elo, r.wins, r.draws, r.losses) for r in standings]


def test_restarts_in_mid_run_lose_no_match_and_count_none_twice(
    server, own_db, tmp_path, monkeypatch, caplog
):
    expected = arena.run_tournament(CUP, tmp_path / "local.db", workers=1)
    save, commit, batches, heard = write.save_matches, Connection.commit, [], []
    unanswered, comeback = threading.Event(), threading.Timer(1, server.start)

    def save_and_restart(connection, scope, matches):
        batches.append(matches)
        if len(batches) == 2:  # An orderly stop, from which the server is slow to come back.
            server.stop()
            comeback.start()
        new = save(connection, scope, matches)
        if len(batches) == 4:  # A crash between the rows and their commit.
            comeback.join()
            server.stop(crash=True)
            server.start()
        if len(batches) == 6:
            unanswered.set()
        return new

    def commit_unanswered(connection):
        if unanswered.is_set():  # The server commits, and crashes before Arena hears of it.
            unanswered.clear()
            connection.exec_driver_sql("COMMIT")
            connection.exec_driver_sql("SELECT 1")
            server.stop(crash=True)
            server.start()
        commit(connection)

    monkeypatch.setattr(write, "save_matches", save_and_restart)
    monkeypatch.setattr(Connection, "commit", commit_unanswered)
    monkeypatch.setattr(type(installed()), "announce", lambda _, new: heard.extend(new))
    summary = arena.run_tournament(CUP, own_db, workers=1)

    assert [batches[tried] is batches[tried + 1] for tried in (1, 3, 5)] == [True] * 3
    assert (summary.played, summary.reused, summary.finished) == (600, 0, True)
    assert len(heard) == len({match.id for match in heard}) == 600
    assert results(summary.standings) == results(expected.standings)
    assert results(arena.leaderboard(own_db)) == results(expected.standings)
    with Database(own_db) as database:
        assert [(s.matches, s.rated) for s in database.read(all_scopes)] == [(600, 600)] * 2
    assert [record.message[:10] for record in caplog.records] == ["waiting up"] * 3
    assert make_url(own_db).password not in caplog.text


def test_a_server_that_stays_away_is_named_and_the_site_returns_with_it(
    server, own_db, monkeypatch
):
    store(own_db, league())
    monkeypatch.setattr(database_module, "WAIT_SECONDS", 0.1)
    with Database(own_db) as database, ReadOnlyDatabase(own_db) as shown:
        site = TestClient(create_app(shown))
        assert "ada" in site.get("/").text
        server.stop()
        with pytest.raises(MachineError, match=f"127.0.0.1:{server.port}.*run the same command"):
            database.read(all_scopes)
        away = site.get("/")
        assert (away.status_code, make_url(own_db).password in away.text) == (503, False)
        server.start()
        assert "ada" in site.get("/").text


def test_a_writer_waits_for_a_slow_one_and_a_reader_for_neither(postgres, monkeypatch):
    store(postgres, league())
    monkeypatch.setattr(postgres_module, "LOCK_SECONDS", 0.05)
    with Database(postgres) as one, Database(postgres) as other:
        slow = one.writing()
        slow.__enter__().exec_driver_sql("UPDATE scopes SET matches = 99")
        assert other.read(all_scopes)[0].matches == 8
        with pytest.raises(MachineError, match="locked"), other.writing():
            pass
        threading.Timer(0.3, slow.__exit__, (None, None, None)).start()
        assert other.write(all_scopes)[0].matches == 99


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"password": "hunter"}, "Check the user and the password"),
        ({"database": "typo"}, "createdb"),
        ({"query": {"sslmod": "require"}}, "sslmod"),
        ({"query": {"options": "-c default_transaction_read_only=on"}}, "read-only"),
    ],
)
def test_a_servers_refusal_is_explained(server, change, said):
    url = make_url(server.url).set(**change)
    with pytest.raises(arena.InputError, match=said) as caught:
        Database(url.render_as_string(False), create=True)
    assert url.password not in str(caught.value)


def test_a_user_who_may_only_read_sees_the_standings_and_is_told_why_not_more(own_db):
    store(own_db, league())
    with psycopg.connect(own_db) as connection:
        connection.execute("CREATE USER guest PASSWORD 'hunter' IN ROLE pg_read_all_data")
    guest = make_url(own_db).set(username="guest", password="hunter").render_as_string(False)
    assert arena.leaderboard(guest)[0].agent == "ada"
    with pytest.raises(arena.InputError, match="permission denied"):
        store(guest, league())


def test_an_encoding_must_hold_every_name(server):
    with new_database(server.url, "ENCODING 'SQL_ASCII'") as url:
        store(url, league(), tournament="杯")
        assert arena.leaderboard(url, tournament="杯")[0].agent == "ada"
    with (
        new_database(server.url, "ENCODING 'LATIN1'") as url,
        pytest.raises(arena.InputError, match="is in LATIN1"),
    ):
        Database(url, create=True)


@pytest.mark.parametrize("isolation", ["inline", "process"])
def test_no_agent_inherits_the_password(cli, own_db, tmp_path, isolation):
    (tmp_path / "nosy.py").write_text(
        "import os\n"
        "def act(turn):\n"
        f"    open({str(tmp_path / 'seen')!r}, 'w').write(str(os.environ))\n"
        "    return turn.legal_actions[0]\n"
    )
    password = make_url(own_db).password
    secrets = {"ARENA_DB": own_db, "DATABASE_URL": own_db, "PGPASSWORD": password, "KEPT": "yes"}
    run = "tournament run --game tic_tac_toe --agent nosy.py --agent random --games 2 --workers 1"
    done = cli(*run.split(), "--isolation", isolation, "--format=json", env=os.environ | secrets)
    assert [row["games"] for row in json.loads(done.stdout)] == [2, 2]
    seen = (tmp_path / "seen").read_text()
    assert "KEPT" in seen
    assert password not in seen + done.stdout + done.stderr
