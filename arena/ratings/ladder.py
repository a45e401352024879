"""Elo for a ladder, fitted to its current versions alone, and which of them need more games.

The model is `bradley_terry`'s. A retired version keeps its last rating and stands as a known
opponent, so the cost of a fit depends on the field and not on the history. A wide normal prior
around the field's mean keeps a perfect record finite.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arena.core.arrays import BoolArray, Float64Array
from arena.ratings import newton
from arena.ratings.bradley_terry import ADVANTAGE_PRECISION, ELO_PER_LOG_ODDS
from arena.ratings.ordering import difference_variance, game_information
from arena.ratings.results import Z_95, IntArray, sum_by

PRIOR_ELO = 500.0
PLACED_ELO = 50.0
"""An entrant is provisional until its 95% interval is this narrow each way, or its rank is sure."""
DECISIVE_Z = 3.0
"""A lead of this many standard errors is not tested further. It is looked at often, so is high."""
LEAST_INFORMATION = 0.05
"""The least Fisher information of a game to play once a pair's order is sure. Equals give 0.25."""
SPARE_GAMES = 4
"""An entrant asks for at most so many times the games that its precision takes among equals."""
REPEATS_ALLOWED = 4
"""A pair is exhausted once its repeated games outnumber its distinct ones by so many."""

SETTLED_GAMES = 200
"""An entrant with so many counts fully in the field's mean."""

RETIRED = -1

_CONVERGED = 1e-6


@dataclass(frozen=True)
class Records:
    """Each current entrant's results against each opponent from each seat, [records] each.

    Attributes:
        entrant: Its index in the field.
        opponent: The opponent's index, or `RETIRED`.
        known_elo: A retired opponent's last rating.
        known_error: That rating's standard error.
        advantage: 1 if the entrant moved first, -1 if second, and 0 at a table of more than two.
        games: How many were played.
        distinct: How many of them repeated no other.
        score: The entrant's mean score.
    """

    entrant: IntArray
    opponent: IntArray
    known_elo: Float64Array
    known_error: Float64Array
    advantage: Float64Array
    games: Float64Array
    distinct: Float64Array
    score: Float64Array


@dataclass(frozen=True)
class Field:
    """What is known of the current entrants, and what is wanted.

    Attributes:
        elo: [entrants].
        covariance: Of the distances from the field's mean, [entrants, entrants].
        games: [entrants].
        exhausted: Whether a pair only repeats its games, [entrants, entrants].
        least_games: What every entrant plays, however clear its rank.
        precision: The half-width of a 95% interval that needs no more games, in Elo.
    """

    elo: Float64Array
    covariance: Float64Array
    games: IntArray
    exhausted: BoolArray
    least_games: int
    precision: float

    @cached_property
    def margin(self) -> Float64Array:
        """Half the width of each 95% interval."""
        return Z_95 * np.sqrt(np.maximum(self.covariance.diagonal(), 0))

    @cached_property
    def information(self) -> Float64Array:
        """What one game of each pair would tell, [entrants, entrants]."""
        return game_information(self._lead / ELO_PER_LOG_ODDS, self._variance / ELO_PER_LOG_ODDS**2)

    @cached_property
    def z_scores(self) -> Float64Array:
        """Each pair's lead in standard errors, [entrants, entrants]."""
        z_scores: Float64Array = np.abs(self._lead) / np.sqrt(self._variance)
        np.fill_diagonal(z_scores, np.inf)
        return z_scores

    @cached_property
    def opponents(self) -> BoolArray:
        """Whom each entrant can learn from, [entrants, entrants]."""
        informative = (self.information >= LEAST_INFORMATION) | (self.z_scores < DECISIVE_Z)
        is_new = self.games < self.least_games
        return (
            (informative | is_new[:, None]) & ~self.exhausted & ~np.eye(len(self.elo), dtype=bool)
        )

    @cached_property
    def needs_games(self) -> BoolArray:
        """Whether each entrant should play more."""
        most_games = SPARE_GAMES * 4 * (Z_95 * ELO_PER_LOG_ODDS / self.precision) ** 2
        in_doubt = (self.z_scores.min(axis=1) < DECISIVE_Z) & (self.margin > self.precision)
        wants = (self.games < self.least_games) | (in_doubt & (self.games < most_games))
        needs_games: BoolArray = wants & self.opponents.any(axis=1)
        return needs_games

    @cached_property
    def provisional(self) -> BoolArray:
        return self.needs_games & ((self.margin > PLACED_ELO) | (self.games < self.least_games))

    @property
    def ranked_by(self) -> Float64Array:
        """The Elo, or while provisional its interval's low end, so that no lucky start leads."""
        return self.elo - self.margin * self.provisional

    @cached_property
    def _lead(self) -> Float64Array:
        return self.elo[:, None] - self.elo

    @cached_property
    def _variance(self) -> Float64Array:
        return difference_variance(self.covariance) + np.eye(len(self.elo))


