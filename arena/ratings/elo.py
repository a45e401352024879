"""Elo ratings fitted to all results at once, with intervals that count samples and not games.

The model is Bradley-Terry on the expected score, so a 75% score is 191 Elo however many games were
drawn. The prior is about one virtual draw an entrant, spread over its pairings by their leverage
(one step of Firth's bias reduction, 1993). The intervals are cluster-robust (Liang and Zeger, 1986)
with a sample as the cluster, and lean on the largest variance a score can have where samples are
too few to show their own.
"""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from arena.ratings.bradley_terry import ELO_PER_LOG_ODDS, Pairings, maximise
from arena.ratings.results import Floats, Integers, Results, renumber, sum_by

# The full covariance is a dense matrix. Past this many entrants, an interval takes the opponents'
# ratings as known.
COVARIANCE_LIMIT = 2000

_Z_95 = 1.959964
_PILOT_DRAWS = 0.1  # an entrant, for the first fit, which only has to be finite
_CAUTION = 3  # how many samples' worth of the largest variance is mixed into the observed one


@dataclass(frozen=True)
class EloFit:
    """Ratings, [entrants] each, and NaN for an entrant that has met nobody.

    Attributes:
        elo: The rating. Each group's mean is 0.
        low: The lower end of the 95% interval for the distance from the group's mean.
        high: The upper end.
        group: The connected component, 0 for the largest. Ratings compare only within one.
        advantage: What moving first is worth, in Elo; 0 where the results cannot tell.
        draw_rate: The chance of a draw between equals.
    """

    elo: Floats
    low: Floats
    high: Floats
    group: Integers
    advantage: float
    draw_rate: float


@dataclass(frozen=True)
class _Duels:
    """Every two seats of every match as one result, [duels] each.

    Attributes:
        match: The row of the results.
        pairing: The edge of the graph.
        score: The earlier seat's score: 1, 0.5 or 0.
        weight: The share of its sample, such that an entrant's duels in a sample add up to 1.
        novelty: 1 divided by the number of samples that hold this very game.
    """

    match: Integers
    pairing: Integers
    score: Floats
    weight: Floats
    novelty: Floats


def fit(results: Results) -> EloFit:
    """Rate the entrants. The order of the matches makes no difference."""
    if not len(results.seats) or (results.seats == results.seats[:, :1]).all():
        unknown = [np.full(results.entrants, np.nan) for _ in range(3)]
        return EloFit(unknown[0], unknown[1], unknown[2], np.arange(results.entrants), 0.0, 0.0)
    sample = renumber(results.samples)
    pairings, duels = _split_into_duels(results, sample)
    # Repeats of a game count towards a pairing's score, but add nothing to its weight.
    games = sum_by(duels.pairing, duels.weight * duels.novelty)
    score = sum_by(duels.pairing, duels.weight * duels.score) / sum_by(duels.pairing, duels.weight)
    parameters, virtual = _fit_with_prior(pairings, games, score)

    expected = pairings.expected(parameters)
    bound = expected * (1 - expected)  # no score from 0 to 1 with this mean varies more
    information = (games + virtual) * bound
    covariance = _covariance(pairings, information)
    lead_variance = _lead_variance(pairings, information, covariance)
    # The leverage that one even game would have: near 1 with few samples, or with few upsets.
    doubt = np.minimum(lead_variance / 4, 1.0)
    trust = (1 - doubt) ** _CAUTION
    # The fit has absorbed part of each residual; its leverage says how much.
    gain = trust / np.maximum(1 - bound * lead_variance, 1e-9)
    residual = duels.weight * (duels.score - expected[duels.pairing])
    residual *= np.sqrt(duels.novelty * gain[duels.pairing])
    owners, surprises = _surprises(results, sample, pairings, duels, residual)
    assumed = (games * (1 - trust) + virtual) * bound
    if covariance is None:
        noise = pairings.diagonal(assumed)
        noise += sum_by(owners.ravel(), surprises.ravel() ** 2, len(noise))
        variance = noise / pairings.diagonal(information) ** 2
    else:
        noise = pairings.curvature(assumed) + _outer_products(owners, surprises, len(covariance))
        variance = ((covariance @ noise) * covariance).sum(axis=1)

    met = np.bincount(pairings.group)[pairings.group] > 1
    elo = np.where(met, ELO_PER_LOG_ODDS * parameters[:-1], np.nan)
    margin = _Z_95 * ELO_PER_LOG_ODDS * np.sqrt(np.where(met, variance[:-1], np.nan))
    draws = duels.weight @ (duels.score == 0.5)
    draw_rate = min(float(draws / (duels.weight @ (4 * bound[duels.pairing]))), 1.0)
    advantage = ELO_PER_LOG_ODDS * float(parameters[-1])
    return EloFit(elo, elo - margin, elo + margin, pairings.group, advantage, draw_rate)


