"""The terms of policy losses. Illegal actions have no probability."""

import tensorflow as tf

from arena.learning.networks.policy_value import Tensor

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
