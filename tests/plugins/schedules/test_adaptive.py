from collections import Counter

import numpy as np
import pytest

import arena
from arena.plugins.schedules.adaptive import Adaptive
from arena.ratings import elo
from benchmarks import simulation
from benchmarks.simulation import elo_referee, lineup, play_schedule


def play(schedule, strengths, seed=1):
    referee = elo_referee(np.random.default_rng(seed), np.array(strengths, dtype=float))
    rounds = play_schedule(schedule, lineup(len(strengths), seed=seed), referee)
    return simulation.as_duels(len(strengths), rounds)


def test_the_budget_goes_on_the_closest_pair_and_is_not_exceeded():
    adaptive = Adaptive(budget=1001, confidence=0.9999)
    results = play(adaptive, [0, 500, 500, 1000, 1500])
    ((pair, games),) = Counter(map(frozenset, results.seats.tolist())).most_common(1)
    assert pair == {1, 2}
    assert games > 600
    assert len(results.seats) == 1000
    assert "the budget is spent" in adaptive.conclusion()


def test_when_it_stops_as_sure_the_order_is_right():
    right = []
    for seed in range(30):
        adaptive = Adaptive(budget=100_000)
        results = play(adaptive, [0, 60, 120, 180], seed)
        assert "95% sure" in adaptive.conclusion()
        right.append((np.diff(elo.fit(results).elo) > 0).all())
    assert sum(right) >= 28


def test_a_tolerance_lets_it_finish_among_equals():
    assert len(play(Adaptive(budget=100_000, tolerance=100), [0] * 5).seats) < 2000


def test_it_orders_a_wide_field_better_than_a_round_robin_of_as_many_games():
    wrong = Counter()
    for seed in range(8):
        rng = np.random.default_rng(seed)
        truth = rng.normal(0, 400, 20)
        even = simulation.tournament(rng, truth, simulation.round_robin(20, 5))
        for name, results in (("even", even), ("adaptive", play(Adaptive(1900), truth, seed))):
            wrong[name] += simulation.misordered(truth, elo.fit(results).elo)
    assert wrong["adaptive"] < 0.8 * wrong["even"]


def test_tables_of_three_are_ordered_too():
    adaptive = Adaptive(budget=3000)
    rounds = play_schedule(adaptive, lineup(5, players=3), referee=lambda seats: seats)
    fixtures = [result.fixture for played in rounds for result in played]
    assert len(set(fixtures)) == len(fixtures) < 3000
    assert "sure" in adaptive.conclusion()


def test_it_gives_up_when_games_only_repeat(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.py").write_text("def act(turn):\n    return turn.legal_actions[0]\n")
    config = {"game": "tic_tac_toe", "agents": [tmp_path / "*.py"], "isolation": "inline"}
    summary = arena.run_tournament(config | {"schedule": "adaptive(budget=9999)"}, tmp_path / "db")
    assert summary.played < 50
    assert "only repeated" in summary.conclusion


@pytest.mark.parametrize(
    ("schedule", "field", "message"),
    [
        (Adaptive(budget=10), lineup(8), "Raise it to 16 or more"),
        (Adaptive(), lineup(3, scoring="score"), "goes by wins"),
        (Adaptive(), lineup(501), "up to 500 agents"),
    ],
)
def test_what_it_cannot_order_is_refused(schedule, field, message):
    with pytest.raises(arena.InputError, match=message):
        schedule.planned(field)
