import os
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import permutations

import psutil
import pytest

import arena
from arena.core.errors import GameError
from arena.store.db.database import Database
from arena.store.log.read import Selection, stream_matches
from arena.store.log.tournaments import latest_tournament

LUCKY = "def act(turn):\n    return turn.rng.choice(turn.legal_actions)\n"
SLOW = "import time\n" + LUCKY.replace("return", "return time.sleep(0.002) or")


@pytest.fixture(autouse=True)
def _in_a_folder_of_bots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bots").mkdir()
    for name in "abc":
        (tmp_path / f"bots/{name}.py").write_text(LUCKY)
    (tmp_path / "slow.py").write_text(SLOW)


def run(db="arena.db", workers=1, max_hours=None, **keys):
    defaults = {
        "game": "tic_tac_toe",
        "agents": ["bots/*"],
        "games": 4,
        "seed": 1,
        "isolation": "inline",
    }
    return arena.run_tournament(defaults | keys, db, workers=workers, max_hours=max_hours)


def stored(db="arena.db"):
    with Database(db) as database, database.reading() as connection:
        return list(stream_matches(connection, Selection()))


def outcome(db):
    """All that must repeat: everything but the timings."""
    matches = {m.id: (m.entrants, m.moves, m.returns, m.termination) for m in stored(db)}
    return matches, [(r.agent, r.mu, r.sigma, r.elo, r.elo_low) for r in arena.leaderboard(db)]


def test_workers_and_isolation_change_no_match_and_no_rating():
    agents = ["bots/a.py", "random", "mcts(simulations=30)", "alphabeta(depth=2)"]
    keys = {"game": "connect_four", "agents": agents, "openings": {"random_plies": 2}}
    run("one.db", **keys)
    run("two.db", workers=2, **keys | {"agents": agents[::-1]})
    run("apart.db", workers=2, isolation="process", **keys)
    assert outcome("one.db") == outcome("two.db") == outcome("apart.db")
    assert [match.termination for match in stored("one.db")] == ["normal"] * 24


def test_a_second_run_plays_only_what_is_missing(tmp_path):
    def counts(**keys):
        summary = run(**keys)
        return summary.played, summary.reused

    assert counts() == (12, 0)
    assert counts() == (0, 12)
    assert counts(games=5) == (6, 12)
    assert counts(games=6, agents=["random", "bots/*"]) == (18, 18)
    (tmp_path / "bots/a.py").write_text(LUCKY + "# resubmitted\n")
    assert counts(games=6) == (12, 6)
    assert counts(games=6, name="another") == (0, 18)
    assert sum(row.games for row in arena.leaderboard(tournament="another")) == 36


def test_going_back_to_an_old_version_makes_it_the_latest_again(tmp_path):
    first = {row.version for row in run().standings}
    (tmp_path / "bots/a.py").write_text(LUCKY + "# resubmitted\n")
    assert {row.version for row in run().standings} != first
    (tmp_path / "bots/a.py").write_text(LUCKY)
    assert run().played == 0
    assert {row.version for row in arena.leaderboard()} == first


def test_an_omitted_seed_is_random_and_kept_under_the_name():
    assert [run(seed=None, name=name).played for name in ("x", "x", "y")] == [12, 0, 12]
    assert min(match.seed for match in stored()) > 2**64


def test_other_time_limits_make_another_pool():
    run()
    assert run(limits={"move_seconds": 20}).played == 12
    assert Counter(row.clock for row in arena.leaderboard()) == {"10s/move": 3, "20s/move": 3}


@pytest.mark.parametrize(
    ("keys", "shared"), [({"game": "kuhn_poker"}, 2), ({"openings": {"random_plies": 3}}, 3)]
)
def test_seat_rotations_share_an_opening_and_a_deal(keys, shared):
    run(games=20, **keys)
    starts = defaultdict(list)
    for match in stored():
        starts[frozenset(match.agents), match.repetition].append(match.moves[:shared])
    assert all(first == second for first, second in starts.values())
    assert len({tuple(first) for first, _ in starts.values()}) > 3


def test_three_players_each_sit_in_every_seat():
    summary = run(game="goofspiel(players=3, cards=4)", agents=["bots/*", "random"], games=2)
    seats = Counter(pair for match in stored() for pair in enumerate(match.agents))
    assert (summary.played, set(seats.values()), len(seats)) == (12, {3}, 12)


def test_a_submission_that_cannot_load_is_set_aside_and_the_rest_play(tmp_path):
    (tmp_path / "bots/typo.py").write_text("def act(turn)\n")
    (tmp_path / "bots/needy.py").write_text("import no_such_module\n" + LUCKY)
    summary = run(isolation="process")
    reasons = {entry.name: entry.set_aside for entry in summary.set_aside}
    assert "line 1" in reasons.pop("typo")
    assert "no_such_module" in reasons.pop("needy")
    assert (reasons, summary.played) == ({}, 12)


