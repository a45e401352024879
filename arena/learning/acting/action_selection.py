"""Choosing one legal action a row from a network's logits."""

from collections.abc import Callable

import numpy as np

from arena.learning.data.trajectory import Flags, Indices
from arena.models.inference import Floats

Chooser = Callable[[Floats, Flags, np.random.Generator], Indices]


def greedy(logits: Floats, legal: Flags) -> Indices:
    """Legal even if the logits have overflowed, as kernels do not check their actions."""
    actions: Indices = np.where(legal, np.fmax(logits, np.finfo("f").min), -np.inf).argmax(-1)
    return actions


def sample(logits: Floats, legal: Flags, rng: np.random.Generator) -> Indices:
    """A draw from the softmax over the legal actions, by the Gumbel-max trick."""
    return greedy(logits + rng.gumbel(size=logits.shape).astype(np.float32), legal)


def epsilon_greedy(
    logits: Floats, legal: Flags, rng: np.random.Generator, epsilon: float
) -> Indices:
    exploring = rng.random((len(logits), 1)) < epsilon
    return greedy(np.where(exploring, rng.random(logits.shape, np.float32), logits), legal)
