from collections import Counter
from itertools import combinations, permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.plugins.schedules.gauntlet import Gauntlet
from arena.plugins.schedules.round_robin import RoundRobin
from arena.tournament.seating import Seating
from benchmarks.simulation import lineup


def in_roles(seats, entrants, **terms):
    """`seats` has a letter for each seat's role, and `entrants` the letters that each may play."""
    seating = Seating(needs=tuple(map(frozenset, seats)), roles=tuple(map(frozenset, entrants)))
    return lineup(len(entrants), len(seats), seating=seating, **terms)


def played(field, repetitions):
    everyone = range(len(field.entrants))
    return [fixture for n in range(repetitions) for fixture in field.rotations(everyone, n)]


SEATS = st.text("xyz", min_size=2, max_size=5)
ENTRANTS = st.lists(st.sets(st.sampled_from("xyz"), min_size=1), min_size=5, max_size=7)


def allows(seats, entrants, order):
    return all(role in entrants[entrant] for role, entrant in zip(seats, order, strict=True))


@given(SEATS, ENTRANTS)
def test_a_round_robin_plays_just_the_tables_that_some_order_can_seat(seats, entrants):
    field = in_roles(seats, entrants, games=12)
    orders = permutations(range(len(entrants)), len(seats))
    possible = {frozenset(order) for order in orders if allows(seats, entrants, order)}
    (fixtures,) = map(list, RoundRobin().rounds(field))
    assert all(allows(seats, entrants, fixture.seats) for fixture in fixtures)
    assert len(set(fixtures)) == len(fixtures) == RoundRobin().planned(field)
    each = field.repetitions * len(seats)
    assert Counter(frozenset(f.seats) for f in fixtures) == dict.fromkeys(possible, each)


def test_roles_that_keep_nobody_out_change_no_fixture():
    assert played(in_roles("xxy", ["xy"] * 3), 5) == played(lineup(3, 3), 5)


def test_a_pair_with_one_seating_gets_a_new_deal_for_each_game():
    assert played(in_roles("xy", ["y", "x"]), 2) == [((1, 0), deal) for deal in range(4)]


def test_those_who_share_a_role_take_its_seats_in_turn():
    fixtures = played(in_roles("xxxy", "xxxy"), 3)
    places = Counter(place for fixture in fixtures for place in enumerate(fixture.seats[:3]))
    assert places == {(seat, entrant): 4 for seat in range(3) for entrant in range(3)}


def test_those_who_play_any_role_take_the_scarce_one_in_turn():
    fixtures = played(in_roles("xxxy", ["x", "xy", "xy", "xy"]), 9)
    assert Counter(fixture.seats[3] for fixture in fixtures) == {1: 12, 2: 12, 3: 12}


def test_partners_in_different_roles_vary_evenly():
    fixtures = played(in_roles("xyxy", "xxyy"), 1)
    assert sorted(f.seats[:2] for f in fixtures) == [(0, 2), (0, 3), (1, 2), (1, 3)]


def test_drawn_tables_seat_everyone_evenly_within_a_role():
    field = in_roles("xxy", "x" * 4 + "y" * 300, games=3)
    (fixtures,) = map(list, RoundRobin(tables=10).rounds(field))
    games = Counter(entrant for fixture in fixtures for entrant in fixture.seats)
    assert len(fixtures) == RoundRobin(tables=10).planned(field)
    assert len(games) == 304
    assert [games[e] for e in range(4)] == pytest.approx([2 * len(fixtures) / 4] * 4, rel=0.02)


def test_a_gauntlet_fills_each_challengers_table_from_the_baselines_that_fit():
    field = in_roles("xxy", "xyxxy", games=3, baselines=frozenset({2, 3, 4}))
    (fixtures,) = map(list, Gauntlet().rounds(field))
    assert len(fixtures) == Gauntlet().planned(field)
    assert {tuple(sorted(f.seats)) for f in fixtures} == {(0, 2, 4), (0, 3, 4), (1, 2, 3)}


@pytest.mark.parametrize(
    ("teams", "repetitions", "slack"),
    [
        (((0, 2), (1, 3)), 3, 0),
        (((0, 1), (2, 3)), 3, 0),
        (((0, 1, 2), (3,)), 1, 0),
        (((0, 1), (2, 3, 4)), 2, 0),
        (((0, 3), (1, 4), (2, 5)), 5, 0),
        (((0, 1, 2), (3, 4, 5)), 20, 0.1),
        (((0, 2, 4, 6, 8), (1, 3, 5, 7, 9)), 60, 0.2),
    ],
)
def test_in_mixed_teams_every_two_are_partners_equally_often(teams, repetitions, slack):
    count = sum(map(len, teams))
    fixtures = played(lineup(count, count, seating=Seating(partners=teams)), repetitions)
    partners = Counter(
        pair
        for fixture in fixtures
        for team in teams
        for pair in combinations(sorted(fixture.seats[seat] for seat in team), 2)
    )
    assert len(partners) == count * (count - 1) // 2
    assert max(partners.values()) <= (1 + slack) * min(partners.values())
    assert set(Counter(p for f in fixtures for p in enumerate(f.seats)).values()) == {repetitions}
