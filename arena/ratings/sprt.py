"""The generalised sequential probability ratio test (GSPRT), as Fishtest and fastchess use it.

Each hypothesis fixes only the mean score, or the mean over the standard deviation. The rest of the
distribution is whatever makes the observations likeliest, so no model of draws is needed.

Counts are [losses, draws, wins] of single games, or the five totals of a pair of games from lost
twice to won twice, which are called pentanomial.
"""

import math
from dataclasses import dataclass
from enum import StrEnum
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from arena.core.arrays import Float64Array
from arena.core.errors import InputError
from arena.ratings.elo import elo_of_score, score_of_elo
from arena.ratings.results import Z_95

_EMPTY_CELL = 1e-3  # keeps an outcome that has not yet happened possible
_NORMALIZED_ELO_PER_DEVIATION = 800 / math.log(10)
_BISECTIONS = 44
_FIXED_POINT_STEPS = 10
_LARGEST_LOGISTIC_ELO = 1000
_LARGEST_NORMALIZED_ELO = 200


class Verdict(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Sprt:
    """A test of "the gain is `elo1`" against "the gain is `elo0`".

    `alpha` is the chance of accepting a gain of `elo0`, and `beta` that of rejecting one of `elo1`.
    With `normalized`, gains are in normalized Elo, which divides by the spread of the scores.
    """

    elo0: float
    elo1: float
    alpha: float = 0.05
    beta: float = 0.05
    normalized: bool = False

    def __post_init__(self) -> None:
        limit = _LARGEST_NORMALIZED_ELO if self.normalized else _LARGEST_LOGISTIC_ELO
        for name, elo in (("elo0", self.elo0), ("elo1", self.elo1)):
            if not abs(elo) <= limit:
                raise InputError(f"{name} should be from -{limit} to {limit}, not {elo:g}")
        if self.elo0 >= self.elo1:
            raise InputError(f"elo1 ({self.elo1:g}) should be greater than elo0 ({self.elo0:g})")
        for name, chance in (("alpha", self.alpha), ("beta", self.beta)):
            if not 0 < chance < 0.5:
                raise InputError(f"{name} should be above 0 and below 0.5, not {chance:g}")

    @property
    def bounds(self) -> tuple[float, float]:
        """The log-likelihood ratios at which the test rejects and accepts (Wald, 1945)."""
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def verdict(self, llr: float) -> Verdict:
        lower, upper = self.bounds
        if lower < llr < upper:
            return Verdict.UNDECIDED
        return Verdict.ACCEPTED if llr >= upper else Verdict.REJECTED

    def llr(self, counts: ArrayLike) -> Float64Array:
        """The log-likelihood ratio, [...], of counts [..., outcomes]."""
        cells = np.maximum(np.asarray(counts, dtype=np.float64), _EMPTY_CELL)
        games, scores = _games_a_sample(cells.shape[-1]), np.linspace(0, 1, cells.shape[-1])
        observed = cells / cells.sum(axis=-1, keepdims=True)
        elos = np.reshape([self.elo0, self.elo1], (2,) + (1,) * cells.ndim)
        if self.normalized:
            deviations = elos * math.sqrt(games) / _NORMALIZED_ELO_PER_DEVIATION
            null, alternative = _likeliest_at_deviations(observed, scores, deviations)
        else:
            null, alternative = _likeliest(observed, scores - np.vectorize(score_of_elo)(elos))
        llr: Float64Array = (cells * np.log(alternative / null)).sum(axis=-1)
        return llr

    def llr_of_margins(self, pairs: int, total: float, squares: float) -> float:
        """The ratio for pairs that are won by a margin, from the sum of those and of their squares.

        Margins have no scale of their own, so the gains are read as normalized Elo. This is the
        normal likelihood ratio, with the margins' root mean square as their deviation.
        """
        null = self.elo0 * math.sqrt(2) / _NORMALIZED_ELO_PER_DEVIATION
        alternative = self.elo1 * math.sqrt(2) / _NORMALIZED_ELO_PER_DEVIATION
        deviations = total / math.sqrt(squares / pairs) if squares else 0.0
        return (alternative - null) * (deviations - pairs * (null + alternative) / 2)


@dataclass(frozen=True)
class Estimate:
    """What counts say about the gain in Elo. An end of the 95% interval may be infinite."""

    elo: float
    low: float
    high: float
    normalized_elo: float
    superiority: float
    """The likelihood of superiority: the chance that the gain is above 0, under a flat prior."""


def estimate(counts: ArrayLike) -> Estimate:
    """The gain that trinomial or pentanomial counts show. There must be at least one."""
    cells = np.asarray(counts, dtype=np.float64)
    samples, scores = float(cells.sum()), np.linspace(0, 1, len(cells))
    mean = float(cells @ scores) / samples
    # Samples that all agree show no spread, yet one in every few of them might have differed.
    variance = max(float(cells @ (scores - mean) ** 2) / samples, min(1 / samples, 0.25))
    error = math.sqrt(variance / samples)
    if mean in (0, 1):
        mean = (mean * samples + 0.125) / (samples + 0.25)
    low, high = mean - Z_95 * error, mean + Z_95 * error
    deviations = (mean - 0.5) / math.sqrt(variance * _games_a_sample(len(cells)))
    return Estimate(
        elo=elo_of_score(mean),
        low=elo_of_score(low) if low > 0 else -math.inf,
        high=elo_of_score(high) if high < 1 else math.inf,
        normalized_elo=deviations * _NORMALIZED_ELO_PER_DEVIATION,
        superiority=NormalDist().cdf((mean - 0.5) / error),
    )


def _games_a_sample(outcomes: int) -> int:
    return outcomes // 2


def _likeliest(observed: Float64Array, excess: Float64Array) -> Float64Array:
    """The distribution under which `observed` is likeliest, of those whose mean `excess` is 0.

    It is observed / (1 + tilt * excess), for the one tilt that keeps every chance positive and
    gives that mean. The mean falls as the tilt rises, so bisection finds it.
    """
    low, high = -1 / excess.max(axis=-1, keepdims=True), -1 / excess.min(axis=-1, keepdims=True)
    weighted = observed * excess
    for _ in range(_BISECTIONS):
        tilt = (low + high) / 2
        too_low = (weighted / (1 + tilt * excess)).sum(axis=-1, keepdims=True) > 0
        low, high = np.where(too_low, tilt, low), np.where(too_low, high, tilt)
    likeliest: Float64Array = observed / (1 + tilt * excess)
    return likeliest


def _likeliest_at_deviations(
    observed: Float64Array, scores: Float64Array, deviations: Float64Array
) -> Float64Array:
    """Likewise, of those whose mean lies so many standard deviations above a half.

    That condition is not linear, so each step solves its tangent at the step before.
    """
    chances = np.full_like(observed, 1 / len(scores))
    for _ in range(_FIXED_POINT_STEPS):
        chances /= chances.sum(axis=-1, keepdims=True)
        squares = (scores - (chances * scores).sum(axis=-1, keepdims=True)) ** 2
        spread = np.sqrt((chances * squares).sum(axis=-1, keepdims=True))
        chances = _likeliest(observed, scores - 0.5 - deviations * (spread + squares / spread) / 2)
    return chances
