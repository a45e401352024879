"""Values and rewards as distributions over atoms that lie closest together near zero."""

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from arena.core.arrays import Float32Array, Float64Array
from arena.learning.networks.policy_value import Tensor

EPSILON = 0.001


def squash(values: ArrayLike) -> Float64Array:
    """h(x) = sign(x) (sqrt(|x| + 1) - 1) + εx, of Pohlen et al. (2018)."""
    values = np.asarray(values, np.float64)
    return np.asarray(np.sign(values) * (np.sqrt(np.abs(values) + 1) - 1) + EPSILON * values)


def unsquash(values: ArrayLike) -> Float64Array:
    """The inverse of `squash`."""
    values = np.asarray(values, np.float64)
    root = (np.sqrt(1 + 4 * EPSILON * (np.abs(values) + 1 + EPSILON)) - 1) / (2 * EPSILON)
    return np.asarray(np.sign(values) * (root**2 - 1))


def make_atoms(bound: float, each_side: int) -> Float32Array:
    """Returns from `-bound` to `bound`, with 0 in the middle, evenly spaced once squashed."""
    return unsquash(squash(bound) * np.arange(-each_side, each_side + 1) / each_side).astype("f")


def to_distribution(values: Tensor, atoms: Float32Array) -> Tensor:
    """(..., atoms): each value shared between the two atoms around it, so that it is their mean.

    The mean is that of the returns themselves. The paper's is of squashed returns, and so reads
    a 75% chance of winning 1 against losing 1 as 0.46.
    """
    # Each atom's share rises from 0 at the atom below to 1 at itself, and falls to the one above.
    passed = tf.clip_by_value((values[..., None] - atoms[:-1]) / np.diff(atoms), 0.0, 1.0)
    ends = tf.ones_like(passed[..., :1])
    return tf.concat([ends, passed], -1) - tf.concat([passed, 0 * ends], -1)


def from_logits(logits: Tensor, atoms: Float32Array) -> Tensor:
    """The mean of each distribution along the last axis."""
    return tf.reduce_sum(tf.nn.softmax(logits) * atoms, -1)
