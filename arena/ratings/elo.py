"""Elo ratings fitted to all results at once, with intervals that count samples and not games.

The model is Bradley-Terry on the expected score, so a 75% score is 191 Elo however many games were
drawn. The prior is about one virtual draw an entrant, spread over its pairings by their leverage
(one step of Firth's bias reduction, 1993). The intervals are cluster-robust (Liang and Zeger, 1986)
with a sample as the cluster, and lean on the largest variance a score can have where samples are
too few to show their own.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arena.core.arrays import Float64Array
from arena.ratings.bradley_terry import ADVANTAGE_PRECISION, ELO_PER_LOG_ODDS, Pairings, maximise
from arena.ratings.duels import Duels, split_into_duels
from arena.ratings.results import Z_95, IntArray, Results, sum_by

# The full covariance is a dense matrix. Past this many entrants, an interval takes the opponents'
# ratings as known.
COVARIANCE_LIMIT = 2000

_PILOT_DRAWS = 0.1  # an entrant, for the first fit, which only has to be finite


@dataclass(frozen=True)
class EloFit:
    """Ratings, [entrants] each, and NaN for an entrant that has met nobody.

    Attributes:
        elo: The rating. Each group's mean is 0.
        low: The lower end of the 95% interval for the distance from the group's mean.
        high: The upper end.
        group: The connected component, 0 for the largest. Ratings compare only within one.
        covariance: Of the ratings, [entrants, entrants]; None past `COVARIANCE_LIMIT`.
        advantage: What moving first is worth, in Elo; None where the results cannot tell.
        draw_rate: The chance of a draw between equals; None if nobody has met anybody.
    """

    elo: Float64Array
    low: Float64Array
    high: Float64Array
    group: IntArray
    covariance: Float64Array | None = None
    advantage: float | None = None
    draw_rate: float | None = None


@dataclass(frozen=True)
class _Model:
    """The fitted parameters, with what they were fitted to."""

    duels: Duels
    edge: IntArray  # each duel's pairing
    pairings: Pairings
    samples: Float64Array  # by pairing, as is `virtual`
    virtual: Float64Array  # the prior's draws
    parameters: Float64Array

    @cached_property
    def expected(self) -> Float64Array:
        return self.pairings.expected(self.parameters)

    @cached_property
    def bound(self) -> Float64Array:
        """The largest variance that a score from 0 to 1 can have at the expected mean."""
        return self.expected * (1 - self.expected)

    @cached_property
    def information(self) -> Float64Array:
        return (self.samples + self.virtual) * self.bound

    @cached_property
    def covariance(self) -> Float64Array | None:
        """Of the parameters, if every sample varies as much as it can."""
        small = self.pairings.entrants <= COVARIANCE_LIMIT
        return self.pairings.covariance(self.information) if small else None


def fit(results: Results) -> EloFit:
    """Rate the entrants. The order of the matches makes no difference."""
    if (results.seats == results.seats[:, :1]).all():  # nobody has met anybody
        elo, low, high = np.full((3, results.entrants), np.nan)
        # In a game for one, everybody has faced the same task, so their returns do compare.
        group: IntArray = np.zeros(len(elo), int) if results.players == 1 else np.arange(len(elo))
        return EloFit(elo, low, high, group)
    model = _fit_model(results)
    group, duels = model.pairings.group, model.duels
    met = np.bincount(group)[group] > 1
    elo = np.where(met, ELO_PER_LOG_ODDS * model.parameters[:-1], np.nan)
    variance, covariance = _robust_errors(results, model)
    margin = Z_95 * np.sqrt(np.where(met, variance, np.nan))
    # Draws are taken to thin out with the lead as the variance of a decisive game does.
    evenness = duels.weight @ (4 * model.bound[model.edge])
    draw_rate = min(float(duels.weight @ (duels.score == 0.5) / evenness), 1.0)
    return EloFit(elo, elo - margin, elo + margin, group, covariance, _advantage(model), draw_rate)


def fit_with_covariance(results: Results) -> tuple[Float64Array, Float64Array]:
    """The same ratings, and their covariance if every sample varies as much as a score can.

    Someone must have met someone. Entrants that met nobody are at 0, and know no error.
    """
    model = _fit_model(results)
    covariance = model.pairings.covariance(model.information)[:-1, :-1]
    return ELO_PER_LOG_ODDS * model.parameters[:-1], ELO_PER_LOG_ODDS**2 * covariance


def elo_of_score(score: float) -> float:
    """The rating difference at which this score, strictly between 0 and 1, is expected."""
    return ELO_PER_LOG_ODDS * math.log(score / (1 - score))


def score_of_elo(elo: float) -> float:
    """The score that is expected at this rating difference."""
    return 0.5 + 0.5 * math.tanh(elo / ELO_PER_LOG_ODDS / 2)


def _fit_model(results: Results) -> _Model:
    duels = split_into_duels(results)
    edges, edge = np.unique(duels.first * results.entrants + duels.second, return_inverse=True)
    first, second = np.divmod(edges, results.entrants)
    # A list that always names the winner first would otherwise put every win down to the seat.
    seated = results.players == 2 and bool(duels.score.min() == 0 and duels.score.max() == 1)
    pairings = Pairings(results.entrants, first, second, seated)
    # Repeats of a game count towards a pairing's score, but add nothing to its weight.
    samples = sum_by(edge, duels.weight * duels.repeat_weight)
    points = samples * sum_by(edge, duels.weight * duels.score) / sum_by(edge, duels.weight)

    def with_prior(virtual: Float64Array, start: Float64Array) -> _Model:
        parameters = maximise(pairings, samples + virtual, points + virtual / 2, start)
        return _Model(duels, edge, pairings, samples, virtual, parameters)

    share = 1 / pairings.diagonal(np.ones_like(samples))
    pilot = with_prior(_PILOT_DRAWS * (share[first] + share[second]) / 2, np.zeros_like(share))
    leverage = pilot.information * _lead_variance(pilot)
    return with_prior(np.clip(leverage, pilot.virtual, 1.0), pilot.parameters)


def _advantage(model: _Model) -> float | None:
    """The first move's worth in Elo, or None if the results add nothing to its prior."""
    covariance = model.covariance
    # Where nobody changes seats, the ratings alone can explain any advantage.
    only_prior = covariance is not None and math.isclose(
        covariance[-1, -1] * ADVANTAGE_PRECISION, 1, rel_tol=1e-6
    )
    if only_prior or not model.pairings.seated:
        return None
    return ELO_PER_LOG_ODDS * float(model.parameters[-1])


