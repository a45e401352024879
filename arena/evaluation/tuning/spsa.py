"""Simultaneous perturbation stochastic approximation (Spall, 1992), on the results of games.

Each step moves every option up or down at random, plays that setting against its mirror image,
and goes towards the winner. Positions run from 0 to 1 across each range. The gains depend on the
pairs played so far and not on how many are planned, so a longer run begins with the shorter one.
"""

from collections.abc import Sequence
from math import sqrt
from random import Random
from statistics import fmean
from typing import NamedTuple

from arena.evaluation.tuning.ranges import Range

PERTURBATION = 0.2
LEARNING_RATE = 0.01
"""How far a position moves for a pair that is won by the margins' root mean square."""
DECAY_PAIRS = 500
PERTURBATION_DECAY, LEARNING_RATE_DECAY = 0.101, 0.602
"""Spall's (1998) exponents."""
EDGE_SHARE = 1 / 3
"""Near an end of its range a perturbation shrinks to stay even, down to this share of its size."""


class Trial(NamedTuple):
    """Two settings on either side of the current one."""

    signs: tuple[int, ...]
    plus: tuple[float, ...]
    minus: tuple[float, ...]


class Spsa:
    def __init__(self, ranges: Sequence[Range]) -> None:
        self._ranges = ranges
        self._path = [[one.position(one.start) for one in ranges]]
        self._pairs, self._squares = 0, 0.0

    @property
    def has_moved(self) -> bool:
        return self._squares > 0

    @property
    def best(self) -> tuple[float, ...]:
        """The mean of the later half of the path, which is less noisy than its end (Polyak)."""
        if not self.has_moved:
            return tuple(one.start for one in self._ranges)
        later = zip(*self._path[len(self._path) // 2 :], strict=True)
        return tuple(one.value(fmean(own)) for one, own in zip(self._ranges, later, strict=True))

    def ask(self, rng: Random) -> Trial:
        size, rows = self._decayed(PERTURBATION, PERTURBATION_DECAY), []
        for one, at in zip(self._ranges, self._path[-1], strict=True):
            # Whole numbers are rounded at random, and the two sides stay at least 1 apart.
            reach = max(min(size, at, 1 - at), size * EDGE_SHARE, one.unit / 2)
            sign, carry = rng.choice((-1, 1)), rng.random()
            rows.append((sign, *(one.value(at + way * reach, carry) for way in (sign, -sign))))
        return Trial(*zip(*rows, strict=True))

    def tell(self, trial: Trial, margins: Sequence[float]) -> None:
        """Take a step, given the lead of `trial.plus` in each pair, in any unit."""
        rate = self._decayed(LEARNING_RATE, LEARNING_RATE_DECAY)
        longest = self._decayed(PERTURBATION, PERTURBATION_DECAY)
        self._pairs += len(margins)
        self._squares += sum(margin**2 for margin in margins)
        step = rate * sum(margins) / sqrt(self._squares / self._pairs) if self._squares else 0.0
        step = min(max(step, -longest), longest)  # Nothing is known beyond the settings tried.
        moved = zip(self._path[-1], trial.signs, strict=True)
        self._path.append([min(max(at + sign * step, 0.0), 1.0) for at, sign in moved])

    def _decayed(self, first: float, exponent: float) -> float:
        return float(first / (1 + self._pairs / DECAY_PAIRS) ** exponent)
