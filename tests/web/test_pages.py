import re
import sqlite3
from contextlib import closing
from html import unescape

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import Engine, event

from arena.core.match import Forfeit, Pool
from arena.store.db.read_only import ReadOnlyDatabase
from arena.web.app import create_app
from tests.web.samples import DEAL, HOSTILE, LOSS, SEED, league, match, store
from tests.web.servers import crawl

on_sqlite = pytest.mark.parametrize("any_db", ["sqlite"], indirect=True)


@pytest.fixture
def db(any_db):
    return any_db


def crashed():
    forfeits = (Forfeit(0, "crash", f"raised {HOSTILE}", "the-traceback"),)
    notes = {"infos": [{HOSTILE: HOSTILE, "value": HOSTILE}], "logs": [f"the-log {HOSTILE}", ""]}
    names = (HOSTILE, "ada")
    return match(
        "crash", names, LOSS, moves=["a1"], forfeits=forfeits, termination="crash", **notes
    )


def test_no_page_or_route_gives_away_a_seed_a_deal_a_log_or_a_traceback(site, db):
    store(db, [*league()[:1], crashed()], status="running")
    pages = crawl(site)
    assert f"/api/matches/{crashed().id}?tournament=cup" in pages
    for address, text in pages.items():
        assert not re.search(f"{SEED}|{DEAL}|the-log|the-traceback", text), address


def test_with_logs_a_match_shows_its_output_and_traceback_as_text(db):
    store(db, [crashed()])
    with ReadOnlyDatabase(db) as database:
        text = TestClient(create_app(database, logs=True)).get(f"/matches/{crashed().id}").text
    assert f"the-log {HOSTILE}" in unescape(text)
    assert "the-traceback" in text
    assert "<img src=x" not in text


def test_names_reasons_and_notes_stay_text_and_nothing_comes_from_another_site(site, db):
    store(db, [crashed()], tournament=HOSTILE)
    pages = {key: text for key, text in crawl(site).items() if text.lstrip().startswith("<!doc")}
    assert HOSTILE in unescape(pages["/"])
    for address, text in pages.items():
        assert "<img src=x" not in text, address
        assert not re.search(r'(href|src)="(https?:)?//', text), address


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/boards/99", 404),
        ("/boards/x", 404),
        (f"/boards/{10**30}", 404),
        ("/boards/1/agents/99", 404),
        ("/matches/ffff", 404),
        ("/matches/%3Cb%3E", 404),
        ("/nowhere", 404),
        ("/boards/1/crosstable?row=-1", 422),
        ("/boards/1/crosstable?row=%3Cb%3E", 422),
        (f"/boards/1/agents/1?offset={10**30}", 422),
    ],
)
def test_an_unknown_id_is_404_and_a_bad_parameter_422(site, db, address, status):
    store(db, league())
    page, data = site.get(address), site.get(f"/api{address}")
    assert page.status_code == data.status_code == status
    assert f"Error {status}" in page.text
    assert "<b>" not in page.text
    assert data.json()["detail"]


@pytest.mark.parametrize(
    ("address", "named"),
    [
        ("/?sort=luck", "sort"),
        ("/boards/1/matches?fault=luck", "timeout"),
        ("/api/leaderboard?tournament=cop", "cup"),
        ("/api/matches?limit=100000", "limit"),
    ],
)
def test_a_bad_parameters_message_names_the_fix(site, db, address, named):
    store(db, league())
    answer = site.get(address)
    assert answer.status_code == 422
    assert named in answer.text


@pytest.mark.parametrize("page", ["?offset=50", "/crosstable?row=50", "/agents/1?offset=50"])
def test_a_page_past_the_end_is_empty_and_leads_back(site, db, page):
    store(db, league())
    assert re.search(r'href="\?">Previous', site.get(f"/boards/1{page}").text)


