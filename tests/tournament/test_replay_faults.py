import json
from pathlib import Path

import pytest
from sqlalchemy import text

import arena
from arena.core.errors import MachineError
from arena.store.db.copy import copy_database
from arena.store.db.database import Database
from arena.store.log import void
from arena.store.log.read import Selection
from arena.store.log.scopes import find_scopes
from tests.tournament.test_runner import outcome, stored

SHAKY = """
import os
def act(turn):
    if os.environ.get("TROUBLE") == "crash":
        print("no luck")
        raise OSError("the disk is away")
    return -1 if os.environ.get("TROUBLE") else turn.rng.choice(turn.legal_actions)
"""


@pytest.fixture(autouse=True)
def _with_a_shaky_agent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shaky.py").write_text(SHAKY)


def run(db="arena.db", trouble="", replay=(), **keys):
    others = [{"use": "random", "name": name} for name in keys.pop("others", "ab")]
    defaults = {"game": "tic_tac_toe", "games": 4, "seed": 1, "isolation": "inline"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TROUBLE", trouble)
        keys = defaults | {"agents": ["shaky.py", *others]} | keys
        return arena.run_tournament(keys, db, workers=1, replay_faults=replay)


def voided(db="arena.db"):
    with Database(db) as database, database.reading() as connection:
        selection = Selection(find_scopes(connection))
        return [record.match for record in void.stream_void(connection, selection)]


def stored_standings(db):
    with Database(db) as database, database.reading() as connection:
        query = "SELECT tournament, agent, wins, draws, losses, faults FROM standings"
        return set(map(tuple, connection.execute(text(query))))


def test_replayed_forfeits_count_nowhere_and_are_kept_whole(any_db):
    for name in "xy":
        run(any_db, "crash", name=name)
        run("clean.db", name=name)
    forfeits = {match.id: match for match in stored(any_db) if match.at_fault}
    summary = run(any_db, replay=["crash", "timeout"], name="x")
    assert (summary.played, summary.replayed, summary.reused) == (8, 8, 4)
    assert outcome(any_db) == outcome("clean.db")
    assert stored_standings(any_db) == stored_standings("clean.db")
    copy_database(any_db, "copy.db")
    assert {match.id: match for match in voided("copy.db")} == forfeits
    assert run(any_db, replay="crash", name="y").played == 0


def test_a_void_record_keeps_simultaneous_steps():
    keys = {"game": "goofspiel(cards=4)", "openings": {"random_plies": 1}, "others": "a"}
    run(trouble="crash", **keys)
    before = stored()
    run(replay="crash", **keys)
    assert {match.id: match for match in voided()} == {match.id: match for match in before}


def test_only_the_named_kinds_are_replayed_and_each_once_a_run():
    assert run(trouble="illegal", replay="illegal").replayed == 0
    assert run(replay="crash").played == 0
    assert [run(trouble="illegal", replay="illegal").played for _ in range(2)] == [8, 8]
    assert (len(stored()), len(voided())) == (12, 16)


def test_another_tournaments_forfeits_are_left_alone():
    run(trouble="crash", name="long")
    run(name="short", games=2)
    assert run(replay="crash", name="short", games=2).replayed == 4
    assert sum(bool(match.at_fault) for match in stored()) == 4


@pytest.mark.parametrize("schedule", ["swiss", "knockout"])
def test_a_schedule_that_follows_results_ends_as_if_nobody_had_forfeited(schedule):
    keys = {"schedule": schedule, "others": "abcde"}
    run(trouble="crash", **keys)
    summary, clean = run(replay="crash", **keys), run("clean.db", **keys)
    assert summary.conclusion == clean.conclusion
    assert outcome("clean.db")[0].items() <= outcome("arena.db")[0].items()
    assert [match for match in stored() if match.at_fault] == []


def test_a_failure_while_replacing_loses_nothing(monkeypatch):
    def fail(*arguments):
        raise MachineError("the disk is full")

    run(trouble="crash")
    before = stored()
    monkeypatch.setattr(void, "insert_matches", fail)
    with pytest.raises(MachineError):
        run(replay="crash")
    assert (stored(), voided()) == (before, [])


def test_a_transaction_that_is_repeated_voids_a_match_once():
    run(trouble="crash")
    run("clean.db")
    played_at = {match.id: match.played_at for match in stored() if match.at_fault}
    new = [match for match in stored("clean.db") if match.id in played_at]
    with Database("arena.db") as database, database.writing() as connection:
        (scope,) = find_scopes(connection)
        twice = [void.replace_matches(connection, scope, new, played_at) for _ in range(2)]
    assert (twice, len(voided())) == ([new, []], 8)


def test_the_command_replays_and_shows_the_void_records(cli):
    def printed(*command):
        return json.loads(cli(*command, "--format", "json").stdout)

    command = "tournament run --game tic_tac_toe --agent shaky.py --agent random --games 2 --seed 1"
    command = [*command.split(), "--workers", 1, "--isolation", "inline", "--replay-faults"]
    assert 'Did you mean "crash"?' in cli(*command, "timeout,crahs", status=2).stderr
    assert not Path("arena.db").exists()
    run(trouble="crash", agents=["shaky.py", "random"], games=2)
    assert printed(*command, "crash", "--dry-run")["to_play"] == 2
    assert "Replaced 2 forfeits" in cli(*command, "crash, timeout").stderr
    assert printed("matches", "list", "--faults") == []
    assert printed("matches", "list", "--void", "--faults", "--agent", "random") == []
    old = printed("matches", "list", "--void", "--tournament", "tic_tac_toe", "--agent", "shaky")
    assert [match["termination"] for match in old] == ["crash"] * 2
    assert "--void" in cli("matches", "show", old[0]["id"]).stderr
    assert "the disk is away" in cli("matches", "show", old[0]["id"], "--void").stdout
    (record,) = printed("matches", "show", old[0]["id"], "--void")
    assert record["limits"] == {"move_seconds": 10, "startup_seconds": 60}
