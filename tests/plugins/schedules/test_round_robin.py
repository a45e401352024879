from collections import Counter
from itertools import permutations

from hypothesis import given
from hypothesis import strategies as st

from arena.core.match import Entrant
from arena.plugins.schedules.round_robin import RoundRobin
from arena.tournament.schedule import Lineup


def fixtures(entrants, players, games, **options):
    lineup = Lineup(tuple(Entrant(str(i), "") for i in range(entrants)), players, games, seed=1)
    schedule = RoundRobin(**options)
    found = list(next(schedule.rounds(lineup)))
    assert len(set(found)) == len(found) == schedule.planned(lineup)
    return found


@given(st.integers(2, 70), st.integers(1, 5))
def test_every_pair_meets_equally_often_from_each_seat(entrants, games):
    seatings = Counter(fixture.seats for fixture in fixtures(entrants, 2, games))
    assert seatings == dict.fromkeys(permutations(range(entrants), 2), (games + 1) // 2)


@given(st.integers(4, 25), st.integers(3, 4), st.integers(1, 40))
def test_sampled_tables_seat_everyone_about_equally_and_in_every_seat_alike(
    entrants, players, tables
):
    found = fixtures(entrants, players, 1, tables=tables)
    by_seat = [Counter(fixture.seats[seat] for fixture in found) for seat in range(players)]
    assert by_seat == [by_seat[0]] * players
    assert len(by_seat[0]) == entrants
    assert max(by_seat[0].values()) - min(by_seat[0].values()) <= 2


def test_the_order_round_a_table_varies_between_repetitions():
    assert len({fixture.seats for fixture in fixtures(3, 3, 30)}) == 6
