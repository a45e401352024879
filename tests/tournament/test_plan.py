import sqlite3
from contextlib import closing
from math import inf
from pathlib import Path

import pytest

import arena
from arena.core.limits import Limits
from arena.tournament import dry_run, plan
from arena.tournament.config import load_config
from tests.tournament.test_runner import LUCKY, stored

PAIR = [{"use": "random", "name": name} for name in "ab"]
KEYS = {"game": "tic_tac_toe", "agents": PAIR, "games": 2, "seed": 1, "isolation": "inline"}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(db="arena.db", workers=1, **keys):
    return arena.run_tournament(KEYS | keys, db, workers=workers)


@pytest.mark.parametrize("method", ["__init__(self)", "start(self, game, player)"])
def test_an_agent_that_cannot_start_stops_the_command_unless_a_glob_found_it(cli, method):
    Path("bots").mkdir()
    Path("bots/lucky.py").write_text(LUCKY)
    Path("bots/needy.py").write_text(
        f"import arena\nclass Needy(arena.Agent):\n    def {method}:\n        open('net.npz')\n"
        "    def act(self, turn):\n        return turn.legal_actions[0]\n"
    )
    command = "tournament run --game tic_tac_toe --games 2 --workers 1 --agent random --agent"
    said = cli(*command.split(), "bots/needy.py", status=2).stderr
    assert "needy cannot play: raised FileNotFoundError" in said
    assert "line 4" in said
    assert not Path("arena.db").exists()
    assert "set aside needy" in cli(*command.split(), "bots/*").stderr


def test_limits_are_recorded_and_a_change_draws_a_warning(caplog, cli):
    for _ in range(2):
        run(limits={"memory_mb": 900, "startup_seconds": inf})
    assert caplog.text == ""
    assert {match.limits for match in stored()} == {Limits(10, inf, 0, inf, 900)}
    assert "memory_mb = 900" in cli("matches", "show", stored()[0].id).stdout
    run(name="other", seed=2, limits={"threads": 1})
    assert "this run has threads = 1, memory_mb = none" in caplog.text
    assert "2 with threads = none, memory_mb = 900" in caplog.text


@pytest.mark.parametrize(("threads", "warned"), [(2, False), (3, True)])
def test_more_threads_than_cores_draw_a_warning(monkeypatch, caplog, threads, warned):
    monkeypatch.setattr(plan, "available_cores", lambda: 4)
    run(workers=2, limits={"threads": threads})
    assert ("exceeds this machine's cores (4)" in caplog.text) == warned


@pytest.mark.parametrize("name", [" ", "\u00a0\u200b", "a\nb", "a\0", "\x1b[2J", "\x9b"], ids=ascii)
def test_a_blank_name_or_a_control_character_is_refused(name):
    with pytest.raises(arena.InputError, match=r"^name: .*(blank|control)"):
        run(name=name)
    with pytest.raises(arena.InputError, match=r"^agents\[2\]\.name: .*(blank|control)"):
        run(agents=[*PAIR, {"use": "random", "name": name}])


def test_a_name_that_is_already_stored_stays_valid():
    run()
    with closing(sqlite3.connect("arena.db")) as connection, connection:
        connection.execute("UPDATE scopes SET tournament = ' ' WHERE tournament != ''")
    assert run(name=" ").reused == 2


@pytest.mark.parametrize(
    "keys",
    [
        {"limits": {"memory_mb": 10**400}},
        {"limits": {"threads": 10**5000}},
        {"games": 10**30},
        {"games": 10**9, "schedule": "swiss"},
        {"workers": 10**6},
    ],
    ids=["memory_mb", "threads", "games", "round", "workers"],
)
def test_a_huge_number_is_refused_with_its_limit(keys):
    with pytest.raises(arena.InputError, match=r"less than or equal to|limit is|at most"):
        run(**keys)


def test_the_largest_limits_can_be_played():
    summary = run(isolation="process", limits={"memory_mb": 10**9, "threads": 10_000})
    assert [(row.games, row.faults) for row in summary.standings] == [(2, 0)] * 2


@pytest.mark.parametrize("path", ["x" * 300, "x/" * 3000, "a\0b"], ids=["name", "path", "nul"])
def test_an_impossible_path_is_bad_input(path):
    for keys in ({"db": path}, {"db": f"sqlite:///{path}"}, {"openings": path}, {"roster": path}):
        with pytest.raises(arena.InputError):
            run(**keys)
    with pytest.raises(arena.InputError):
        arena.run_tournament(path)
    with pytest.raises(arena.InputError):
        arena.leaderboard(path)


def test_a_dry_run_of_a_huge_tournament_stops_counting_and_says_so(monkeypatch):
    def estimate():
        with plan.make_plan(load_config(KEYS | {"games": 10**9}), "arena.db", 1) as planned:
            found = dry_run.estimate(planned, "arena.db")
        assert found.seconds > 1000
        return found.stored, found.to_play, found.exact

    monkeypatch.setattr(dry_run, "WALK_SECONDS", 0)
    assert estimate() == (0, 10**9, True)
    run(games=600)
    run(games=10, agents=[PAIR[0], "random"])
    assert estimate() == (600, 10**9 - 600, False)
