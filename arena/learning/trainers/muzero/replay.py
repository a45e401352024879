"""Finished games, and the unrolled targets that MuZero draws from them by priority."""

from typing import NamedTuple

import numpy as np

from arena.core.arrays import BoolArray, Float32Array, Int64Array
from arena.learning.data.augmentation import Symmetries
from arena.learning.data.priorities import Priorities
from arena.learning.data.ring_buffer import RingBuffer


class Decisions(NamedTuple):
    """Whole games, one after another, a row a decision. Seats are the game's own."""

    encodings: Float32Array
    movers: Int64Array
    actions: Int64Array
    policies: Float32Array
    """(decisions, actions): the search's improved policy."""
    rewards: Float32Array
    """(decisions, seats): what the decision paid, which is the returns if it ended the game."""
    values: Float32Array
    """(decisions, seats): the n-step return."""
    left: Int64Array
    """The game's decisions from this one on, so 1 for its last."""


class Unrolls(NamedTuple):
    """Targets for K moves from each of several positions. Seats count on from that step's mover.

    The first two axes are (K + 1, batch) for what belongs to positions, and (K, batch) for what
    belongs to moves. A finished game takes any action, and yields nothing more.
    """

    encodings: Float32Array
    policies: Float32Array
    values: Float32Array
    playing: Float32Array
    """1 until the game has ended. After that, encodings and movers mean nothing."""
    actions: Float32Array
    """One-hot."""
    rewards: Float32Array
    movers: Int64Array
    """How many seats on from the player who moved the next mover is: 0 for an extra turn."""
    weights: Float32Array
    """(batch,): importance weights."""


def n_step_returns(
    searched: Float32Array, returns: Float32Array, random: BoolArray, steps: int, discount: float
) -> Float32Array:
    """One game's value targets: the search's value `steps` decisions on, or else the `returns`.

    What follows a random move says nothing of the policy, so a return stops short of one.
    """
    now = np.arange(len(searched))
    stops = np.append(np.flatnonzero(random), len(searched))
    later = np.minimum(now + steps, stops[np.searchsorted(stops, now)])
    waits = np.minimum(later, len(searched) - 1) - now
    found = discount ** waits[:, None] * np.vstack([searched, returns])[later]
    return np.asarray(found, np.float32)


class GameReplay:
    """MuZero's replay buffer. The oldest decisions go first, so a game's later ones are there."""

    def __init__(self, capacity: int, priority_exponent: float, symmetries: Symmetries) -> None:
        self._buffer, self._symmetries = RingBuffer[Decisions](capacity), symmetries
        self.priorities = Priorities(capacity, priority_exponent)

    def add(self, decisions: Decisions) -> None:
        self.priorities.renew(self._buffer.add(decisions))

    def sample(
        self, count: int, steps: int, correction: float, rng: np.random.Generator
    ) -> tuple[Int64Array, Unrolls]:
        """Slots drawn by priority, and their targets, each under a random symmetry."""
        slots, weights = self.priorities.draw(count, correction, rng)
        unrolls = self.unroll(slots, steps, rng)
        fields = unrolls.encodings, unrolls.policies, unrolls.actions
        moved = self._symmetries.shuffle(rng, *(field.swapaxes(0, 1) for field in fields))
        encodings, policies, actions = (field.swapaxes(0, 1) for field in moved)
        return slots, unrolls._replace(
            encodings=encodings, policies=policies, actions=actions, weights=weights
        )

    def unroll(self, slots: Int64Array, steps: int, rng: np.random.Generator) -> Unrolls:
        offsets, left = np.arange(steps + 1)[:, None], self._buffer.rows.left[slots]
        later = (slots + np.minimum(offsets, left - 1)) % self._buffer.capacity
        rows, playing = self._buffer[later], offsets < left
        seats, choices = rows.values.shape[-1], rows.policies.shape[-1]
        from_mover = (rows.movers[..., None] + np.arange(seats)) % seats
        actions = np.where(playing, rows.actions, rng.integers(choices, size=playing.shape))
        return Unrolls(
            encodings=rows.encodings,
            policies=np.where(playing[..., None], rows.policies, np.float32(1 / choices)),
            values=playing[..., None] * np.take_along_axis(rows.values, from_mover, -1),
            playing=playing.astype(np.float32),
            actions=(actions[:-1, :, None] == np.arange(choices)).astype(np.float32),
            rewards=(playing[..., None] * np.take_along_axis(rows.rewards, from_mover, -1))[:-1],
            movers=np.diff(rows.movers, axis=0) % seats,
            weights=np.ones(len(slots), np.float32),
        )
