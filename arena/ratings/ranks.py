"""Which entrants share a rank, and which are surely better than which."""

from statistics import NormalDist

import numpy as np

from arena.core.arrays import BoolArray, Float64Array
from arena.ratings.duels import split_into_duels
from arena.ratings.ordering import difference_variance
from arena.ratings.results import IntArray, Results, sum_by

ALPHA = 0.05
"""The chance that an entrant's range of ranks misses its true rank."""

_ELO_NOISE = 1e-5
_RETURN_NOISE = 1e-12  # as a share of the largest mean return


def tiers_by_elo(results: Results, elo: Float64Array, group: IntArray) -> IntArray:
    """Each entrant's tier, [entrants]: lower is better, and equal tiers share a rank.

    Neighbours share one if they have the same Elo, or the same points from the same opponents.
    The fit can part those a little, by its prior and by who moved first.
    """
    order = np.lexsort((-elo, group))
    tied = -np.diff(elo[order]) <= _ELO_NOISE
    if not results.teams:  # With partners, equal points need not mean equal play.
        tied[~tied] = _same_records(results, order[:-1][~tied], order[1:][~tied])
    return _tiers(order, tied & (np.diff(group[order]) == 0))


def tiers_by_return(mean: Float64Array, group: IntArray) -> IntArray:
    """Each entrant's tier, [entrants], where equal mean returns share a rank."""
    order = np.lexsort((-mean, group))
    tied = -np.diff(mean[order]) <= _RETURN_NOISE * np.abs(mean).max()
    return _tiers(order, tied & (np.diff(group[order]) == 0))


def significant_leads(elo: Float64Array, covariance: Float64Array, group: IntArray) -> BoolArray:
    """Whether the row's entrant surely differs from the column's, [entrants, entrants].

    Each row is Holm's step-down test (1979) of one entrant against the rest of its group. So with
    a chance of 1 - `ALPHA` a row has no lead the wrong way round, and bounds the true rank.
    """
    rivals = (group[:, None] == group) & ~np.eye(len(elo), dtype=bool)
    error = np.sqrt(np.where(rivals, difference_variance(covariance), np.inf))
    evidence = np.where(rivals, np.abs(elo[:, None] - elo) / error, 0.0)
    normal = NormalDist()
    # Indexed by the number of comparisons that are still open.
    threshold = np.array([-normal.inv_cdf(ALPHA / 2 / max(n, 1)) for n in range(len(elo))])
    total = rivals.sum(axis=1)
    undecided = total
    while True:
        significant: BoolArray = evidence > threshold[undecided, None]
        previous, undecided = undecided, total - significant.sum(axis=1)
        if (undecided == previous).all():
            return significant


def _tiers(order: IntArray, tied: BoolArray) -> IntArray:
    """Tiers by entrant, given the order and whether each entrant in it ties with the next."""
    return np.append(0, np.cumsum(~tied))[np.argsort(order)]


def _same_records(results: Results, ones: IntArray, others: IntArray) -> BoolArray:
    """For each pair, whether both took as many points and met everyone else equally often."""
    duels, count = split_into_duels(results), results.entrants
    entrant, opponent = np.append(duels.first, duels.second), np.append(duels.second, duels.first)
    points = sum_by(entrant, np.append(duels.score, 1 - duels.score), count)
    games = np.bincount(entrant, minlength=count)
    opponents = np.split(np.sort(entrant * count + opponent) % count, np.cumsum(games))
    same: BoolArray = (points[ones] == points[others]) & (games[ones] == games[others])
    for pair in np.flatnonzero(same):
        one, other = ones[pair], others[pair]
        mine, theirs = opponents[one], opponents[other]
        same[pair] = np.array_equal(mine[mine != other], theirs[theirs != one])
    return same
