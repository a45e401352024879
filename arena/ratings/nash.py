"""Nash averaging (Balduzzi, Tuyls, Perolat and Graepel, 2018).

Entrants are scored against the hardest mixture of the field and not against its plain average, so
adding copies of one entrant changes nobody's score.
"""

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import LinearConstraint, linprog, minimize
from scipy.special import entr

from arena.core.arrays import BoolArray, Float64Array

_TINY = 1e-12


def nash_average(payoff: Float64Array) -> tuple[Float64Array, Float64Array]:
    """The equilibrium mixture of greatest entropy, and each entrant's mean payoff against it.

    `payoff` is antisymmetric, [entrants, entrants]. The best mean payoff is 0, and all the entrants
    in the mixture have it.
    """
    scaled = payoff / max(np.abs(payoff).max(), _TINY)
    mixture = _equilibrium_with_widest_support(scaled)
    support = mixture > -scaled @ mixture
    mixture[~support] = 0.0
    mixture[support] = _spread_evenly(mixture[support], scaled[:, support], support)
    return mixture, np.where(support, 0.0, payoff @ mixture)


def _equilibrium_with_widest_support(payoff: Float64Array) -> Float64Array:
    """An equilibrium in which every entrant either has weight or loses to the mixture.

    Tucker's theorem says that there is one. This maximises the least weight plus loss.
    """
    count = len(payoff)
    zeros, ones = np.zeros((count, 1)), np.ones((count, 1))
    solution = linprog(
        c=np.append(zeros, -1.0),
        A_ub=np.block([[payoff, zeros], [payoff - np.eye(count), ones]]),
        b_ub=np.zeros(2 * count),
        A_eq=[np.append(ones, 0.0)],
        b_eq=[1.0],
    )
    return np.array(solution.x[:-1])


def _spread_evenly(weights: Float64Array, payoff: Float64Array, support: BoolArray) -> Float64Array:
    """Move along the equilibria, all of which draw with the whole support, to the most entropy."""
    directions = null_space(np.vstack([payoff[support], np.ones_like(weights)]), rcond=1e-9)
    if not directions.size:
        return weights

    def loss(move: Float64Array) -> tuple[float, Float64Array]:
        moved = np.maximum(weights + directions @ move, _TINY)
        return -entr(moved).sum(), np.log(moved) @ directions

    # No weight may fall below 0, and no outsider may come to beat the mixture.
    limits = np.vstack([-np.eye(len(weights)), payoff[~support]])
    best = minimize(
        loss,
        np.zeros(directions.shape[1]),
        jac=True,
        method="SLSQP",
        constraints=LinearConstraint(limits @ directions, ub=-limits @ weights),
        options={"ftol": _TINY, "maxiter": 500},
    )
    spread: Float64Array = np.maximum(weights + directions @ best.x, 0.0)
    return spread
