"""DQN's replay buffer: recent decisions, sampled by priority as n-step transitions."""

from typing import NamedTuple

import numpy as np

from arena.core.arrays import BoolArray, Float32Array, Int64Array
from arena.learning.data.priorities import Priorities
from arena.learning.data.ring_buffer import RingBuffer
from arena.learning.data.trajectory import Batch, Rollout
from arena.search.jit.decorators import kernel


class Transitions(NamedTuple):
    """Sampled decisions. The n-step target of each is `rewards + discounts * value(after)`."""

    slots: Int64Array
    before: Batch
    actions: Int64Array
    rewards: Float32Array
    discounts: Float32Array
    """Negative where `after` is the other player's turn, and 0 where the game ended first."""
    after: Batch
    weights: Float32Array
    """Importance weights, the largest 1. A decision that nothing follows yet has 0."""


class _Decisions(NamedTuple):
    """The buffer's rows. The fields are those of `Batch` and `Rollout`."""

    encodings: Float32Array
    legal: BoolArray
    actions: Int64Array
    movers: Int64Array
    over: BoolArray
    fresh: BoolArray
    returns: Float32Array


class TransitionReplay:
    """A ring buffer of decisions. A game's next decision is `games` slots further on."""

    def __init__(self, capacity: int, games: int, priority_exponent: float) -> None:
        self._games, self._zero_sum = games, False
        self._buffer = RingBuffer[_Decisions](capacity // games * games)
        self.priorities = Priorities(self._buffer.capacity, priority_exponent)

    def __len__(self) -> int:
        return len(self._buffer)

    def add(self, rollout: Rollout) -> None:
        batch, fresh = rollout.batch, np.zeros_like(rollout.batch.over)
        fresh[0] = rollout.fresh
        fields = batch.encodings, batch.legal, batch.actions, batch.movers, batch.over, fresh
        rows = (field.reshape(fresh.size, *field.shape[2:]) for field in (*fields, rollout.returns))
        self.priorities.renew(self._buffer.add(_Decisions._make(rows)))
        self._zero_sum = rollout.zero_sum

    def sample(
        self, count: int, steps: int, discount: float, correction: float, rng: np.random.Generator
    ) -> Transitions:
        """`correction` is how much of the priorities' bias the weights undo, from 0 to 1."""
        slots, weights = self.priorities.draw(count, correction, rng)
        rows, head = self._buffer.rows, self._buffer.added % self._buffer.capacity
        later, rewards, discounts = _look_ahead(
            rows, self._zero_sum, self._games, head, slots, steps, discount
        )
        known = (later != slots) | (discounts == 0)
        return Transitions(
            slots,
            Batch.of_positions(rows.encodings[slots], rows.legal[slots]),
            rows.actions[slots],
            rewards,
            discounts,
            Batch.of_positions(rows.encodings[later], rows.legal[later]),
            known * weights,
        )


@kernel
def _look_ahead(
    rows: _Decisions,
    zero_sum: bool,
    games: int,
    head: int,
    slots: Int64Array,
    steps: int,
    discount: float,
) -> tuple[Int64Array, Float32Array, Float32Array]:
    """Follow each decision's game for `steps` decisions, or to its end, or as far as it is known.

    Unless the game is zero-sum, only the same player's decisions count as steps.
    """
    later, movers = slots.copy(), rows.movers
    rewards, discounts = np.zeros(len(slots), np.float32), np.ones(len(slots), np.float32)
    for index, first in enumerate(slots):
        slot, counted = first, 0
        while counted < steps:
            if rows.over[slot]:
                rewards[index] = discount**counted * rows.returns[slot, movers[first]]
                discounts[index] = 0
                break
            slot = (slot + games) % len(movers)
            if head <= slot < head + games or rows.fresh[slot]:
                break
            same = movers[slot] == movers[first]
            if same or zero_sum:
                counted += 1
                later[index] = slot
                discounts[index] = discount**counted * (1 if same else -1)
    return later, rewards, discounts
