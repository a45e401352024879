"""Mean returns that allow for who was met: least-squares means, as in a design of experiments.

A return is modelled as a sum of effects, one for each seat's entrant. An entrant's adjusted return
is what the model expects of it in all of its role's seats of a team, with its group's average
partners and opponents. Where everyone in a role had the same ones, that is the plain mean.
"""

from dataclasses import replace

import numpy as np

from arena.core.arrays import BoolArray, Float64Array
from arena.ratings.regression import Design, null_projection, pseudo_inverse
from arena.ratings.results import IntArray, Results, sum_by
from arena.ratings.returns import distinct_games, mean_returns, student_t

_CONSTANT_SUM_SHARE = 0.9
"""The share of matches with one total that marks a constant-sum game. Rulings may differ."""


def adjusted_returns(
    results: Results, group: IntArray, forfeited: BoolArray | None = None
) -> tuple[Float64Array, Float64Array, Float64Array]:
    """Each entrant's adjusted return, and the two ends of its 95% interval: [entrants] each.

    The `forfeited` matches count at face value for those who were in them. Their returns can dwarf
    those of play, and in the model would reach agents who never met the one at fault.
    """
    if forfeited is None or not forfeited.any():
        mean, margin = _fit(results, group)
        return mean, mean - margin, mean + margin
    played, margin = np.zeros((2, results.entrants))
    if len(seats := results.seats[~forfeited]):
        played[seats], margin[seats] = (one[seats] for one in _fit(results.only(~forfeited), group))
    excess = np.where(forfeited[:, None], results.returns - played[results.seats], 0.0)
    shift, _, high = mean_returns(replace(results, returns=excess))
    involved = np.unique(results.seats[forfeited])
    margin[involved] = np.hypot(margin, high - shift)[involved]
    return played + shift, played + shift - margin, played + shift + margin


def _fit(results: Results, group: IntArray) -> tuple[Float64Array, Float64Array]:
    """The adjusted returns and their margins, which come from the samples of distinct games."""
    mean, margin = np.full((2, results.entrants), np.nan)
    distinct, roles = distinct_games(results), results.roles or ("",) * results.players
    for role in dict.fromkeys(roles):
        seats = [seat for seat, name in enumerate(roles) if name == role]
        members = np.unique(results.seats[:, seats])
        model = _Model(results, seats, group)
        mean[members] = model.contrasts(members) @ model.effects
        if len(distinct.seats) < len(results.seats):
            model = _Model(distinct, seats, group)
        margin[members] = model.margins(members)
    return mean, margin


class _Model:
    """The regression of one role's returns: a row for each match and each side with that role."""

    def __init__(self, results: Results, seats: list[int], group: IntArray) -> None:
        size, blocks, own_blocks, returns = results.entrants + 1, [], [], []
        intercept = np.full(len(results.seats), results.entrants)
        # In a constant-sum game, rivals in this role take what they gain. Otherwise nothing is
        # assumed of them, since their effect could not always be told from the entrant's own.
        ignored = () if _is_constant_sum(results) else seats
        for side in results.sides:
            if not (own := [seat for seat in side if seat in seats]):
                continue
            partners = [seat for seat in side if seat not in own and results.is_mixed]
            rivals = [s for s in range(results.players) if s not in side and s not in ignored]
            shares = [1 / len(own)] * len(own)
            own_blocks.append((results.seats[:, own], shares))
            columns = np.column_stack([results.seats[:, own + partners + rivals], intercept])
            other_seats = [1 / len(own) for _ in partners] + [-1 / len(rivals) for _ in rivals]
            blocks.append((columns, [*shares, *other_seats, 1.0]))
            returns.append(results.returns[:, own].mean(axis=1))
        self._design, self._own = Design.stack(blocks, size), Design.stack(own_blocks, size)
        self._returns, self._group = np.concatenate(returns), group
        self._samples, self._matches = np.tile(results.samples, len(blocks)), len(results.seats)
        gram = self._design.gram(np.ones(len(self._returns)))
        self._null = null_projection(gram)
        self._inverse = pseudo_inverse(gram, self._null)
        self.effects = self._inverse @ (self._design.matrix.T @ self._returns)

    def contrasts(self, members: IntArray) -> Float64Array:
        """Each entrant's row if it had average partners and opponents, [members, size]."""
        other_seats = self._design.matrix - self._own.matrix
        row_group = self._group[self._own.columns[:, 0]]
        contrasts = np.zeros((len(members), self._design.size))
        for group in np.unique(row_group):
            contrasts[self._group[members] == group] = other_seats[row_group == group].mean(axis=0)
        contrasts[np.arange(len(members)), members] += 1
        return contrasts

    def margins(self, members: IntArray) -> Float64Array:
        """Half of the width of these entrants' intervals."""
        contrasts, spread = self.contrasts(members), self._returns.var()

        def variances(covariance: Float64Array) -> Float64Array:
            variance: Float64Array = ((contrasts @ covariance) * contrasts).sum(axis=1)
            return variance

        fitted = self._design.size - round(self._null.trace())
        if self._matches <= fitted:  # The effects explain every result, so nothing shows the noise.
            return np.full(len(members), np.nan)
        residuals = self._returns - self._design.matrix @ self.effects
        noise = self._design.cluster_noise(residuals, self._samples)
        samples = self._own.cluster_counts(self._samples)[members]
        # The fit absorbs a part of the noise. A sample of several seatings keeps more of its own.
        clusters = len(np.unique(self._samples))
        absorbed = max(fitted / self._matches, min(fitted / clusters, 0.5))
        inflation = 1 / (1 - np.maximum(absorbed, 1 / np.maximum(samples, 2)))
        observed = inflation * variances(self._inverse @ noise @ self._inverse)
        # As for a mean return, the spread never counts as less than one match's. What the results
        # cannot tell at all may be as large as the spread of the returns.
        matches = sum_by(self._own.columns.ravel(), self._own.values.ravel())[members]
        variance = np.maximum(observed, spread / matches**2) + spread * variances(self._null)
        margins: Float64Array = student_t(samples) * np.sqrt(variance)
        return margins


def _is_constant_sum(results: Results) -> bool:
    totals = results.team_returns[:, [side[0] for side in results.sides]].sum(axis=1)
    usual = np.isclose(totals, np.median(totals), atol=1e-6 * np.abs(results.returns).max())
    return len(results.sides) > 1 and bool(usual.mean() >= _CONSTANT_SUM_SHARE)
