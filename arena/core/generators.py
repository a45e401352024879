"""Agents' NumPy generators. Only an agent that asks for its generator needs this, or NumPy."""

from functools import cached_property
from hashlib import shake_128
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence


def make_generator(seed: int) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64(_HashedSeed(seed)))  # type: ignore[arg-type]


class _HashedSeed(ISpawnableSeedSequence):
    """Expands a seed with one hash. NumPy's `SeedSequence` takes as long as two whole moves."""

    def __init__(self, entropy: int) -> None:
        self.entropy = entropy

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        size = n_words * np.dtype(dtype).itemsize
        return np.frombuffer(shake_128(b"%d" % self.entropy).digest(size), dtype)

    def spawn(self, n_children: int) -> Any:
        return self._parent.spawn(n_children)

    @cached_property
    def _parent(self) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.entropy)