@on_sqlite
def test_a_missing_database_is_not_created_and_is_picked_up_and_let_go(site, db):
    assert "arena tournament run" in site.get("/").text
    assert site.get("/api/leaderboard").json() == []
    assert list(db.parent.iterdir()) == []
    store(db, league())
    assert "ada" in site.get("/").text
    db.unlink()
    store(db, [match(0, ("dee", "eve"))])
    assert [row["agent"] for row in site.get("/api/leaderboard").json()] == ["dee", "eve"]


@on_sqlite
def test_reading_changes_no_byte_of_a_stale_or_a_blank_database(site, db):
    db.touch()
    assert "No results yet" in site.get("/").text
    assert db.read_bytes() == b""
    store(db, league()[:1], status="running", rated=False)
    before = db.read_bytes()
    crawl(site)
    assert db.read_bytes() == before
    assert list(db.parent.iterdir()) == [db]


@on_sqlite
def test_a_database_of_another_schema_is_explained_and_left_alone(site, db):
    store(db, league())
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE arena_version SET version_num = '9999'")
    answer = site.get("/")
    assert answer.status_code == 503
    assert "schema 9999" in answer.text


@pytest.mark.parametrize(
    ("pool", "moves", "why"),
    [
        (Pool("chess"), None, "its moves are unknown"),
        (Pool("Office league (2024"), ["e4"], "Office league"),
        (Pool("shogi"), ["7g7f", "3c3d"], 'no game named "shogi"'),
        (Pool("tic_tac_toe", "0"), ["a1"], "version 0 of the rules"),
        (Pool("tic_tac_toe", "1"), ["a1", "a1"], "not legal"),
    ],
)
def test_a_match_that_cannot_be_drawn_says_why_and_lists_its_moves(site, db, pool, moves, why):
    played = match(0, ("ada", "bob"), pool=pool, moves=moves, at=-3e9)
    store(db, [played], tournament=None)
    text = unescape(crawl(site)[f"/matches/{played.id}"])
    assert why in text.partition("cannot be drawn")[2]
    assert re.findall("<b>(.*?)</b>", text) == (moves or [])


@pytest.mark.parametrize("value", [0, 1e308, -1e-320, 10**18, True, None])
def test_any_evaluation_that_an_agent_reports_can_be_shown(site, db, value):
    played = match(0, ("ada", "bob"), infos=[{"value": value}] * 5, seconds=[1e-6, 0, 9e4, 1, 1])
    store(db, [played])
    assert "Time a move" in site.get(f"/matches/{played.id}").text


def test_a_game_for_one_player_has_every_page(site, db):
    solo = Pool("patience", scoring="score")
    store(db, [match(n, ("ada",), (n,), solo, None) for n in (2, 4)])
    assert "+3.00" in crawl(site)["/boards/1/agents/1"]


def test_a_large_field_is_shown_a_window_at_a_time(site, db):
    store(db, [match(n, (f"p{n}", f"p{n + 1}")) for n in range(299)])
    assert site.get("/").text.count('<th scope="row"') == 100
    table = site.get("/boards/1/crosstable?row=288").text
    assert (table.count('<th scope="row"'), table.count('<th scope="col"')) == (12, 24)


@on_sqlite
def test_the_work_of_a_page_does_not_grow_with_the_log(site, db):
    """Work is counted in steps of SQLite's virtual machine."""
    addresses = ["/", "/api/leaderboard", "/api/matches", f"/matches/{league()[0].id}"]
    views = ["", "/crosstable", "/agents/1", "/matches", "/matches?agent=1&opponent=2"]
    addresses += [f"/boards/{board}{view}" for board in (1, 2, 3) for view in views]

    def work(address):
        steps = []

        def count(connection, record):
            connection.set_progress_handler(lambda: steps.append(1), 10)

        event.listen(Engine, "connect", count)
        try:
            assert site.get(address).status_code == 200
        finally:
            event.remove(Engine, "connect", count)
        return len(steps)

    store(db, league(), "old")
    store(db, [match(-n, ("ada", "bob")) for n in range(1, 200)])
    before = list(map(work, addresses))
    store(db, [match(-n, ("ada", "bob")) for n in range(200, 4000)])
    for address, steps in zip(addresses, before, strict=True):
        assert 0 < work(address) < 1.5 * steps, address
