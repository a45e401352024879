"""Matches of any size as results between two entrants."""

from dataclasses import dataclass

import numpy as np

from arena.core.arrays import Float64Array
from arena.ratings.results import IntArray, Results, renumber, repeat_weights


@dataclass(frozen=True)
class Duels:
    """Every two opponents of every match, [duels] each.

    Attributes:
        match: The row of the results.
        sample: The match's sample, numbered from 0.
        first: The entrant in the earlier seat.
        second: The entrant in the later seat.
        score: The first entrant's score: 1, 0.5 or 0.
        margin: Half of the first entrant's team's return less the second's: between two sides
            of a zero-sum game, the first one's return.
        weight: The share of its sample, such that an entrant's duels in a sample add up to 1.
        repeat_weight: 1 divided by the number of samples that hold this very game.
    """

    match: IntArray
    sample: IntArray
    first: IntArray
    second: IntArray
    score: Float64Array
    margin: Float64Array
    weight: Float64Array
    repeat_weight: Float64Array


def split_into_duels(results: Results) -> Duels:
    """The duels of all the matches. Nobody duels with itself, or with a partner."""
    earlier, later = np.triu_indices(results.players, 1)
    opposed = results.seats[:, earlier] != results.seats[:, later]
    if results.teams:
        opposed &= results.counted[:, earlier] & results.counted[:, later]
        opposed &= results.side[earlier] != results.side[later]
    match, column = np.nonzero(opposed)
    first, second = (match, earlier[column]), (match, later[column])
    sample = renumber(results.samples)
    ahead = results.ranks[first] < results.ranks[second]
    behind = results.ranks[first] > results.ranks[second]
    return Duels(
        match=match,
        sample=sample[match],
        first=results.seats[first].astype(np.int64),
        second=results.seats[second].astype(np.int64),
        score=0.5 + 0.5 * ahead - 0.5 * behind,
        margin=(results.team_returns[first] - results.team_returns[second]) / 2,
        weight=1 / (np.bincount(sample)[sample[match]] * (results.players - 1)),
        repeat_weight=repeat_weights(sample, results.games)[match],
    )
