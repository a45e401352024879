"""Match results as arrays: what every rating method reads."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.core.arrays import BoolArray, Float64Array

IntArray = NDArray[np.integer[Any]]

Z_95 = 1.959964  # standard errors each side of a 95% interval


@dataclass(frozen=True)
class Results:
    """One row a match, in the order to be rated.

    Attributes:
        entrants: How many entrants there are. Some may have no match.
        seats: [matches, players], the index of the entrant in each seat.
        ranks: [matches, players], 0 for the best, and equal for a tie.
        returns: [matches, players].
        samples: [matches], equal for matches that share an opening or a deal. The matches of one
            sample seat the same entrants, in any order.
        games: [matches], equal for move-for-move repeats of one game by one seating.
    """

    entrants: int
    seats: IntArray
    ranks: IntArray
    returns: Float64Array
    samples: IntArray
    games: IntArray

    @property
    def players(self) -> int:
        """How many seats a match has."""
        return int(self.seats.shape[1])

    def only(self, keep: BoolArray) -> "Results":
        """The matches for which `keep` is true."""
        seated = self.seats[keep], self.ranks[keep], self.returns[keep]
        return Results(self.entrants, *seated, self.samples[keep], self.games[keep])


def renumber(labels: IntArray) -> IntArray:
    """The same grouping, numbered from 0 with no gaps."""
    return np.unique(labels, return_inverse=True)[1]


def sum_by(index: IntArray, values: Float64Array, size: int = 0) -> Float64Array:
    """The sum of the values at each index, for at least `size` indices."""
    return np.bincount(index, values, size).astype(np.float64, copy=False)
