"""A ring of recent decisions, sampled uniformly or by priority (Schaul et al., 2016)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.learning.data.trajectory import Batch, Flags, Indices, Rollout
from arena.models.inference import Floats
from arena.search.jit.decorators import kernel

PRIORITY_FLOOR = 1e-3
"""Added to every error, so that no decision is never drawn again."""


class Transitions(NamedTuple):
    """Sampled decisions. The n-step target of each is `rewards + discounts * value(after)`."""

    slots: Indices
    before: Batch
    actions: Indices
    rewards: Floats
    discounts: Floats
    """Negative where `after` is the other player's turn, and 0 where the game ended first."""
    after: Batch
    weights: Floats
    """Importance weights, the largest 1. A decision that nothing follows yet has 0."""


class Priorities:
    """How likely each slot of a replay is to be drawn. One that was never filled is never drawn.

    `exponent` is 0 for uniform sampling, and 1 for sampling in proportion to error.
    """

    def __init__(self, slots: int, exponent: float) -> None:
        # A sum tree: node n holds the sum of nodes 2n and 2n + 1, and the leaves are priorities.
        self._tree = np.zeros(2 << (slots - 1).bit_length())
        self._exponent, self._highest = exponent, 1.0

    def renew(self, slots: Indices) -> None:
        """These slots hold new experience, which gets the highest priority yet seen."""
        _set_priorities(self._tree, slots, np.full(len(slots), self._highest))

    def update(self, slots: Indices, errors: Floats) -> None:
        priorities = (np.abs(errors, dtype=np.float64) + PRIORITY_FLOOR) ** self._exponent
        self._highest = priorities.max(initial=self._highest)
        _set_priorities(self._tree, slots, priorities)

    def draw(
        self, count: int, correction: float, rng: np.random.Generator
    ) -> tuple[Indices, Floats]:
        """Slots, and weights up to 1 that undo the share `correction` of the priorities' bias."""
        masses = (np.arange(count) + rng.random(count)) * (self._tree[1] / count)
        slots = _find(self._tree, masses)
        weights = self._tree[len(self._tree) // 2 + slots] ** -correction
        return slots, (weights / weights.max()).astype(np.float32)


class Replay:
    """Slot `row * games + game` holds a decision, so a game's next is `games` slots further on."""

    def __init__(
        self,
        capacity: int,
        games: int,
        features: int,
        actions: int,
        players: int,
        priority_exponent: float,
    ) -> None:
        self._games = games
        self._capacity = size = capacity // games * games
        self._encodings = np.zeros((size, features), np.float32)
        self._legal = np.zeros((size, actions), np.bool_)
        self._actions, self._movers = np.zeros((2, size), np.int64)
        self._over, self._fresh = np.zeros((2, size), np.bool_)
        self._returns = np.zeros((size, players), np.float32)
        self._priorities = Priorities(size, priority_exponent)
        self._added = 0
        self._mirrored = False

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, rollout: Rollout) -> None:
        """Overwrite the oldest decisions. New ones get the highest priority yet seen."""
        batch, count = rollout.batch, rollout.batch.actions.size
        slots = (self._added + np.arange(count)) % self._capacity
        self._encodings[slots] = batch.encodings.reshape(count, -1)
        self._legal[slots] = batch.legal.reshape(count, -1)
        self._actions[slots] = batch.actions.ravel()
        self._movers[slots] = batch.movers.ravel()
        self._over[slots] = batch.over.ravel()
        self._fresh[slots] = False
        self._fresh[slots[: self._games]] = rollout.fresh
        self._returns[slots] = rollout.returns.reshape(count, -1)
        self._priorities.renew(slots)
        self._added += count
        self._mirrored = rollout.mirrored

    def sample(
        self, count: int, steps: int, discount: float, correction: float, rng: np.random.Generator
    ) -> Transitions:
        """`correction` is how much of the priorities' bias the weights undo, from 0 to 1."""
        slots, weights = self._priorities.draw(count, correction, rng)
        head = self._added % self._capacity
        later, rewards, discounts = _look_ahead(
            self._movers,
            self._over,
            self._fresh,
            self._returns,
            self._mirrored,
            self._games,
            head,
            slots,
            steps,
            discount,
        )
        known = (later != slots) | (discounts == 0)
        return Transitions(
            slots,
            Batch.of_positions(self._encodings[slots], self._legal[slots]),
            self._actions[slots],
            rewards,
            discounts,
            Batch.of_positions(self._encodings[later], self._legal[later]),
            known * weights,
        )

    def prioritise(self, slots: Indices, errors: Floats) -> None:
        self._priorities.update(slots, errors)


@kernel
def _set_priorities(
    tree: NDArray[np.float64], slots: Indices, priorities: NDArray[np.float64]
) -> None:
    for index, slot in enumerate(slots):
        node = len(tree) // 2 + slot
        tree[node] = priorities[index]
        while node > 1:
            node //= 2
            tree[node] = tree[2 * node] + tree[2 * node + 1]


@kernel
def _find(tree: NDArray[np.float64], masses: NDArray[np.float64]) -> Indices:
    """For each mass, the slot at which the running sum of priorities passes it."""
    leaves, slots = len(tree) // 2, np.empty(len(masses), np.int64)
    for index, mass in enumerate(masses):
        node = 1
        while node < leaves:
            node *= 2
            if mass >= tree[node] and tree[node + 1] > 0:  # Rounding must not reach an empty slot.
                mass -= tree[node]
                node += 1
        slots[index] = node - leaves
    return slots


@kernel
def _look_ahead(
    movers: Indices,
    over: Flags,
    fresh: Flags,
    returns: Floats,
    mirrored: bool,
    games: int,
    head: int,
    slots: Indices,
    steps: int,
    discount: float,
) -> tuple[Indices, Floats, Floats]:
    """Follow each decision's game for `steps` decisions, or to its end, or as far as it is known.

    Unless the game is mirrored, only the same player's decisions count as steps.
    """
    later = slots.copy()
    rewards, discounts = np.zeros(len(slots), np.float32), np.ones(len(slots), np.float32)
    for index, first in enumerate(slots):
        slot, counted = first, 0
        while counted < steps:
            if over[slot]:
                rewards[index] = discount**counted * returns[slot, movers[first]]
                discounts[index] = 0
                break
            slot = (slot + games) % len(movers)
            if head <= slot < head + games or fresh[slot]:
                break
            same = movers[slot] == movers[first]
            if same or mirrored:
                counted += 1
                later[index] = slot
                discounts[index] = discount**counted * (1 if same else -1)
    return later, rewards, discounts
