"""Replays of games that are not installed, of text and arrays, of long matches, and plots."""

import gzip
import json
import random
import re
import time
from base64 import b64decode, b64encode
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.core import stored_games
from arena.core.limits import Limits
from arena.core.match import Forfeit, Pool
from arena.core.referee import play_match
from arena.core.seat import InlineSeat
from arena.store.db.database import Database
from arena.store.db.read_only import ReadOnlyDatabase
from arena.store.log.scopes import find_scopes
from arena.web import long_replays
from arena.web.app import create_app
from arena.web.replay_plots import replay_plots
from arena.web.replays import ReplayedMatch
from arena.web.report import build_report, choose_sections
from tests.game_files import NIM, write_nim
from tests.web.samples import FIRST_WINS, HOSTILE, match, store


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


def report_of(db):
    """Built in this process, whose limits a test can lower."""
    with Database(db) as database, database.reading() as connection:
        return build_report(choose_sections(connection, None, None), replays=1)


def test_a_long_match_is_thinned_to_fit_the_report(db, tmp_path, monkeypatch):
    monkeypatch.setattr(long_replays, "MAX_LISTED_ACTIONS", 300)
    store_nim(db, file := write_nim(tmp_path), counters=1000)
    stored_games.trust([str(file)])
    page = report_of(db)
    assert "shows 200 of its 1,000 steps" in page
    assert list(frames_of(page)) == [str(move) for move in range(0, 1001, 5)]


def test_a_served_long_match_is_a_small_page_whose_list_comes_in_parts(db, site, tmp_path):
    id = store_nim(db, file := write_nim(tmp_path), counters=10_000)
    stored_games.trust([str(file)])
    page = site.get(f"/matches/{id}").text
    assert len(page) < 300_000

    def listed(text):
        return list(map(int, re.findall(r'data-move="(\d+)"', text)))

    assert listed(page) == list(range(1, 501))
    for move, first in [(501, 501), (7000, 6501), (99_999, 9501)]:
        part = site.get(f"/matches/{id}/moves?move={move}").text
        assert listed(part) == list(range(first, first + 500))


def noise(state, viewer):
    return b64encode(random.Random(state.counters).randbytes(10_000)).decode()


@pytest.mark.parametrize(
    ("limit", "value", "draw"),
    [("MAX_DRAWN_BYTES", 200_000, noise), ("DRAWING_SECONDS", 0.4, lambda *_: time.sleep(0.02))],
)
def test_large_or_slow_pictures_are_drawn_at_intervals(
    db, tmp_path, monkeypatch, limit, value, draw
):
    monkeypatch.setattr(long_replays, limit, value)
    store_nim(db, file := write_nim(tmp_path), counters=500)
    stored_games.trust([str(file)])
    kind = type(arena.load_game(str(file)))
    monkeypatch.setattr(kind, "draw_svg", staticmethod(draw), raising=False)
    drawn = list(map(int, frames_of(report_of(db))))
    assert (drawn[0], drawn[-1]) == (0, 500)
    assert 3 < len(drawn) < 25


@pytest.mark.parametrize(
    ("action", "said"),
    [(0, "chose 1, but"), (7, "chose action 7, but"), (-1, "chose action -1, but")],
)
def test_an_illegal_move_goes_by_its_name(db, site, action, said):
    class Stubborn(arena.Agent):
        def act(self, turn):
            return 0 if 0 in turn.legal_actions else action

    game = arena.load_game("connect_four")
    play = play_match(game, [InlineSeat(Stubborn), InlineSeat(Stubborn)], [0, 0])
    played = replace(match(0, ("ada", "bob"), pool=Pool.of(game, Limits())), play=play)
    store(db, [played])
    for address in (f"/matches/{played.id}", "/boards/1/matches", "/api/matches"):
        assert f"{said} the legal moves were 2, 3, 4, 5, 6, 7" in site.get(address).text


def test_colour_codes_are_dropped_from_output_reasons_and_notes(db):
    red = "\x1b[1;31mred\x1b[0m\x1b]0;title\a\x1b[2K!"
    forfeits = (Forfeit(1, "crash", red, red),)
    played = match(
        0, ("ada", "bob"), moves=["a1"], forfeits=forfeits, logs=[red, ""], infos=[{"says": red}]
    )
    store(db, [played])
    with ReadOnlyDatabase(db) as database:
        page = TestClient(create_app(database, logs=True)).get(f"/matches/{played.id}").text
    assert "\x1b" not in page
    assert page.count("red!") == 4


def plots_of(infos, seconds=()):
    played = match(0, ("ada", "bob"), moves=FIRST_WINS[: len(infos)], infos=infos, seconds=seconds)
    plots = replay_plots(ReplayedMatch(played).record(logs=False), ("white", "black"))
    return {plot.label: plot.chart for plot in plots}


def test_scores_are_plotted_from_one_side_with_mates_at_the_edge():
    infos = [{"score": 30}, {"score": -45, "value": -0.1}, {"score": 20_000}, {"mate": -2}]
    ((label, chart),) = plots_of(infos).items()
    assert label == "Score, for White"
    assert [[p.y for p in points] for points in chart.series.values()] == [[30, 1000], [45, 1000]]


@given(
    st.lists(
        st.dictionaries(
            st.sampled_from(["score", "mate", "value", "depth", "nodes"]),
            st.floats(allow_nan=False, allow_infinity=False) | st.integers(-50, 50),
        ),
        min_size=1,
        max_size=5,
    ),
    st.floats(1e-7, 1e5),
)
def test_each_axis_of_a_replay_holds_its_points_and_has_two_labels_or_more(infos, seconds):
    for chart in plots_of(infos, [seconds] * len(infos)).values():
        assert min(len(set(axis.ticks.values())) for axis in (chart.x, chart.y)) >= 2
        assert all(0 <= chart.y.at(p.y) <= 100 for ps in chart.series.values() for p in ps)
