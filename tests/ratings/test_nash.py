import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from arena.ratings.nash import nash_average

ROCK_PAPER_SCISSORS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / 2
PAYOFFS = arrays(float, (6, 6), elements=st.integers(-4, 4), fill=st.nothing()).map(
    lambda table: (table - table.T) / 16
)


def with_copies(payoff, entrants):
    return payoff[np.ix_(entrants, entrants)]


def test_copies_of_rock_share_its_weight_and_do_not_lift_paper():
    weights, averages = nash_average(with_copies(ROCK_PAPER_SCISSORS, [0, 0, 0, 1, 2]))
    assert weights == pytest.approx([1 / 9, 1 / 9, 1 / 9, 1 / 3, 1 / 3], abs=1e-5)
    assert averages == pytest.approx(np.zeros(5))


def test_an_entrant_that_beats_everyone_is_the_whole_mixture():
    weights, averages = nash_average(np.array([[0, 0.001, 0.4], [-0.001, 0, 0.5], [-0.4, -0.5, 0]]))
    assert weights == pytest.approx([1, 0, 0])
    assert averages == pytest.approx([0, -0.001, -0.4])


def test_entrants_that_always_draw_weigh_the_same():
    assert nash_average(np.zeros((4, 4)))[0] == pytest.approx([0.25] * 4)


@given(PAYOFFS)
def test_nobody_beats_the_mixture(payoff):
    weights, averages = nash_average(payoff)
    assert weights.sum() == pytest.approx(1)
    assert weights.min() >= 0
    assert averages == pytest.approx(payoff @ weights, abs=1e-6)
    assert averages.max() < 1e-6


@given(st.integers(0, 1000), st.integers(0, 6))
def test_copying_an_entrant_changes_no_average(seed, copied):
    table = np.random.default_rng(seed).random((7, 7))
    payoff = table - table.T
    _, averages = nash_average(with_copies(payoff, [*range(7), copied, copied]))
    assert averages[:7] == pytest.approx(nash_average(payoff)[1], abs=1e-6)
