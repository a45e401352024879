from dataclasses import replace

import numpy as np
import pytest
import trueskill as package
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.ratings import elo, strengths, team_elo, trueskill
from arena.ratings.adjusted_returns import adjusted_returns
from arena.ratings.results import Results
from benchmarks import simulation, teams
from benchmarks.teams import PARTNERS


@pytest.mark.parametrize("case", teams.CASES)
def test_intervals_cover_the_truth_about_95_times_in_100(case):
    assert 0.92 <= teams.coverage(teams.CASES[case], runs=100) <= 0.98


def test_mixed_teams_are_on_the_scale_of_two_players():
    rng, truth = np.random.default_rng(1), np.array([150.0, 0, -150])
    duels = simulation.tournament(rng, truth, simulation.round_robin(3, 200), advantage=30)
    doubled = {name: np.tile(getattr(duels, name), 2) for name in ("seats", "ranks", "returns")}
    fit, expected = team_elo.fit(replace(duels, **doubled, teams=PARTNERS)), elo.fit(duels)
    assert fit.elo == pytest.approx(expected.elo, abs=1)
    assert fit.high == pytest.approx(expected.high, abs=2)


def test_a_weak_agent_gets_no_credit_for_a_strong_partner():
    rng, truth = np.random.default_rng(1), np.array([500.0, -200, 0, -100, -200])
    varied, _ = simulation.mixed_tables(rng, 5, 300)
    seats = np.concatenate([varied, np.tile([0, 3, 1, 4], (1000, 1))])
    fit = strengths.rate(simulation.team_results(rng, truth, seats, PARTNERS)).fit
    assert fit.elo == pytest.approx(truth, abs=90)
    assert fit.elo[1] < fit.elo[2]


def test_partners_who_never_part_have_wide_intervals_however_much_they_play():
    rng, truth = np.random.default_rng(1), np.array([300.0, 0, -100, -200])
    seats = np.tile([[0, 1, 2, 3], [1, 0, 3, 2]], (1000, 1))
    fit = strengths.rate(simulation.team_results(rng, truth, seats, PARTNERS)).fit
    assert fit.elo == pytest.approx([100, -100, 100, -100], abs=15)
    assert ((fit.low < truth) & (truth < fit.high)).all()


def test_a_forfeit_moves_only_the_adjusted_returns_of_those_at_its_table():
    # Predators 0, 1 and 2 meet prey 3 and 4 unevenly. Each return is a sum of the two's effects.
    seats = np.repeat([[0, 3], [0, 4], [1, 3], [2, 4], [2, 3]], 20, axis=0)
    gained = np.array([3.0, 2, 1, 0, 0])[seats[:, 0]] - (seats[:, 1] == 4)
    returns, each = np.column_stack([gained, -gained]), np.arange(len(seats))
    roles = {"roles": ("predator", "prey"), "entrant_roles": np.array([0, 0, 0, 1, 1])}
    results = Results(5, seats, np.zeros_like(seats), returns, each, each, **roles)
    forfeited = (each >= 60) & (each < 64)
    clean = np.array(adjusted_returns(results.only(~forfeited), results.role))
    returns[forfeited] = -1e6, 0
    found = np.array(adjusted_returns(results, results.role, forfeited))
    assert found[:, [0, 1, 3]] == pytest.approx(clean[:, [0, 1, 3]])
    assert found[0, 0] - found[0, 1] == pytest.approx(1)
    assert found[1, 2] < found[0, 2] == pytest.approx(-1e6 * 4 / 40, abs=1)


def test_repeats_of_a_game_add_no_evidence():
    rng = np.random.default_rng(1)
    seats, samples = simulation.mixed_tables(rng, 5, 20)
    once = simulation.team_results(rng, np.zeros(5), seats, PARTNERS, samples=samples)
    often = once.only(np.tile(np.arange(len(seats)), 10))
    assert team_elo.fit(often).high == pytest.approx(team_elo.fit(once).high)


@settings(max_examples=20)
@given(
    seed=st.integers(0, 1000),
    sides=st.sampled_from([PARTNERS, ((0, 1, 2), (3, 4, 5)), ((0, 1), (2, 3), (4, 5))]),
)
def test_trueskill_of_equal_teams_is_the_packages(seed, sides):
    rng, players = np.random.default_rng(seed), sum(map(len, sides))
    seats = rng.permuted(np.tile(np.arange(7), (8, 1)), axis=1)[:, :players]
    ranks, ratings = np.zeros_like(seats), [package.Rating()] * 7
    for table, placed in zip(seats, ranks, strict=True):
        places = rng.integers(0, 2, 2) if len(sides) == 2 else rng.permutation(3)
        before = [{table[seat]: ratings[table[seat]] for seat in side} for side in sides]
        after = package.TrueSkill(tau=0).rate(before, list(places))
        for side, place, team in zip(sides, places, after, strict=True):
            placed[list(side)] = place
            for entrant, rating in team.items():
                ratings[entrant] = rating
    mu, sigma = trueskill.rate(Results(7, seats, ranks, -1.0 * ranks, *[np.arange(8)] * 2, sides))
    assert mu == pytest.approx([rating.mu for rating in ratings], abs=1e-3)
    assert sigma == pytest.approx([rating.sigma for rating in ratings], abs=1e-3)


@settings(max_examples=40)
@given(
    seed=st.integers(0, 1000),
    matches=st.integers(0, 6),
    sides=st.sampled_from([PARTNERS, ((0,), (1, 2, 3)), ((0, 1), (2,), (3,)), ((0, 1, 2, 3),)]),
)
def test_any_seating_gives_finite_ratings_or_none(seed, matches, sides):
    rng = np.random.default_rng(seed)
    seats = rng.integers(0, 4, (matches, 4))
    results = Results(4, seats, seats, 1.0 * seats, *[np.arange(matches)] * 2, sides)
    ranks = rng.integers(0, 2, (matches, len(sides)))[:, results.side]
    rated = strengths.rate(replace(results, ranks=ranks))
    assert np.isfinite([rated.mu, rated.sigma]).all()
    known = ~np.isnan(rated.fit.elo)
    assert (rated.fit.low[known] < rated.fit.high[known]).all()
