"""One step of supervised learning, for a network's policy and value together."""

import tensorflow as tf

from arena.learning.data.examples import Examples
from arena.learning.networks.losses import log_policy
from arena.learning.networks.optimisers import Optimiser
from arena.learning.networks.policy_value import Network, Tensor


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