def test_a_roster_names_submissions_and_lists_who_sent_none(tmp_path):
    rows = "id,name,submission\n01,Sam,a.py\n02,Sam,b\n03,Kim,c.py\n04,Lee,d.zip\n"
    (tmp_path / "bots/roster.csv").write_text(rows)
    summary = run(roster="bots/roster.csv")
    assert {row.agent for row in summary.standings} == {"Sam (01)", "Sam (02)", "Kim"}
    assert [(entry.name, entry.student_id) for entry in summary.set_aside] == [("Lee", "04")]


def test_deterministic_agents_without_openings_are_called_repetitive(tmp_path):
    for name in "ab":
        (tmp_path / f"bots/{name}.py").write_text("def act(turn): return turn.legal_actions[0]")
    assert run(games=20).repetitive == (("a", "b", 20, 2),)
    assert run("varied.db", games=20, openings={"random_plies": 3}).repetitive == ()


def test_running_out_of_time_leaves_the_pairings_evenly_covered():
    summary = run(workers=2, max_hours=1.5 / 3600, games=100_000, agents=["bots/*", "slow.py"])
    seatings = Counter(match.agents for match in stored())
    assert not summary.finished
    counts = [seatings[seating] for seating in permutations(["a", "b", "c", "slow"], 2)]
    assert sum(counts) == summary.played > 0
    assert max(counts) - min(counts) <= 1
    assert all(seatings[one, other] == seatings[other, one] for one, other in seatings)


def start(db, agent, games, *flags, **options):
    command = f"tournament run --game tic_tac_toe --agent {agent} --agent bots/a.py --seed 1"
    command = [sys.executable, "-m", "arena", *command.split(), "--games", str(games), "--db", db]
    return psutil.Popen(
        [*command, *flags], stderr=subprocess.PIPE, text=True, start_new_session=True, **options
    )


STALLS = """
import os, time
if tally := os.environ.get("TALLY"):
    with open(tally, "a") as file:
        file.write(".")
    if os.path.getsize(tally) >= 12:
        time.sleep(600)
"""


def wait_for_the_stall(process, db, tally):
    while process.poll() is None:
        with suppress(arena.InputError, FileNotFoundError):
            if tally.stat().st_size >= 12 and stored(db):
                return
        time.sleep(0.05)


@pytest.mark.parametrize(("blow", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_run_leaves_no_process_and_finishes_as_if_unbroken(tmp_path, blow, status):
    (tmp_path / "stalls.py").write_text(STALLS + LUCKY)
    environment = os.environ | {"TALLY": str(tmp_path / "tally")}
    process = start("broken.db", "stalls.py", 30, "--workers", "2", env=environment)
    wait_for_the_stall(process, "broken.db", tmp_path / "tally")
    family = process.children(recursive=True)
    process.send_signal(blow)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == status
    alive = psutil.wait_procs(family, timeout=20)[1]
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []

    keys = {"agents": ["stalls.py", "bots/a.py"], "games": 30}
    assert 0 < run("broken.db", **keys).played < 30
    run("whole.db", **keys)
    assert outcome("broken.db") == outcome("whole.db")


def test_a_fault_of_the_game_stops_the_run_and_is_nobodys_loss(tmp_path):
    source = "from arena.core.errors import GameError\ndef act(turn): raise GameError('broke')"
    (tmp_path / "searcher.py").write_text(source)
    with pytest.raises(GameError, match="broke"):
        run(agents=["searcher.py", "random"])
    assert stored() == []
    with Database("arena.db") as database, database.reading() as connection:
        assert latest_tournament(connection, "tic_tac_toe").status == "stopped"


def test_the_database_is_no_part_of_the_agent_whose_folder_it_lies_in(tmp_path):
    (tmp_path / "agent.py").write_text(LUCKY)
    assert [run(agents=["./", "random"]).played for _ in range(2)] == [4, 0]


def test_two_runs_share_one_file_and_count_each_match_once():
    flags = ("--isolation", "inline", "--workers", "1", "--name")
    processes = [start("shared.db", "slow.py", 300, *flags, name) for name in "xy"]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0]
    for tournament in (None, "x", "y"):
        assert [row.games for row in arena.leaderboard("shared.db", tournament=tournament)] == [
            300
        ] * 2


def test_a_database_inside_an_agents_folder_is_refused(tmp_path):
    (tmp_path / "bots/agent.py").write_text(LUCKY)
    with pytest.raises(arena.InputError, match="inside the folder of bots"):
        run("bots/results.db", agents=["bots/", "random"])


def test_a_script_needs_no_main_guard(tmp_path):
    config = {"game": "tic_tac_toe", "agents": ["bots/*"], "games": 2}
    (tmp_path / "script.py").write_text(
        f"import arena\nprint(arena.run_tournament({config}).played)"
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "6\n"
