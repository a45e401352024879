from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from arena.ratings.returns import mean_returns
from benchmarks.simulation import duels


def hands(chips, samples=None):
    """Entrant 0 wins these chips from entrant 1; entrant 2 never plays."""
    count, chips = len(chips), np.array(chips, dtype=float)
    results = duels(3, [0] * count, [1] * count, chips > 0, samples)
    return replace(results, returns=np.column_stack([chips, -chips]))


@pytest.mark.parametrize("count", [2, 3, 5, 6, 40])
def test_independent_hands_get_students_interval(count):
    chips = np.arange(count) ** 2 - (count - 1) ** 2 / 2
    mean, low, high = mean_returns(hands(chips))
    assert mean[:2] == pytest.approx([chips.mean(), -chips.mean()])
    interval = stats.ttest_1samp(chips, 0).confidence_interval()
    assert high[0] - low[0] == pytest.approx(interval.high - interval.low, rel=1e-3)


def test_the_luck_of_a_deal_played_from_both_seats_cancels():
    luck = np.random.default_rng(1).normal(0, 5, 200)
    chips = np.column_stack([1 + luck, 1 - luck]).ravel()
    _, low, high = mean_returns(hands(chips, samples=np.arange(400) // 2))
    assert 0.95 < low[0] < 1 < high[0] < 1.05


def test_one_sample_has_a_mean_but_no_interval_and_no_sample_has_neither():
    mean, low, high = mean_returns(hands([2, 1], samples=[7, 7]))
    assert mean[0] == 1.5
    assert np.isnan([mean[2], *low, *high]).all()


@given(st.lists(st.integers(-5, 5), min_size=2, max_size=9), st.integers(1, 50), st.booleans())
def test_repeats_of_a_game_move_the_mean_but_leave_the_width(chips, repeats, same_sample):
    games = np.array([*range(len(chips)), *[0] * repeats])
    played = np.array(chips)[games]
    _, low, high = mean_returns(hands(chips))
    often = replace(hands(played, samples=games if same_sample else None), games=games)
    mean, low_after, high_after = mean_returns(often)
    assert mean[0] == pytest.approx(played.mean())
    assert high_after[0] - low_after[0] == pytest.approx(high[0] - low[0])


def test_one_seat_rotation_gives_no_interval_however_often_it_is_repeated():
    results = hands([3, 1] * 50, samples=np.arange(1, 101) % 100 // 2)
    mean, low, _ = mean_returns(replace(results, games=np.arange(100) % 2))
    assert mean[0] == 2
    assert np.isnan(low[0])
