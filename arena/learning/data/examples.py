"""Positions with targets for supervised learning, and the replay buffer that holds them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from arena.core.arrays import BoolArray, Float32Array
from arena.learning.data.augmentation import Symmetries
from arena.learning.data.ring_buffer import RingBuffer

NEWEST_SHARE = 1 / 3
"""The newest share of all examples that is sampled, as in KataGo: early games are weak."""


class Examples(NamedTuple):
    """Positions with policy and value targets, one a row."""

    encodings: Float32Array
    legal: BoolArray
    policies: Float32Array
    values: Float32Array
    """The mover's return, scaled into [-1, 1]."""

    def augmented(self, symmetries: Symmetries, rng: np.random.Generator) -> "Examples":
        """The same examples, each under a random symmetry."""
        return Examples._make([*symmetries.shuffle(rng, *self[:-1]), self.values])


class ExampleReplay:
    """The replay buffer of `alphazero` and `value`. It samples its newest examples uniformly.

    `reuse` is how many times an example is sampled, on average.
    """

    def __init__(self, capacity: int, batch_size: int, reuse: float) -> None:
        self._buffer = RingBuffer[Examples](capacity)
        self._batch_size, self._reuse = batch_size, reuse
        self._largest_addition, self._batches_due = 0, 0.0

    def add(self, examples: Examples) -> int:
        """Store the examples, and return how many they are."""
        # Encodings take most of the room, so they are kept at half precision.
        self._buffer.add(Examples._make([examples.encodings.astype(np.float16), *examples[1:]]))
        self._largest_addition = max(self._largest_addition, len(examples.values))
        return len(examples.values)

    def batches(self, added: int, rng: np.random.Generator) -> Iterator[Examples]:
        """The batches that `added` new examples call for. A fraction of one is carried over."""
        due = self._batches_due + added * self._reuse / self._batch_size
        count, self._batches_due = divmod(due, 1)
        buffer = self._buffer
        window = min(max(int(buffer.added * NEWEST_SHARE), self._largest_addition), buffer.capacity)
        for _ in range(int(count)):
            ages = rng.integers(window, size=self._batch_size)
            yield buffer[(buffer.added - 1 - ages) % buffer.capacity]
