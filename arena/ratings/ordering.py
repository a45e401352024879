"""How sure an order is, and which games would do most to settle it."""

from itertools import combinations

import numpy as np

from arena.core.arrays import Float64Array
from arena.ratings.bradley_terry import ELO_PER_LOG_ODDS

# In standard errors, about how far the games that are still to come can move a lead.
_DOUBTFUL = 0.55


def least_sure_step(elo: Float64Array, covariance: Float64Array, tolerance: float) -> float:
    """The least lead of an entrant over the next, plus `tolerance` Elo, in standard errors."""
    order = np.argsort(-elo, kind="stable")
    above, below = order[:-1], order[1:]
    error = np.sqrt(difference_variance(covariance)[above, below])
    return float(((elo[above] - elo[below] + tolerance) / error).min())


def most_telling_tables(
    elo: Float64Array, covariance: Float64Array, players: int, count: int
) -> list[tuple[int, ...]]:
    """Tables that each in turn most reduce the expected number of pairs in the wrong order.

    All entrants must be in one group. Each choice counts on the samples that the ones before it
    will bring, so that one batch spreads over all of the doubtful places.
    """
    lead = (elo[:, None] - elo) / ELO_PER_LOG_ODDS
    covariance = covariance / ELO_PER_LOG_ODDS**2
    variance = difference_variance(covariance) + np.eye(len(elo))
    information = game_information(lead, variance)
    # What a smaller variance is worth to each pair: most where the lead may yet change sign.
    worth = np.exp(-(lead**2) / (2 * _DOUBTFUL**2 * variance)) / variance
    stakes = covariance @ (np.diag(worth.sum(axis=1)) - worth) @ covariance

    tables = []
    for _ in range(count):
        yields = information / (1 + information * difference_variance(covariance))
        table = _best_table(yields * difference_variance(stakes), players)
        tables.append(tuple(sorted(table)))
        for one, other in combinations(table, 2):
            # Sherman and Morrison's update of both matrices for one more sample of this pair.
            moved, staked = covariance[one] - covariance[other], stakes[one] - stakes[other]
            weight = 1 / ((players - 1) / information[one, other] + moved[one] - moved[other])
            staked -= weight * (staked[one] - staked[other]) * moved / 2
            covariance -= weight * np.outer(moved, moved)
            stakes -= weight * (np.outer(moved, staked) + np.outer(staked, moved))
    return tables


def game_information(lead: Float64Array, variance: Float64Array) -> Float64Array:
    """The Fisher information in one game about a lead that has this variance, in log odds."""
    # It falls with the lead, and an uncertain lead may be larger than it looks.
    blur = np.sqrt(1 + np.pi * variance / 8)
    information: Float64Array = (1 - np.tanh(lead / blur / 2) ** 2) / (4 * blur)
    return information


def difference_variance(covariance: Float64Array) -> Float64Array:
    """The variance of the row's rating less the column's, [entrants, entrants]."""
    own = covariance.diagonal()
    return own[:, None] + own - 2 * covariance


def _best_table(gain: Float64Array, players: int) -> list[int]:
    """The best pair, then whoever adds most to those seated. `gain` is overwritten."""
    np.fill_diagonal(gain, -np.inf)
    table = list(divmod(int(gain.argmax()), len(gain)))
    while len(table) < players:
        table.append(int(gain[table].sum(axis=0).argmax()))
    return table
