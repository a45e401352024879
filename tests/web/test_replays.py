"""Replays of games that are not installed, of text and arrays, and of long matches."""

import gzip
import json
import random
import re
import time
from base64 import b64decode, b64encode

import pytest

import arena
from arena.core import stored_games
from arena.core.limits import Limits
from arena.core.match import Pool
from arena.store.db.database import Database
from arena.store.log.scopes import find_scopes
from arena.web import long_replays
from tests.game_files import NIM, write_nim
from tests.web.samples import HOSTILE, match, store


@pytest.fixture(autouse=True)
def _nothing_trusted(monkeypatch):
    monkeypatch.setattr(stored_games, "_trusted", [])


def store_nim(db, file, counters=2):
    pool = Pool.of(arena.load_game(f"{file}(counters={counters})"), Limits())
    store(db, [played := match(0, ("ada", "bob"), pool=pool, moves=("0",) * counters)])
    return played.id


def frames_of(page):
    return json.loads(gzip.decompress(b64decode(re.search(r'data-frames="(.*?)"', page)[1])))[0]


def test_no_command_runs_a_file_that_the_database_names(cli, db, site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    id = store_nim(db, file := write_nim(tmp_path))
    file.write_text("open('ran', 'w').close()\n" + NIM)
    cli("report", "--out", "report.html")
    cli("export", "--out", "all.jsonl")
    cli("export", "--out", "all.csv")
    cli("import", "all.jsonl", "all.csv", "--db", "copy.db")
    pages = [site.get(f"/matches/{id}").text, (tmp_path / "report.html").read_text()]
    for text in (*pages, cli("matches", "show", id, "--db", "copy.db").stdout):
        assert "add --game-file nim.py" in text
    assert all(page.count("<b>0</b>") == 2 for page in pages)
    assert not (tmp_path / "ran").exists()


def test_the_file_of_the_stored_version_draws_the_board(cli, db, tmp_path):
    id = store_nim(db, write_nim(tmp_path / "old"))
    write_nim(tmp_path / "new", most=2)
    old, new = ("--game-file", "old/nim.py"), ("--game-file", "new/nim.py")
    assert "another version of nim.py" in cli("matches", "show", id, *new).stdout
    assert "heap of" in cli("matches", "show", id, *old).stdout
    cli("report", "--out", "report.html", *old, *new)
    frames = frames_of((tmp_path / "report.html").read_text())
    assert [frame["text"] for frame in frames.values()] == ["heap of oo", "heap of o", "heap of "]
    assert "there is no file nim.py" in cli("serve", "--game-file", "nim.py", status=2).stderr


def test_results_are_imported_into_the_pool_of_a_file(cli, db, tmp_path):
    store_nim(db, write_nim(tmp_path / "games"))
    (tmp_path / "more.csv").write_text("white,black,result\nada,bob,1-0\n")
    cli("import", "more.csv", "--game", "games/nim.py(counters=2)")
    for name in ("nim", "nim.py", "games/nim.py(counters=2)"):
        assert len(arena.leaderboard(db=db, game=name)) == 2
    with Database(db) as database, database.reading() as connection:
        assert [scope.matches for scope in find_scopes(connection)] == [2]


def test_text_stays_text_and_arrays_are_rounded(db, site):
    moves = (HOSTILE, "", "[0.123456789,-1e-09,3]")
    store(db, [played := match(0, ("ada", "bob"), pool=Pool("talk"), moves=moves)])
    page = site.get(f"/matches/{played.id}").text
    assert "<img src=x" not in page
    assert page.count('class="action text"') == 2
    assert '<b title="[0.123456789,-1e-09,3]">[0.123, -1e-09, 3]</b>' in page


def test_a_long_match_is_thinned_to_fit_the_page(db, site, tmp_path, monkeypatch):
    monkeypatch.setattr(long_replays, "MAX_LISTED_ACTIONS", 300)
    id = store_nim(db, file := write_nim(tmp_path), counters=1000)
    stored_games.trust([str(file)])
    page = site.get(f"/matches/{id}").text
    assert "shows 200 of its 1,000 steps" in page
    assert list(frames_of(page)) == [str(move) for move in range(0, 1001, 5)]
    assert len(site.get(f"/api/matches/{id}").json()["steps"]) == 1000


def noise(state, viewer):
    return b64encode(random.Random(state.counters).randbytes(10_000)).decode()


@pytest.mark.parametrize(
    ("limit", "value", "draw"),
    [("MAX_DRAWN_BYTES", 200_000, noise), ("DRAWING_SECONDS", 0.4, lambda *_: time.sleep(0.02))],
)
def test_large_or_slow_pictures_are_drawn_at_intervals(
    db, site, tmp_path, monkeypatch, limit, value, draw
):
    monkeypatch.setattr(long_replays, limit, value)
    id = store_nim(db, file := write_nim(tmp_path), counters=500)
    stored_games.trust([str(file)])
    kind = type(arena.load_game(str(file)))
    monkeypatch.setattr(kind, "draw_svg", staticmethod(draw), raising=False)
    drawn = list(map(int, frames_of(site.get(f"/matches/{id}").text)))
    assert (drawn[0], drawn[-1]) == (0, 500)
    assert 3 < len(drawn) < 25