def elo_of_score(score: float) -> float:
    """The rating difference at which this score, strictly between 0 and 1, is expected."""
    return ELO_PER_LOG_ODDS * math.log(score / (1 - score))


def score_of_elo(elo: float) -> float:
    """The score that is expected at this rating difference."""
    return 0.5 + 0.5 * math.tanh(elo / ELO_PER_LOG_ODDS / 2)


def _split_into_duels(results: Results, sample: Integers) -> tuple[Pairings, _Duels]:
    earlier, later = np.array(list(combinations(range(results.players), 2))).T
    match, column = np.nonzero(results.seats[:, earlier] != results.seats[:, later])
    first, second = (match, earlier[column]), (match, later[column])
    ahead, behind = (
        results.ranks[first] < results.ranks[second],
        results.ranks[first] > results.ranks[second],
    )
    edges, pairing = np.unique(
        results.seats[first].astype(np.int64) * results.entrants + results.seats[second],
        return_inverse=True,
    )
    # A list that always names the winner first would otherwise put every win down to the seat.
    seated = results.players == 2 and bool(ahead.any() and behind.any())
    pairings = Pairings(results.entrants, *np.divmod(edges, results.entrants), seated)

    game = renumber(results.games)
    one_a_sample = np.unique(game * len(game) + sample, return_index=True)[1]
    novelty = 1 / np.bincount(game[one_a_sample])[game]
    weight = 1 / (np.bincount(sample)[sample] * (results.players - 1))
    score = 0.5 + 0.5 * ahead - 0.5 * behind
    return pairings, _Duels(match, pairing, score, weight[match], novelty[match])


def _fit_with_prior(pairings: Pairings, games: Floats, score: Floats) -> tuple[Floats, Floats]:
    """The parameters, and the virtual draws that each pairing was given."""
    degree = pairings.diagonal(np.ones_like(games))
    virtual = _PILOT_DRAWS * (1 / degree[pairings.first] + 1 / degree[pairings.second]) / 2
    start = np.zeros(pairings.entrants + 1)
    pilot = maximise(pairings, games + virtual, games * score + virtual / 2, start)
    expected = pairings.expected(pilot)
    information = (games + virtual) * expected * (1 - expected)
    lead_variance = _lead_variance(pairings, information, _covariance(pairings, information))
    virtual = np.clip(information * lead_variance, virtual, 1.0)
    return maximise(pairings, games + virtual, games * score + virtual / 2, pilot), virtual


def _covariance(pairings: Pairings, information: Floats) -> Floats | None:
    return pairings.covariance(information) if pairings.entrants <= COVARIANCE_LIMIT else None


def _lead_variance(pairings: Pairings, information: Floats, covariance: Floats | None) -> Floats:
    """How uncertain the lead in each pairing is, if every sample varies as much as it can."""
    first, second = pairings.first, pairings.second
    if covariance is None:
        own = 1 / pairings.diagonal(information)
        return own[first] + own[second]
    variance: Floats = covariance[first, first] + covariance[second, second]
    variance -= 2 * covariance[first, second]
    if pairings.seated:
        variance += covariance[-1, -1] + 2 * (covariance[first, -1] - covariance[second, -1])
    return variance


def _surprises(
    results: Results, sample: Integers, pairings: Pairings, duels: _Duels, residual: Floats
) -> tuple[Integers, Floats]:
    """Each sample's gradient, as the parameters that it bears on and the pull on each.

    Both are [samples, players + 1]: the table's entrants, then the advantage.
    """
    owners = np.full((sample.max() + 1, results.players + 1), results.entrants)
    owners[sample, :-1] = np.sort(results.seats, axis=1)
    row = sample[duels.match]
    surprises = np.zeros(owners.size)
    for ends, sign in ((pairings.first, 1), (pairings.second, -1)):
        column = (owners[row] == ends[duels.pairing, None]).argmax(axis=1)
        surprises += sign * sum_by(row * owners.shape[1] + column, residual, owners.size)
    by_sample = surprises.reshape(owners.shape)
    if pairings.seated:
        by_sample[:, -1] = sum_by(row, residual, len(owners))
    return owners, by_sample


def _outer_products(owners: Integers, surprises: Floats, size: int) -> Floats:
    """The sum over samples of each gradient times itself, [size, size]."""
    total = np.zeros(size**2)
    for owner, surprise in zip(owners.T, surprises.T, strict=True):
        cells = owner[:, None] * size + owners
        total += sum_by(cells.ravel(), (surprise[:, None] * surprises).ravel(), size**2)
    return total.reshape(size, size)
