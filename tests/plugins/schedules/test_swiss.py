from collections import Counter
from itertools import combinations, pairwise
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena import InputError
from arena.plugins.schedules.swiss import BYE, Swiss, pair_round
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


def fewest_rematches(waiting, met, may_rest):
    """By trying every pairing."""
    if len(waiting) % 2:
        return min(fewest_rematches([e for e in waiting if e != r], met, ()) for r in may_rest)
    if not waiting:
        return 0
    one, *rest = waiting
    return min(
        bool(met[one, other]) + fewest_rematches([e for e in rest if e != other], met, ())
        for other in rest
    )


@given(st.integers(2, 10), st.floats(0.3, 0.9), st.integers(0, 10**6))
def test_no_pairing_has_fewer_rematches(entrants, density, seed):
    rng = Random(seed)
    order = rng.sample(range(entrants), entrants)
    byes = Counter(rng.sample(order, rng.randrange(entrants)))
    played = [pair for pair in combinations(order, 2) if rng.random() < density]
    met = Counter(played + [pair[::-1] for pair in played])
    paired, greedy = (pair_round(order, met, byes, exact) for exact in (True, False))
    assert sorted(e for pair in paired for e in pair) == [BYE] * (entrants % 2) + sorted(order)
    assert not any(byes[one] for one, other in paired if other == BYE)
    fewest = fewest_rematches(order, met, [e for e in order if not byes[e]])
    assert sum(met[pair] for pair in paired) == fewest
    assert paired == greedy or sum(met[pair] for pair in greedy) > fewest


def test_a_rematch_among_two_thousand_is_undone_by_a_long_chain_of_exchanges():
    # Only neighbours have yet to meet, and the greedy pairs leave the two ends of the chain over.
    chain = [1998, *range(1998), 1999]
    unmet = {frozenset(pair) for pair in pairwise(chain)}

    class Met(Counter):
        def __missing__(self, pair):
            return int(frozenset(pair) not in unmet)

    paired = pair_round(list(range(2000)), Met(), Counter(), exact=True)
    assert len(paired) == 1000 and set(map(frozenset, paired)) <= unmet


@pytest.mark.parametrize(("legacy", "rematches"), [(True, [(4, (4, 5))]), (False, [])])
def test_the_first_releases_rematches_stand_only_in_its_own_tournaments(legacy, rematches):
    field = lineup(7, games=2, seed=116, legacy=legacy)
    rounds = play_schedule(Swiss(), field, referee=lambda seats: seats)
    fixtures = [(number, r.fixture) for number, played in enumerate(rounds) for r in played[::2]]
    assert [(number, f.seats) for number, f in fixtures if f.repetition] == rematches


def test_a_rematch_is_new_games():
    rounds = play_schedule(Swiss(rounds=3), lineup(2, games=4), referee=lambda seats: seats)
    assert len({result.fixture for played in rounds for result in played}) == 12


def test_a_game_for_three_is_refused():
    with pytest.raises(InputError, match="swiss needs a game for two players"):
        Swiss().planned(lineup(6, players=3))
