from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pytest

import arena
from arena.contest.matchmaking import QuotaMatchmaker
from arena.store.db.database import Database
from arena.store.ratings.recompute import refresh
from arena.tournament.seating import Seating
from tests.contests import SimulatedLadder


@pytest.fixture
def ladder(any_db):
    with Database(any_db, create=True) as database:
        yield SimulatedLadder(database, precision=45)


def spread(count, step):
    return {f"a{number}": number * step for number in range(count)}


def standings(db, **options):
    return {
        (row.agent, row.version): row for row in arena.leaderboard(db, tournament="cup", **options)
    }


def test_it_idles_soon_when_the_order_is_plain(ladder):
    ladder.enter(weak=0, middling=500, strong=1000)
    ladder.play_until_idle()
    assert list(np.argsort(ladder.field.elo)) == [0, 1, 2]
    assert ladder.field.games.min() >= 20
    assert ladder.field.games.max() < 150


def test_equals_play_until_their_intervals_are_narrow_and_an_outlier_is_spared(ladder):
    ladder.enter(**spread(4, 0), outlier=-900)
    ladder.play_until_idle()
    assert ladder.field.games[:4].min() > 3 * ladder.field.games[4]


def test_a_new_version_gets_the_most_games_and_from_its_equals(ladder):
    ladder.enter(**spread(20, 60))
    ladder.play_until_idle()
    ladder.enter(a0=600)
    tables = []
    while ladder.field.provisional[0]:
        tables += ladder.round()
    own = [sum(table) for table in tables if 0 in table]
    games = Counter(entrant for table in tables for entrant in table)
    assert games.pop(0) > 2 * max(games.values())
    assert 185 <= 2 * len(own) <= 300  # Even games reach 50 Elo each way after 185.
    assert np.median(np.abs(np.array(own) * 60 - 600)) <= 120


def test_newcomers_share_the_games_evenly(ladder):
    ladder.enter(**spread(12, 20))
    games = Counter(entrant for _ in range(4) for table in ladder.round() for entrant in table)
    assert max(games.values()) <= 2 * min(games[number] for number in range(12))


def test_a_lucky_start_does_not_lead(ladder, any_db):
    ladder.enter(**spread(6, 100))
    ladder.play_until_idle()
    ladder.enter(a0=10_000)
    ladder.store(ladder.rotation((0, 4)))
    rows = standings(any_db)
    assert rows["a0", "2"].elo == max(row.elo for row in rows.values())
    assert rows["a0", "2"].rank > 2
    assert ("a0", "1") not in rows


def test_a_pair_that_only_repeats_its_games_is_left_alone(ladder):
    ladder.enter(one=0, other=0)
    draw = ladder.rotation((0, 1))
    same = [
        replace(m, id=f"{2 * n + seat:032x}", deal=None, play=replace(m.play, moves=["1"]))
        for n in range(4)
        for seat, m in enumerate(draw)
    ]
    ladder.store(same[:2])
    wide = ladder.field.margin
    for first in (2, 4, 6):
        ladder.store(same[first : first + 2])
    assert ladder.field.margin == pytest.approx(wide)
    assert ladder.round() == []


def test_a_match_that_is_stored_twice_counts_once(ladder):
    ladder.enter(one=0, other=0)
    for matches in [ladder.rotation((0, 1))] * 2:
        ladder.store(matches)
    assert list(ladder.field.games) == [2, 2]


def test_the_ratings_agree_with_a_fit_to_the_whole_log(ladder, any_db):
    rng = Random(1)
    ladder.enter(**spread(10, 60))
    for _ in range(8):
        ladder.play_until_idle()
        ladder.enter(**{f"a{rng.randrange(10)}": rng.uniform(0, 600)})
    ladder.play_until_idle()
    kept, current = standings(any_db, all_versions=True), standings(any_db)
    refresh(ladder.database, [ladder.scope], rebuild=True)
    whole = standings(any_db, all_versions=True)
    assert len(kept) == 18
    assert current.keys() == standings(any_db).keys() == set(ladder.entrants)
    for key, row in kept.items():
        assert (row.wins, row.losses) == (whole[key].wins, whole[key].losses)
        assert row.mean_return == pytest.approx(whole[key].mean_return)
        assert row.sigma == pytest.approx(whole[key].sigma, abs=0.1)
    assert np.ptp([row.elo - whole[key].elo for key, row in current.items()]) < 25


def test_a_quota_is_spread_evenly_over_the_field_and_then_ends():
    matchmaker = QuotaMatchmaker([40, 40, 40, 0], {}, 10, 2, Seating(), Random(0))
    tables = Counter(iter(matchmaker.next_table, None))
    assert tables == {(3, 0): 5, (3, 1): 5, (3, 2): 5}
