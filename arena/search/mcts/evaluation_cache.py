"""A cache of a network's outputs by position, so that a transposition costs no inference."""

from typing import NamedTuple

import numpy as np

from arena.core.arrays import Float32Array, Int64Array
from arena.search.jit.arrays import copy_array
from arena.search.jit.decorators import inner_kernel


class EvaluationCache(NamedTuple):
    """A direct-mapped table: a position's hash picks its slot, and the newest entry stays."""

    keys: Int64Array
    """(slots,): 0 marks an empty slot."""
    outputs: Float32Array
    """(slots, actions + 1): the logits, and then the value."""


def make_cache(actions: int, size: int) -> EvaluationCache:
    """A cache of at least `size` bytes, with a power of two of slots. Size 0 has no slots."""
    slots = 1 << (size // (4 * actions + 12)).bit_length() if size else 0
    return EvaluationCache(np.zeros(slots, np.int64), np.zeros((slots, actions + 1), np.float32))


@inner_kernel
def slot_of(cache: EvaluationCache, key: int) -> int:
    return key & len(cache.keys) - 1


@inner_kernel
def store(cache: EvaluationCache, key: int, logits: Float32Array, value: float) -> None:
    slot = slot_of(cache, key)
    cache.keys[slot] = key
    copy_array(logits, cache.outputs[slot])
    cache.outputs[slot, -1] = value


@inner_kernel
def hash_position(position: Int64Array, actor: int) -> int:
    """A key that is never 0. Each word is mixed in as SplitMix64 would."""
    key = np.uint64(0)
    for word in position:
        key = (key ^ np.uint64(word)) + np.uint64(0x9E3779B97F4A7C15)
        key = (key ^ key >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        key = (key ^ key >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        key ^= key >> np.uint64(31)
    return int(np.int64((key >> np.uint64(2) ^ np.uint64(actor)) | np.uint64(1 << 62)))
