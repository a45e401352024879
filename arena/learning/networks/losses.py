"""The terms of policy losses, and the supervised loss. Illegal actions have no probability."""

import tensorflow as tf

from arena.learning.data.examples import Examples
from arena.learning.networks.optimisers import Optimiser
from arena.learning.networks.policy_value import Network, Tensor

ILLEGAL_LOGIT = -1e9
"""Finite, so that an illegal action's share of an entropy is 0 and not 0 times infinity."""


def log_policy(logits: Tensor, legal: Tensor) -> Tensor:
    return tf.nn.log_softmax(tf.where(legal, logits, ILLEGAL_LOGIT))


def taken(per_action: Tensor, actions: Tensor) -> Tensor:
    """The entries of the actions that were played."""
    return tf.reduce_sum(per_action * tf.one_hot(actions, per_action.shape[-1]), -1)


def mean_entropy(log_probabilities: Tensor) -> Tensor:
    return -tf.reduce_mean(tf.reduce_sum(tf.exp(log_probabilities) * log_probabilities, -1))


def mean_kl(old: Tensor, new: Tensor) -> Tensor:
    """KL(old || new), of two policies' log probabilities."""
    return tf.reduce_mean(tf.reduce_sum(tf.exp(old) * (old - new), -1))


def fit(
    network: Network, optimiser: Optimiser, value_weight: float, batch: Examples
) -> dict[str, Tensor]:
    """Descend the policy's cross-entropy plus the value's weighted squared error."""
    encodings = tf.reshape(tf.cast(batch.encodings, tf.float32), (-1, *network.encoding_shape))
    with tf.GradientTape() as tape:
        logits, values, _ = network.call(encodings, None)
        policy = log_policy(logits, batch.legal)
        policy_loss = -tf.reduce_mean(tf.reduce_sum(batch.policies * policy, 1))
        value_loss = tf.reduce_mean(tf.square(values - batch.values))
        loss = policy_loss + value_weight * value_loss
    norm = optimiser.descend(tape, loss)
    return {"policy_loss": policy_loss, "value_loss": value_loss, "gradient_norm": norm}