def _robust_errors(results: Results, model: _Model) -> tuple[Float64Array, Float64Array | None]:
    """The ratings' variances and covariance in Elo, from how far the samples really strayed."""
    pairings, duels, edge, covariance = model.pairings, model.duels, model.edge, model.covariance
    lead_variance = _lead_variance(model)
    # The leverage that one even game would have: near 1 with few samples, or with few upsets.
    # That share of a pairing's variance is assumed to be the largest possible, and the rest is
    # observed, allowing for the part of each residual that the fit has absorbed.
    leverage = np.minimum(lead_variance / 4, 1.0)
    assumed = (model.samples * leverage + model.virtual) * model.bound
    observed = (1 - leverage) / np.maximum(1 - model.bound * lead_variance, 1e-9)
    residual = duels.weight * (duels.score - model.expected[edge])
    residual *= np.sqrt(duels.repeat_weight * observed[edge])
    indices, gradients = _sample_gradients(results, duels, residual, pairings.seated)
    if covariance is None:
        noise = pairings.diagonal(assumed) + sum_by(indices.ravel(), gradients.ravel() ** 2)
        return (ELO_PER_LOG_ODDS**2 * noise / pairings.diagonal(model.information) ** 2)[:-1], None
    noise = pairings.curvature(assumed) + _outer_products(indices, gradients, len(covariance))
    robust = ELO_PER_LOG_ODDS**2 * (covariance @ noise @ covariance)[:-1, :-1]
    return robust.diagonal(), robust


def _lead_variance(model: _Model) -> Float64Array:
    """How uncertain the lead in each pairing is, if every sample varies as much as it can."""
    first, second, covariance = model.pairings.first, model.pairings.second, model.covariance
    if covariance is None:
        own = 1 / model.pairings.diagonal(model.information)
        return own[first] + own[second]
    variance: Float64Array = covariance[first, first] + covariance[second, second]
    variance -= 2 * covariance[first, second]
    if model.pairings.seated:
        variance += covariance[-1, -1] + 2 * (covariance[first, -1] - covariance[second, -1])
    return variance


def _sample_gradients(
    results: Results, duels: Duels, residual: Float64Array, seated: bool
) -> tuple[IntArray, Float64Array]:
    """Each sample's gradient, as the indices of its non-zero parameters and their values.

    Both are [samples, players + 1]: the table's entrants, then the advantage.
    """
    indices = np.full((duels.sample.max() + 1, results.players + 1), results.entrants)
    indices[duels.sample, :-1] = np.sort(results.seats, axis=1)[duels.match]
    sums = np.zeros(indices.size)
    for entrant, sign in ((duels.first, 1), (duels.second, -1)):
        column = (indices[duels.sample] == entrant[:, None]).argmax(axis=1)
        sums += sign * sum_by(duels.sample * indices.shape[1] + column, residual, indices.size)
    gradients = sums.reshape(indices.shape)
    if seated:
        gradients[:, -1] = sum_by(duels.sample, residual)
    return indices, gradients


def _outer_products(indices: IntArray, gradients: Float64Array, size: int) -> Float64Array:
    """The sum over samples of each gradient times itself, [size, size]."""
    total = np.zeros(size**2)
    for index, gradient in zip(indices.T, gradients.T, strict=True):
        cells = index[:, None] * size + indices
        total += sum_by(cells.ravel(), (gradient[:, None] * gradients).ravel(), size**2)
    return total.reshape(size, size)
