"""Choosing one legal action for each row of a network's logits."""

from collections.abc import Callable

import numpy as np

from arena.core.arrays import BoolArray, Float32Array, Int64Array

Chooser = Callable[[Float32Array, BoolArray, np.random.Generator], Int64Array]


def greedy(logits: Float32Array, legal: BoolArray) -> Int64Array:
    """Each row's best legal action, even if the logits overflow: kernels do not check actions."""
    actions: Int64Array = np.where(legal, np.fmax(logits, np.finfo("f").min), -np.inf).argmax(-1)
    return actions


def sample(
    logits: Float32Array, legal: BoolArray, rng: np.random.Generator, temperature: float = 1.0
) -> Int64Array:
    """A draw from the softmax over the legal actions, by the Gumbel-max trick."""
    return greedy(logits + rng.gumbel(0, temperature, logits.shape).astype(np.float32), legal)


def epsilon_greedy(
    logits: Float32Array, legal: BoolArray, rng: np.random.Generator, epsilon: float
) -> Int64Array:
    exploring = rng.random((len(logits), 1)) < epsilon
    return greedy(np.where(exploring, rng.random(logits.shape, np.float32), logits), legal)
