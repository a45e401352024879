"""`--anonymous`, on a class whose every name, id, file name and exception holds "secret"."""

import os
import re
import sqlite3
from contextlib import closing

import httpx
import pytest
from fastapi.testclient import TestClient

import arena
from arena.core import stored_games
from arena.core.match import Pool
from arena.web.anonymous import AnonymousDatabase
from arena.web.app import create_app
from tests.game_files import NIM, write_nim
from tests.web.samples import league, match, store
from tests.web.servers import crawl, serving

PRIVATE = re.compile(r"secret|900\d{4}x|ValueError", re.IGNORECASE)
ROSTER = """name,id,submission,alias
Ada Secret,9000001x,secret_a.py,Heron
Bob Secretary,9000002x,secret_b.py,
Cy Secreto,9000003x,secret_c.py,Cy Secreto
Dee Secrets,9000004x,,Wren
"""
SUBMISSIONS = {
    "secret_a.py": "import arena\ndef act(turn):\n    print('secret output')\n"
    "    notes = {'depth': 3, 'secret': 1, 'value': 'secret'}\n"
    "    return arena.Decision(turn.legal_actions[0], notes)",
    "secret_b.py": "def act(turn):\n    raise ValueError('secret crash')",
    "secret_c.py": "raise ValueError('secret import')",
}
TOURNAMENT = """
game = "tic_tac_toe"
games = 2
roster = "roster.csv"
agents = [{ use = "in/*" }, { use = "random", baseline = true }]
"""


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secret")
    (folder / "in").mkdir()
    for name, source in SUBMISSIONS.items():
        (folder / "in" / name).write_text(source)
    (folder / "roster.csv").write_text(ROSTER)
    for name, schedule in ("homework", "round_robin"), ("secret_a-final", "knockout"):
        (file := folder / f"{name}.toml").write_text(f'schedule = "{schedule}"{TOURNAMENT}')
        arena.run_tournament(file, folder / "secret.db", workers=1)
    return folder / "secret.db"


@pytest.fixture
def anonymous(db):
    with AnonymousDatabase(db) as database, TestClient(create_app(database)) as client:
        yield client


def every_route(site):
    """The crawled pages, and each route of the API with each id that those pages hold."""
    pages = crawl(site)
    boards = site.get("/api/boards").json()["items"]
    matches = site.get("/api/matches").json()["items"]
    agents = site.get(f"/api/boards/{boards[0]['id']}/standings").json()["items"]
    routes = [*site.get("/openapi.json").json()["paths"], "/matches/{match_id}/moves"]
    addresses = {
        route.format(board_id=board["id"], match_id=one["id"], agent_id=agents[0]["id"])
        for route in routes
        for board in boards
        for one in matches
    }
    addresses |= {"/api/leaderboard?tournament=x", "/api/leaderboard?game=x", "/boards/1/agents/1"}
    return pages | {address: site.get(address).text for address in addresses}


def test_no_route_shows_a_name_an_id_a_file_or_an_exception(graded, any_db, cli):
    cli("db", "copy", graded, any_db)
    with AnonymousDatabase(any_db) as database, TestClient(create_app(database)) as site:
        pages = every_route(site)
    versions = [row.version[-40:][:7] for row in arena.leaderboard(db=graded)]
    for address, text in pages.items():
        assert not PRIVATE.search(text), address
        assert not any(version in text for version in versions), address
    everything = "".join(pages.values())
    for kept in ("Heron", "Wren", "homework", "won the final", "depth 3", "forfeited (crashed)"):
        assert kept in everything


def test_the_report_hides_what_it_otherwise_shows(graded, cli, tmp_path):
    cli("report", "--db", graded, "--out", "named.html")
    cli("report", "--db", graded, "--out", "anonymous.html", "--anonymous")
    named, hidden = ((tmp_path / f"{name}.html").read_text() for name in ("named", "anonymous"))
    for text in ("Ada Secret", "secret_c.py", "secret crash", "secret import", "secret_a-final"):
        assert text in named
    assert not PRIVATE.search(hidden)
    assert "Heron" in hidden


def test_the_server_keeps_the_ratings_and_leaves_no_copy_behind(graded, tmp_path):
    with serving(graded, "--anonymous", env=os.environ | {"TMPDIR": str(tmp_path)}) as address:
        rows = httpx.get(f"{address}/api/leaderboard", trust_env=False, timeout=60).json()
        assert list(tmp_path.iterdir())
    assert list(tmp_path.iterdir()) == []
    real = arena.leaderboard(db=graded)
    assert sorted(row["elo"] for row in rows) == pytest.approx(sorted(row.elo for row in real))
    assert re.fullmatch(
        "Agent [A-Z2-7]{4} Heron random", " ".join(sorted(r["agent"] for r in rows))
    )


def test_generated_names_last_as_others_enter(anonymous, db, monkeypatch):
    monkeypatch.setattr("arena.store.db.temporary_copy.COPY_SHARE", float("inf"))
    store(db, league()[:4])
    before = {row["agent"]: row["games"] for row in anonymous.get("/api/leaderboard").json()}
    store(db, [match("new", ("aaron", "abe"))])
    after = {row["agent"]: row["games"] for row in anonymous.get("/api/leaderboard").json()}
    assert (len(before), len(after)) == (2, 4)
    assert before.items() < after.items()


def test_a_games_exception_is_kept_back(anonymous, site, db, tmp_path, monkeypatch):
    monkeypatch.setattr(stored_games, "_trusted", [])
    (file := write_nim(tmp_path)).write_text(NIM.replace('return "heap', "raise ValueError #"))
    game = stored_games.trust_game(str(file))
    store(db, [one := match(0, "ab", pool=Pool(game.spec, game.version), moves=["0"])])
    for address in (f"/matches/{one.id}", f"/api/matches/{one.id}/frames"):
        assert "ValueError" in site.get(address).text
        assert "ValueError" not in anonymous.get(address).text


def test_the_databases_name_is_kept_back(anonymous, db, monkeypatch):
    assert db.name not in anonymous.get("/").text
    store(db, league())
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE arena_version SET version_num = '9999'")
    answer = anonymous.get("/api/boards")
    assert (answer.status_code, answer.json()) == (503, {"detail": "The database cannot be read."})


def test_logs_cannot_be_anonymous(cli):
    assert "Give only one" in cli("serve", "--anonymous", "--logs", status=2).stderr