def refit(records: Records, last: Float64Array, sides: int) -> tuple[Float64Array, Float64Array]:
    """The Elo and its covariance, by Newton's method from the `last` fit: NaN for a newcomer."""
    count, rated = len(last), ~np.isnan(last)
    centre = last[rated].mean() if rated.any() else 0.0
    prior = np.append(np.full(count, centre / ELO_PER_LOG_ODDS), 0.0)
    prior_precision = np.append(
        np.full(count, (ELO_PER_LOG_ODDS / PRIOR_ELO) ** 2), ADVANTAGE_PRECISION
    )
    start = np.append(np.where(rated, last, centre) / ELO_PER_LOG_ODDS, 0.0)

    is_current = records.opponent != RETIRED
    weight = records.distinct / (sides - 1)
    # Two current entrants each record their games. A retired one's rating is itself unsure.
    opponent_variance = (records.known_error / ELO_PER_LOG_ODDS) ** 2
    weight = np.where(is_current, weight / 2, weight / (1 + weight * opponent_variance / 4))
    known = np.where(is_current, 0.0, records.known_elo / ELO_PER_LOG_ODDS)
    # Each record bears on three parameters: the entrant, the opponent and the advantage.
    places = [records.entrant, records.opponent * is_current, np.full(len(weight), count)]
    slopes = [np.ones(len(weight)), -1.0 * is_current, records.advantage]
    terms, size = list(zip(places, slopes, strict=True)), count + 1

    def derivatives(parameters: Float64Array) -> tuple[Float64Array, Float64Array]:
        """The log posterior's curvature and gradient."""
        lead = sum(parameters[place] * slope for place, slope in terms) - known
        expected = 0.5 + 0.5 * np.tanh(lead / 2)
        residual, spread = weight * (records.score - expected), weight * expected * (1 - expected)
        gradient, curvature = prior_precision * (prior - parameters), np.diag(prior_precision)
        for place, slope in terms:
            gradient += sum_by(place, slope * residual, size)
            for other, other_slope in terms:
                cells = sum_by(place * size + other, slope * other_slope * spread, size**2)
                curvature += cells.reshape(size, size)
        return curvature, gradient

    def step_from(parameters: Float64Array) -> tuple[Float64Array, float]:
        step = np.linalg.solve(*derivatives(parameters))
        return step.astype(float), np.abs(step).max()

    parameters = newton.maximise(step_from, start, _CONVERGED)
    curvature, _ = derivatives(parameters)
    # Newcomers count for little in the mean, or their variance would widen everyone's interval.
    share = np.minimum(sum_by(records.entrant, records.distinct, count), SETTLED_GAMES) + 1e-9
    # An entrant who alone has games would be the mean, and so would seem exactly known.
    centring = np.eye(count) - share / share.sum() * (len(np.unique(records.entrant)) > 1)
    covariance = centring @ np.linalg.inv(curvature)[:-1, :-1] @ centring.T
    return ELO_PER_LOG_ODDS * parameters[:-1], ELO_PER_LOG_ODDS**2 * covariance


def exhausted_pairs(records: Records, count: int) -> BoolArray:
    """Whether each pair's games are mostly repeats, [entrants, entrants]."""
    is_current = records.opponent != RETIRED
    cells = (records.entrant * count + records.opponent)[is_current]
    excess = sum_by(cells, (records.games - 2 * records.distinct)[is_current], count**2)
    return excess.reshape(count, count) >= REPEATS_ALLOWED
