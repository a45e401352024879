import pytest

import arena
from arena.plugins.schedules.round_robin import RoundRobin
from benchmarks.simulation import lineup


def run(schedule, tmp_path):
    (tmp_path / "first.py").write_text("def act(turn):\n    return turn.legal_actions[0]\n")
    agents = [{"use": str(tmp_path / "first.py"), "name": name} for name in "abc"]
    keys = {"game": "tic_tac_toe", "agents": agents, "isolation": "inline", "games": 2}
    return arena.run_tournament({**keys, "schedule": schedule}, tmp_path / "arena.db", workers=1)


@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        (f"adaptive(budget={10**19})", "budget"),
        (f"swiss(rounds={10**19})", "rounds"),
        (f"knockout(tiebreaks={10**19})", "tiebreaks"),
    ],
)
def test_a_number_past_its_limit_is_refused_before_play(schedule, message, tmp_path):
    with pytest.raises(arena.InputError, match=message):
        run(schedule, tmp_path)
    assert not (tmp_path / "arena.db").exists()


@pytest.mark.parametrize(
    "schedule",
    [f"adaptive(budget={10**18})", "adaptive(tolerance=1.7e308)", f"round_robin(tables={10**30})"],
)
def test_the_largest_numbers_allowed_are_played(schedule, tmp_path):
    assert run(schedule, tmp_path).finished


def test_more_tables_than_can_be_held_are_refused():
    with pytest.raises(arena.InputError, match="up to 1,000,000 tables"):
        RoundRobin(tables=10**30).planned(lineup(2000, players=4))
