"""Matches of any size as results between two entrants."""

from dataclasses import dataclass

import numpy as np

from arena.core.arrays import Float64Array
from arena.ratings.results import IntArray, Results, renumber


@dataclass(frozen=True)
class Duels:
    """Every two entrants of every match, [duels] each.

    Attributes:
        match: The row of the results.
        sample: The match's sample, numbered from 0.
        first: The entrant in the earlier seat.
        second: The entrant in the later seat.
        score: The first entrant's score: 1, 0.5 or 0.
        margin: Half of the first entrant's return less the second's: between two players of a
            zero-sum game, the first one's return.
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
    """The duels of all the matches. Nobody duels with itself."""
    earlier, later = np.triu_indices(results.players, 1)
    match, column = np.nonzero(results.seats[:, earlier] != results.seats[:, later])
    first, second = (match, earlier[column]), (match, later[column])
    sample, game = renumber(results.samples), renumber(results.games)
    one_a_sample = np.unique(game * len(game) + sample, return_index=True)[1]
    ahead = results.ranks[first] < results.ranks[second]
    behind = results.ranks[first] > results.ranks[second]
    return Duels(
        match=match,
        sample=sample[match],
        first=results.seats[first].astype(np.int64),
        second=results.seats[second].astype(np.int64),
        score=0.5 + 0.5 * ahead - 0.5 * behind,
        margin=(results.returns[first] - results.returns[second]) / 2,
        weight=1 / (np.bincount(sample)[sample[match]] * (results.players - 1)),
        repeat_weight=1 / np.bincount(game[one_a_sample])[game[match]],
    )
