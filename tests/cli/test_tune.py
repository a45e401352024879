import json
import shutil
from pathlib import Path

import pytest

from arena.core.specs import parse_spec
from benchmarks.tuning import FOLDER
from tests.clusters import start_cluster

BID = """
def act(turn, number=100, options=None):
    number = options["Number"] if options else number
    return number
"""
PICKY = """
import arena

class Picky(arena.Agent):
    def __init__(self, depth=1):
        if depth > 5:
            raise ValueError("depth is at most 5")
"""


@pytest.fixture
def tune(cli, tmp_path):
    shutil.copy(FOLDER / "high_number.py", tmp_path)
    (tmp_path / "bid.py").write_text(BID)
    (tmp_path / "picky.py").write_text(PICKY)

    def run(spec, *flags, status=0):
        usual = "--game", "high_number.py", "--isolation", "inline", "--workers", 1
        return cli("tune", spec, *usual, *flags, status=status)

    return run


def listed(cli, *command):
    return json.loads(cli(*command, "--format", "json").stdout)


def test_it_prints_a_better_spec_alone_and_tests_it_with_four_entrants_in_all(tune, cli):
    done = tune("bid.py(options={Number=0..999})", "--games", 320)
    assert parse_spec(done.stdout.strip()).options["options"]["Number"] > 900
    assert "from bid.py(options={Number=500})" in done.stderr
    assert "Accepted: bid (tuned) gains more than 0 Elo on bid (start)." in done.stderr
    assert "Number ended near an end of its range" in done.stderr
    names = {row["agent"] for row in listed(cli, "leaderboard", "--all-versions")}
    assert names == {"bid (plus)", "bid (minus)", "bid (tuned)", "bid (start)"}


def test_a_longer_run_plays_only_the_rest_and_ends_as_if_never_stopped(tune, cli, any_db):
    spec, flags = "bid.py(number=0..999)", ("--test-games", 0, "--pairs", 4, "--seed", 1)
    tune(spec, *flags, "--games", 20, "--db", any_db)
    before = listed(cli, "matches", "list", "--db", any_db)
    resumed = tune(spec, *flags, "--games", 48, "--db", any_db)
    after = listed(cli, "matches", "list", "--db", any_db)
    assert (len(before), len(after)) == (20, 48)
    whole = tune(spec, *flags, "--games", 48, "--workers", 2, "--isolation", "process")
    assert resumed.stdout == whole.stdout
    moves = {match["id"]: match["moves"] for match in listed(cli, "matches", "list")}
    assert moves == {match["id"]: match["moves"] for match in after}


def test_results_of_other_settings_are_never_reused(tune, cli):
    flags = "--games", 4, "--test-games", 0, "--seed", 1
    tune("bid.py(number=0..999)", *flags)
    tune("bid.py(number=0..999)", *flags, "--start", "number=700")
    assert len(listed(cli, "matches", "list")) == 8


def test_the_test_plays_openings_that_the_tuning_did_not(tune, cli, tmp_path):
    lines = [f"{first} {second}" for first in "1234" for second in "1234"]
    (tmp_path / "book.txt").write_text("\n".join(lines))
    (tmp_path / "lean.py").write_text(
        "def act(turn, lean):\n"
        "    return min(turn.legal_actions, key=lambda a: abs(a - lean) + turn.rng.random())\n"
    )
    flags = "--game", "connect_four", "--openings", "book.txt", "--seed", 1, "--format", "json"
    found = json.loads(
        tune("lean.py(lean=0.0..4)", *flags, "--games", 20, "--test-games", 12, "--pairs", 1).stdout
    )
    assert (found["games"], found["test"]["games"]) == (20, 12)
    openings = {name: set() for name in ("lean (plus)", "lean (tuned)")}
    for match in listed(cli, "matches", "list"):
        openings[max(match["agents"])].add(" ".join(match["moves"][:2]))
    tuned, tested = openings.values()
    assert (len(tuned), len(tested), tuned | tested) == (10, 6, set(lines))


def test_one_role_is_tuned_against_a_common_opponent(tune, tmp_path):
    (tmp_path / "bids.py").write_text(
        (Path(__file__).parents[1] / "evaluation/bids.py").read_text()
    )
    flags = "--game", "bids.py", "--role", "defence", "--against", "random", "--games", 320
    done = tune("bid.py(number=0..9)", *flags, "--test-games", 0, "--seed", 1)
    assert parse_spec(done.stdout.strip()).options["number"] >= 7


def test_options_that_change_nothing_leave_the_start(tune, tmp_path):
    (tmp_path / "deaf.py").write_text("def act(turn, c=1.5):\n    return 0\n")
    done = tune("deaf.py(c=0..2)", "--games", 8)
    assert done.stdout == "deaf.py(c=1.5)\n"
    assert "nothing was learned" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bid.py(numbr=1..5)"], 'Did you mean "number"'),
        (["picky.py(depth=1..6)"], "depth is at most 5"),
        (["bid.py(number=1..5)", "--start", "3"], "Write NAME=VALUE"),
    ],
)
def test_bad_input_exits_2_and_leaves_no_database(tune, tmp_path, arguments, message):
    assert message in tune(*arguments, status=2).stderr
    assert not (tmp_path / "arena.db").exists()


@pytest.mark.service
def test_a_cluster_finds_what_this_machine_does(tune):
    flags = "bid.py(number=0..999)", "--games", 24, "--pairs", 4, "--test-games", 4, "--seed", 1
    with start_cluster(1) as cluster:
        remote = tune(*flags, "--scheduler", cluster.address, "--db", "remote.db")
    assert remote.stdout == tune(*flags).stdout != "bid.py(number=100)\n"
