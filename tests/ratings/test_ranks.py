import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.plugins.schedules.adaptive import Adaptive
from arena.plugins.schedules.swiss import Swiss
from arena.ratings import elo
from arena.ratings.ranks import significant_leads, tiers_by_elo
from benchmarks import ranks
from benchmarks.simulation import chain, duels, tournament

GAMES = st.lists(
    st.tuples(st.integers(0, 4), st.integers(0, 4), st.sampled_from([0, 0.5, 1])), min_size=1
)


@pytest.fixture(scope="module")
def leaderboard():
    with ranks.leaderboards() as leaderboard:
        yield leaderboard


def test_a_lead_must_be_larger_among_more_close_rivals():
    def first_row(*ratings):
        count = len(ratings)
        return significant_leads(np.array(ratings), np.eye(count) / 2, np.zeros(count, int))[0]

    # A lead of 2.1 errors has p = 0.036: below 0.05, but not below 0.05 / 2.
    assert first_row(0, 2.1).tolist() == [False, True]
    assert first_row(0, 2.1, 0.1).tolist() == [False, False, False]
    assert first_row(0, 2.1, -9).tolist() == [False, True, True]


@given(GAMES)
def test_a_copy_of_an_entrants_games_shares_its_tier_and_a_better_tier_has_more_elo(games):
    games = [game for game in [(0, 1, 1), *games] if game[0] != game[1]]
    games += [(one or 5, other or 5, score) for one, other, score in games if 0 in (one, other)]
    results = duels(6, *zip(*games, strict=True))
    fit = elo.fit(results)
    tiers = tiers_by_elo(results, fit.elo, fit.group)
    assert tiers[0] == tiers[5]
    above = (tiers[:, None] < tiers) & (fit.group[:, None] == fit.group)
    assert (fit.elo[:, None] > fit.elo)[above].all()


@pytest.mark.parametrize("schedule", [None, Adaptive(budget=1500), Swiss()])
def test_no_pair_is_ranked_against_intervals_that_do_not_overlap(leaderboard, schedule):
    rng, truth = np.random.default_rng(1), 150.0 * np.arange(30)
    played = ranks.play(rng, truth, schedule) if schedule else tournament(rng, truth, chain(30, 40))
    rows = leaderboard(played)
    assert ranks.contradicted(rows, [row.rank for row in rows]) == 0
    assert ranks.contradicted(rows, [-row.rank for row in rows]) > 50


def test_ranges_hold_the_true_rank_without_taking_in_the_whole_field(leaderboard):
    field = ranks.FIELDS["round robin of 8, 20 games a pairing"]
    held, widths = ranks.ranges(leaderboard, np.random.default_rng(2), field, runs=25)
    assert held.mean() >= 0.95
    assert widths.mean() < 4
