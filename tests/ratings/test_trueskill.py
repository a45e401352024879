from itertools import permutations

import numpy as np
import pytest
import trueskill as package
from hypothesis import given
from hypothesis import strategies as st

from arena.ratings import trueskill
from arena.ratings.results import Results
from benchmarks.simulation import duels


def tables(entrants, seats, ranks):
    unique = np.arange(len(seats))
    return Results(entrants, np.array(seats), np.array(ranks), -np.array(ranks), unique, unique)


def by_the_package(results, tau):
    environment = package.TrueSkill(tau=tau)
    ratings = [environment.create_rating()] * results.entrants
    for seats, ranks in zip(results.seats.tolist(), results.ranks.tolist(), strict=True):
        rated = environment.rate([(ratings[entrant],) for entrant in seats], ranks)
        for entrant, (rating,) in zip(seats, rated, strict=True):
            ratings[entrant] = rating
    return np.array([tuple(rating) for rating in ratings]).T


@given(
    st.lists(st.tuples(st.permutations(range(4)), st.sampled_from([0, 0.5, 1])), max_size=60),
    st.sampled_from([0.0, 0.3]),
)
def test_two_players_get_the_packages_values(games, tau):
    first, second = ([order[seat] for order, _ in games] for seat in (0, 1))
    results = duels(4, first, second, [score for _, score in games])
    assert np.allclose(trueskill.rate(results, tau), by_the_package(results, tau), 0, 1e-9)


@given(st.lists(st.tuples(st.permutations(range(5)), st.permutations(range(3))), min_size=1))
def test_three_players_without_ties_get_the_packages_values(games):
    results = tables(5, [order[:3] for order, _ in games], [ranks for _, ranks in games])
    assert np.allclose(trueskill.rate(results, 0.1), by_the_package(results, 0.1), 0, 1e-9)


def test_equals_that_tie_stay_equal():
    mu, sigma = trueskill.rate(tables(3, [[0, 1, 2]], [[0, 1, 1]]))
    assert mu[0] > mu[1] == mu[2]
    assert sigma[1] == sigma[2]


def test_the_seating_of_a_tie_makes_no_difference():
    outcomes = [
        trueskill.rate(tables(3, [[0, 1, 2], seats], [[0, 1, 2], [0, 0, 0]]))
        for seats in permutations(range(3))
    ]
    assert all(np.array_equal(outcome, outcomes[0]) for outcome in outcomes)


@pytest.mark.parametrize("ranks", [[1, 0], [0, 0]])
@pytest.mark.parametrize("update", [trueskill._rate_duels, trueskill._rate_tables])
def test_an_upset_too_extreme_for_the_package_closes_the_gap_in_performance(update, ranks):
    # It takes a very long history to drift this far apart, so the test starts from there.
    mu, variance = [1000.0, 0.0], [4.0, 4.0]
    with pytest.raises(FloatingPointError):
        package.rate([(package.Rating(mean, 2),) for mean in mu], ranks)
    update(tables(2, [[0, 1]], [ranks]), mu, variance, 0.0)
    share = 4 / (4 + 4 + 2 * package.BETA**2)
    assert mu == pytest.approx([1000 - 1000 * share, 1000 * share], abs=0.1)
    assert variance == pytest.approx([4 * (1 - share)] * 2, abs=1e-3)


def test_playing_alone_changes_nothing():
    mu, sigma = trueskill.rate(tables(1, [[0], [0]], [[0], [0]]))
    assert (mu[0], sigma[0]) == pytest.approx((25, 25 / 3))
