"""How each entrant has done against each other one, and how far that is from luck."""

from dataclasses import dataclass

import numpy as np

from arena.core.arrays import Float64Array
from arena.ratings.duels import split_into_duels
from arena.ratings.results import IntArray, Results, sum_by


@dataclass(frozen=True)
class HeadToHead:
    """The row's entrant against the column's, [entrants, entrants] each.

    Attributes:
        wins: How many matches it finished ahead in. The losses are the transpose.
        draws: How many it finished level in.
        payoff: Its mean score less a half, or its mean margin of return; NaN if they never met.
        evidence: The payoff in standard errors, were the two equal; 0 if they never met.
    """

    wins: IntArray
    draws: IntArray
    payoff: Float64Array
    evidence: Float64Array

    def among(self, count: int) -> "HeadToHead":
        """The table of the first `count` entrants."""
        corner = np.s_[:count, :count]
        return HeadToHead(
            self.wins[corner], self.draws[corner], self.payoff[corner], self.evidence[corner]
        )


def head_to_head(results: Results, by_returns: bool = False) -> HeadToHead:
    """Tabulate the matches, by who won or by how much.

    The evidence counts samples, and is discounted for repeats of one game.
    """
    count = results.entrants
    duels = split_into_duels(results)
    cell = duels.first * count + duels.second

    def table(cells: IntArray, values: Float64Array) -> Float64Array:
        return sum_by(cells, values, count**2).reshape(count, count)

    def both_ways(cells: IntArray, values: Float64Array) -> Float64Array:
        one_way = table(cells, values)
        return one_way + one_way.T

    gain = duels.margin if by_returns else duels.score - 0.5
    total = table(cell, gain) - table(cell, gain).T
    matches = both_ways(cell, np.ones_like(gain))

    in_order = duels.first < duels.second
    pair = np.where(in_order, cell, duels.second * count + duels.first)
    samples, sample = np.unique(duels.sample * count**2 + pair, return_inverse=True)
    # Between equals, each sample's gain is as likely to have had the other sign.
    variance = both_ways(samples % count**2, sum_by(sample, np.where(in_order, gain, -gain)) ** 2)
    distinct = both_ways(cell, duels.repeat_weight)
    with np.errstate(invalid="ignore"):
        payoff = total / matches
        evidence = np.nan_to_num(total * np.sqrt(distinct / matches) / np.sqrt(variance))
    wins = table(cell, 1.0 * (duels.score == 1)) + table(cell, 1.0 * (duels.score == 0)).T
    draws = matches - wins - wins.T
    return HeadToHead(wins.astype(np.int64), draws.astype(np.int64), payoff, evidence)
