from collections import Counter

import pytest

from arena import InputError
from arena.plugins.schedules.gauntlet import Gauntlet
from benchmarks.simulation import lineup


def seatings(field):
    (fixtures,) = map(list, Gauntlet().rounds(field))
    assert len(set(fixtures)) == len(fixtures) == Gauntlet().planned(field)
    return Counter(fixture.seats for fixture in fixtures)


def test_the_first_agent_meets_the_rest_equally_often_from_each_seat():
    assert seatings(lineup(3, games=5)) == {(0, 1): 3, (1, 0): 3, (0, 2): 3, (2, 0): 3}


def test_everyone_else_meets_the_baselines_and_nobody_else():
    found = seatings(lineup(4, games=2, baselines=frozenset({1, 3})))
    assert set(found) == {(0, 1), (1, 0), (0, 3), (3, 0), (2, 1), (1, 2), (2, 3), (3, 2)}


@pytest.mark.parametrize("entrants", [3, 4, 6])
def test_at_a_table_of_three_seats_and_opponents_are_balanced(entrants):
    found = seatings(lineup(entrants, players=3, games=9))
    places = Counter(place for seats in found.elements() for place in enumerate(seats))
    assert all(0 in seats for seats in found)
    assert len({places[seat, rival] for seat in range(3) for rival in range(1, entrants)}) == 1


@pytest.mark.parametrize(
    ("field", "message"),
    [
        (lineup(2, baselines=frozenset({0, 1})), "every agent is a baseline"),
        (lineup(4, players=3, baselines=frozenset({0})), "needs 2 baselines"),
        (lineup(2, players=1), "two or more players"),
    ],
)
def test_a_gauntlet_that_cannot_be_seated_is_refused(field, message):
    with pytest.raises(InputError, match=message):
        Gauntlet().planned(field)
