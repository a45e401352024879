"""Elo ratings where partners vary or seats have roles.

The model is that of `elo`, between teams whose strength is the mean of their seats'. It has the
same prior, and the same cluster-robust intervals. A rating is a distance from the mean of a group
within one role, because the results cannot tell an easy role from strong players of it.
"""

from itertools import combinations

import numpy as np

from arena.core.arrays import Float64Array
from arena.ratings import newton
from arena.ratings.bradley_terry import ADVANTAGE_PRECISION, ELO_PER_LOG_ODDS, Pairings
from arena.ratings.elo import EloFit
from arena.ratings.regression import Design, null_projection, pseudo_inverse
from arena.ratings.results import Z_95, IntArray, Results, renumber, repeat_weights, sum_by

UNKNOWN_ELO = 400
"""The standard error of what the results say nothing about, such as which of two constant
partners is the better."""

_PILOT_DRAWS = 0.1  # an entrant, for the first fit, which only has to be finite
_MODEL_SAMPLES = 4
"""An entrant's observed variance is blended with this many samples of the model's."""
_CONVERGED = 1e-8  # log odds


def fit(results: Results) -> EloFit:
    """Rate the entrants. Each group lies within one role, and their numbers are in no order."""
    group = groups(results)
    if len(results.sides) == 1 or group.max(initial=-1) + 1 == results.entrants:
        elo, low, high = np.full((3, results.entrants), np.nan)
        return EloFit(elo, low, high, group)
    parameters, covariance = _estimate(results)
    sizes = np.bincount(group)[group]
    centring = ELO_PER_LOG_ODDS * (np.eye(len(group)) - (group[:, None] == group) / sizes)
    elo = np.where(sizes > 1, centring @ parameters[:-1], np.nan)
    covariance = centring @ covariance[:-1, :-1] @ centring
    margin = Z_95 * np.sqrt(np.maximum(covariance.diagonal(), 0))
    return EloFit(elo, elo - margin, elo + margin, group, covariance)


def groups(results: Results) -> IntArray:
    """[entrants], equal for those of one role who are linked by matches, even through others."""
    if len(results.sides) == 1:  # Everybody has faced the same task.
        return renumber(results.role)
    first = np.repeat(results.seats[:, 0], results.players)
    linked = Pairings(results.entrants, first, results.seats.ravel(), seated=False).group
    return renumber(linked * results.players + results.role)


def _estimate(results: Results) -> tuple[Float64Array, Float64Array]:
    """The strengths and then the first team's advantage, in log odds, with their covariance."""
    design, score = _duels(results)
    pairs, sample = len(score) // len(results.seats), renumber(results.samples)
    # Repeats of a game count towards its seating's score, but add nothing to its weight.
    seating = np.unique(results.seats, axis=0, return_inverse=True)[1].ravel()
    game, matches = renumber(results.games), np.bincount(seating)
    distinct = (sum_by(seating, 1 / np.bincount(game)[game]) / matches)[seating]
    independent = (sum_by(seating, repeat_weights(sample, game)) / matches)[seating]
    weight, sample = np.tile(distinct, pairs) / (len(results.sides) - 1), np.tile(sample, pairs)
    prior = np.diag(np.append(np.zeros(results.entrants), ADVANTAGE_PRECISION))
    null = null_projection(design.gram(weight) + prior)

    def inverse(information: Float64Array) -> Float64Array:
        return pseudo_inverse(design.gram(information) + prior, null)

    def leverage(information: Float64Array) -> Float64Array:
        return information * design.variances(inverse(information))

    def expected_at(parameters: Float64Array) -> Float64Array:
        return 0.5 + 0.5 * np.tanh(design.matrix @ parameters / 2)  # type: ignore[no-any-return]

    def maximise(virtual: Float64Array, start: Float64Array) -> tuple[Float64Array, ...]:
        """The likeliest parameters with these virtual draws, and the scores that they expect."""

        def step_from(parameters: Float64Array) -> tuple[Float64Array, float]:
            expected = expected_at(parameters)
            surplus = weight * (score - expected) + virtual * (0.5 - expected)
            gradient = design.matrix.T @ surplus - prior @ parameters
            step = inverse((weight + virtual) * expected * (1 - expected)) @ gradient
            return step, np.abs(design.matrix @ step).max()

        parameters = newton.maximise(step_from, start, _CONVERGED)
        return parameters, expected_at(parameters)

    pilot = _PILOT_DRAWS * leverage(weight / 4)
    parameters, expected = maximise(pilot, np.zeros(design.size))
    virtual = np.maximum(leverage((weight + pilot) * expected * (1 - expected)), pilot)
    parameters, expected = maximise(virtual, parameters)

    bound = expected * (1 - expected)
    model = inverse((weight + virtual) * bound)
    # The fit absorbs a part of each residual: the leverage of its game, with all its repeats.
    absorbed = np.minimum(bound * design.variances(model) / (len(results.sides) - 1), 0.5)
    residual = weight * (score - expected) / np.sqrt(np.tile(independent, pairs) * (1 - absorbed))
    noise = design.cluster_noise(residual, sample) + design.gram(virtual * bound) + prior
    samples = np.minimum(design.cluster_counts(sample), (design.matrix != 0).T @ weight)
    assumed = _MODEL_SAMPLES / (_MODEL_SAMPLES + np.maximum(samples - 1, 0))
    observed = (1 - assumed) * samples / np.maximum(samples - 1, 1)
    covariance = np.sqrt(np.outer(observed, observed)) * (model @ noise @ model)
    covariance += np.sqrt(np.outer(assumed, assumed)) * model
    return parameters, covariance + (UNKNOWN_ELO / ELO_PER_LOG_ODDS) ** 2 * null


def _duels(results: Results) -> tuple[Design, Float64Array]:
    """For each two sides in turn and each match, the earlier side's lead and its score."""
    blocks, scores = [], []
    advantage = np.full(len(results.seats), results.entrants)
    for one, other in combinations(results.sides, 2):
        ahead = results.ranks[:, other[0]] - results.ranks[:, one[0]]
        scores.append(0.5 + 0.5 * np.sign(ahead))
        roles = [sorted(results.roles[s] for s in side if results.roles) for side in (one, other)]
        # Between different roles, the ratings of those roles hold any advantage.
        seated = len(results.sides) == 2 and roles[0] == roles[1] and ahead.min() < 0 < ahead.max()
        shares = [*[1 / len(one)] * len(one), *[-1 / len(other)] * len(other), float(seated)]
        blocks.append((np.column_stack([results.seats[:, one + other], advantage]), shares))
    return Design.stack(blocks, results.entrants + 1), np.concatenate(scores)
