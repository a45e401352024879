"""Generalised advantage estimation, for players who need not alternate."""

import numpy as np

from arena.core.arrays import BoolArray, Float32Array, Int64Array
from arena.learning.data.trajectory import Batch, Rollout
from arena.search.jit.decorators import kernel


def with_targets(
    rollout: Rollout, discount: float, gae_lambda: float = 1.0, *, normalise: bool = False
) -> Batch:
    """The rollout's batch with its generalised advantages (Schulman et al., 2016) and targets.

    With `gae_lambda` at 1, a target is the n-step return to the end of the game or the rollout.
    `normalise` centres and scales the advantages, but gives none to a decision that had none.
    """
    advantages, has_target = _advantages(
        rollout.values,
        rollout.movers,
        rollout.batch.over,
        rollout.returns,
        rollout.zero_sum,
        discount,
        gae_lambda,
    )
    targets = advantages + rollout.values[:-1]
    if normalise and has_target.any():
        centred = advantages[has_target] - advantages[has_target].mean()
        advantages[has_target] = centred / (centred.std() + np.float32(1e-8))
    return rollout.batch._replace(advantages=advantages, targets=targets)


@kernel
def _advantages(
    values: Float32Array,
    movers: Int64Array,
    over: BoolArray,
    returns: Float32Array,
    zero_sum: bool,
    discount: float,
    gae_lambda: float,
) -> tuple[Float32Array, BoolArray]:
    """Walks each game backwards, holding for every player the estimate of what follows.

    A decision bootstraps from the same player's next one. In a zero-sum game the other player's
    will do, negated, so the sign changes exactly when the mover does. A decision with nothing to
    bootstrap from before the rollout ends gets no advantage, and is not marked as having one.
    """
    steps, games, players = returns.shape
    advantages = np.zeros((steps, games), np.float32)
    has_target = np.zeros((steps, games), np.bool_)
    ahead = np.empty(players)
    for game in range(games):
        ahead[:] = np.nan
        for step in range(steps, -1, -1):
            mover, value, advantage = movers[step, game], values[step, game], 0.0
            if step < steps:
                if over[step, game]:
                    for player in range(players):
                        ahead[player] = returns[step, game, player]
                if not np.isnan(ahead[mover]):
                    advantage, has_target[step, game] = ahead[mover] - value, True
                advantages[step, game] = advantage
            ahead[mover] = discount * (value + gae_lambda * advantage)
            if zero_sum:
                ahead[1 - mover] = -ahead[mover]
    return advantages, has_target
