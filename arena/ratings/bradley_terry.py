"""The Bradley-Terry model on a graph of pairings: its maximum and its curvature.

A parameter vector holds each entrant's strength in log odds, then the first-move advantage. The
first entrant's expected score is the logistic function of its lead, and a draw scores a half.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arena.core.arrays import Float64Array
from arena.ratings import newton
from arena.ratings.results import IntArray, sum_by

ELO_PER_LOG_ODDS = 400 / float(np.log(10))
# The advantage has a normal prior, 200 Elo wide, which decides it when nobody changes seats.
ADVANTAGE_PRECISION = (ELO_PER_LOG_ODDS / 200) ** 2

_CONVERGED = 1e-7  # log odds
_STEP_ACCURACY = 1e-3


@dataclass(frozen=True)
class Pairings:
    """The edges of the graph: who has met whom, [pairings] each.

    `seated` says whether the first entrant of each has the first-move advantage.
    """

    entrants: int
    first: IntArray
    second: IntArray
    seated: bool

    @cached_property
    def group(self) -> IntArray:
        """Each entrant's connected component, numbered from the largest."""
        # Importing SciPy's graph routines would take longer than printing a leaderboard.
        root = np.arange(self.entrants)
        while (root[self.first] != root[self.second]).any():
            ends = root[self.first], root[self.second]
            np.minimum.at(root, np.maximum(*ends), np.minimum(*ends))
            while (root[root] != root).any():
                root = root[root]
        _, component, sizes = np.unique(root, return_inverse=True, return_counts=True)
        return np.argsort(np.argsort(-sizes, kind="stable"))[component]

    def centre(self, parameters: Float64Array) -> Float64Array:
        """The same model with each group's mean strength at 0."""
        means = sum_by(self.group, parameters[:-1]) / np.bincount(self.group)
        shift: Float64Array = np.append(means[self.group], 0.0)
        return parameters - shift

    def leads(self, parameters: Float64Array) -> Float64Array:
        """The first entrant's lead in each pairing."""
        lead: Float64Array = parameters[self.first] - parameters[self.second]
        return lead + parameters[-1] if self.seated else lead

    def expected(self, parameters: Float64Array) -> Float64Array:
        """The first entrant's expected score in each pairing."""
        return 0.5 + 0.5 * np.tanh(self.leads(parameters) / 2)

    def totals(self, values: Float64Array, second_sign: float = 1.0) -> Float64Array:
        """For each parameter, the sum of the values of the pairings that it bears on."""
        totals = sum_by(self.first, values, self.entrants + 1)
        totals += second_sign * sum_by(self.second, values, self.entrants + 1)
        totals[-1] = values.sum() if self.seated else 0.0
        return totals

    def diagonal(self, information: Float64Array) -> Float64Array:
        """The diagonal of `curvature`, with 1 for an entrant that has met nobody."""
        diagonal = self.totals(information)
        diagonal[-1] += ADVANTAGE_PRECISION
        return np.where(diagonal > 0, diagonal, 1.0)

    def curvature(self, information: Float64Array) -> Float64Array:
        """The dense negative Hessian of the log posterior, given each pairing's information."""
        size = self.entrants + 1
        matrix = -sum_by(self.first * size + self.second, information, size**2).reshape(size, size)
        if self.seated:
            matrix[-1] = self.totals(information, -1.0)
        matrix = matrix + matrix.T
        np.fill_diagonal(matrix, self.totals(information))
        matrix[-1, -1] += ADVANTAGE_PRECISION
        return matrix

    def covariance(self, information: Float64Array) -> Float64Array:
        """The inverse of `curvature`, for strengths centred within each group."""
        group = np.append(self.group, -1)
        # A whole group can shift at no cost. Pin that direction to invert, then take it out again.
        sizes = np.append(np.bincount(self.group)[self.group], np.inf)
        shifts: Float64Array = (group[:, None] == group) / sizes
        return np.linalg.inv(self.curvature(information) + shifts) - shifts


def maximise(
    pairings: Pairings, games: Float64Array, points: Float64Array, start: Float64Array
) -> Float64Array:
    """The likeliest parameters, where each first entrant took `points` from `games`.

    The maximum is finite as long as both sides of every pairing have some points.
    """

    def step_from(parameters: Float64Array) -> tuple[Float64Array, float]:
        expected = pairings.expected(parameters)
        gradient = pairings.totals(points - games * expected, -1.0)
        gradient[-1] -= ADVANTAGE_PRECISION * parameters[-1]
        step = _newton_step(pairings, games * expected * (1 - expected), pairings.centre(gradient))
        return step, np.abs(pairings.leads(step)).max()

    return pairings.centre(newton.maximise(step_from, start, _CONVERGED))


def _newton_step(
    pairings: Pairings, information: Float64Array, gradient: Float64Array
) -> Float64Array:
    """Solves curvature @ step = gradient by conjugate gradients, which never form the matrix."""
    diagonal = pairings.diagonal(information)
    step, residual = np.zeros_like(gradient), gradient
    direction = residual / diagonal
    error = float(residual @ direction)
    enough = max(error * _STEP_ACCURACY**2, _CONVERGED**3)
    for _ in range(2 * len(gradient)):
        if error <= enough:
            break
        product = pairings.totals(information * pairings.leads(direction), -1.0)
        product[-1] += ADVANTAGE_PRECISION * direction[-1]
        length = error / (direction @ product)
        step, residual = step + length * direction, residual - length * product
        error, previous = float(residual @ (residual / diagonal)), error
        direction = residual / diagonal + error / previous * direction
    return step
