"""The positions that self-play has made lately, from which `alphazero` learns."""

import numpy as np

from arena.learning.trainers.alphazero.self_play import Examples

NEWEST_SHARE = 1 / 3
"""Early games are soon outgrown, so the window widens with the run, as KataGo's does."""


class Window:
    """A ring of examples. Encodings are kept at half precision, as they take most of the room."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._added, self._latest = capacity, 0, 0

    def add(self, examples: Examples) -> int:
        """Overwrite the oldest. Returns how many were added."""
        if not self._added:
            kinds = np.float16, np.bool_, np.float32, np.float32
            shapes = ((self._capacity, *field.shape[1:]) for field in examples)
            self._ring = Examples(*map(np.zeros, shapes, kinds))
        count = len(examples.values)
        slots = (self._added + np.arange(count)) % self._capacity
        for stored, new in zip(self._ring, examples, strict=True):
            stored[slots] = new
        self._added, self._latest = self._added + count, max(self._latest, count)
        return count

    def sample(self, count: int, rng: np.random.Generator) -> Examples:
        width = min(max(int(self._added * NEWEST_SHARE), self._latest), self._capacity)
        slots = (self._added - 1 - rng.integers(width, size=count)) % self._capacity
        return Examples._make(field[slots] for field in self._ring)
