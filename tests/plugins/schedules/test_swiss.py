from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena import InputError
from arena.plugins.schedules.swiss import Swiss
from benchmarks.simulation import elo_referee, lineup, play_schedule


def pairs(played):
    return {frozenset(result.fixture.seats) for result in played}


def test_winners_meet_winners_until_the_strongest_stands_alone():
    swiss = Swiss(rounds=3)
    first, second, _ = play_schedule(swiss, lineup(8, games=2), referee=lambda seats: seats)
    winners = {max(pair) for pair in pairs(first)}
    assert sum(pair <= winners for pair in pairs(second)) == 2
    assert swiss.conclusion() == "Most points, 3 of 3: 007."


@given(st.integers(4, 21), st.integers(0, 1000))
def test_nobody_meets_or_rests_twice_in_half_as_many_rounds_as_entrants(entrants, seed):
    swiss, field = Swiss(rounds=entrants // 2), lineup(entrants, games=2, seed=seed)
    referee = elo_referee(np.random.default_rng(seed), np.zeros(entrants))
    rounds = play_schedule(swiss, field, referee)
    meetings = Counter(pair for played in rounds for pair in pairs(played))
    resting = Counter(e for r in rounds for e in set(range(entrants)).difference(*pairs(r)))
    assert set(meetings.values()) == {1}
    assert list(resting.values()) == [1] * (entrants % 2 * len(rounds))
    assert sum(map(len, rounds)) == swiss.planned(field)


def test_a_rematch_is_new_games():
    rounds = play_schedule(Swiss(rounds=3), lineup(2, games=4), referee=lambda seats: seats)
    assert len({result.fixture for played in rounds for result in played}) == 12


def test_a_game_for_three_is_refused():
    with pytest.raises(InputError, match="swiss needs a game for two players"):
        Swiss().planned(lineup(6, players=3))
