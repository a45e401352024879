"""Prioritised sampling of a replay buffer's slots (Schaul et al., 2016)."""

import numpy as np

from arena.core.arrays import Float32Array, Float64Array, Int64Array
from arena.search.jit.decorators import kernel

PRIORITY_FLOOR = 1e-3
"""Added to every error, so that no decision is never drawn again."""


class Priorities:
    """How likely each slot of a replay is to be drawn. One that was never filled is never drawn.

    `exponent` is 0 for uniform sampling, and 1 for sampling in proportion to error.
    """

    def __init__(self, slots: int, exponent: float) -> None:
        # A sum tree: node n holds the sum of nodes 2n and 2n + 1, and the leaves are priorities.
        self._tree = np.zeros(2 << (slots - 1).bit_length())
        self._exponent, self._highest = exponent, 1.0

    def renew(self, slots: Int64Array) -> None:
        """These slots hold new experience, which gets the highest priority yet seen."""
        _set_priorities(self._tree, slots, np.full(len(slots), self._highest))

    def update(self, slots: Int64Array, errors: Float32Array) -> None:
        priorities = (np.abs(errors, dtype=np.float64) + PRIORITY_FLOOR) ** self._exponent
        self._highest = priorities.max(initial=self._highest)
        _set_priorities(self._tree, slots, priorities)

    def draw(
        self, count: int, correction: float, rng: np.random.Generator
    ) -> tuple[Int64Array, Float32Array]:
        """Slots, and weights up to 1 that undo the share `correction` of the priorities' bias."""
        masses = (np.arange(count) + rng.random(count)) * (self._tree[1] / count)
        slots = _find(self._tree, masses)
        weights = self._tree[len(self._tree) // 2 + slots] ** -correction
        return slots, (weights / weights.max()).astype(np.float32)


@kernel
def _set_priorities(tree: Float64Array, slots: Int64Array, priorities: Float64Array) -> None:
    for index, slot in enumerate(slots):
        node = len(tree) // 2 + slot
        tree[node] = priorities[index]
        while node > 1:
            node //= 2
            tree[node] = tree[2 * node] + tree[2 * node + 1]


@kernel
def _find(tree: Float64Array, masses: Float64Array) -> Int64Array:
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
