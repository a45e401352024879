"""Supervised learning of a policy and a value, for `alphazero`, `imitate` and `value`."""

from collections.abc import Iterable

import numpy as np
import tensorflow as tf

from arena.learning.data.augmentation import Symmetries
from arena.learning.data.examples import Examples
from arena.learning.networks.losses import log_policy
from arena.learning.networks.optimisers import Optimiser
from arena.learning.networks.policy_value import Network, Tensor
from arena.learning.run.options import Options
from arena.learning.run.run import Run


class SupervisedLearner:
    """Fits a network to examples by Adam, each example under a random symmetry if wanted."""

    def __init__(
        self, run: Run, options: Options, network: Network, value_weight: float, symmetries: bool
    ) -> None:
        self._run, self._network, self._value_weight = run, network, value_weight
        self._symmetries = Symmetries(run.game, symmetries)
        self.optimiser = Optimiser("adam", options, network.trainable_variables)
        self.rng = np.random.default_rng([options.seed, run.steps])

    def learn(self, batches: Iterable[Examples]) -> dict[str, Tensor]:
        """Take a step on each batch. Returns the last one's metrics, or none if there was none."""
        self.optimiser.anneal(self._run.progress)
        metrics = {}
        for batch in batches:
            metrics = self._step(batch.augmented(self._symmetries, self.rng))
        return metrics

    @tf.function(autograph=False)  # type: ignore[untyped-decorator]
    def _step(self, batch: Examples) -> dict[str, Tensor]:
        """Descend the policy's cross-entropy plus the value's weighted squared error."""
        network = self._network
        encodings = tf.reshape(tf.cast(batch.encodings, tf.float32), (-1, *network.encoding_shape))
        with tf.GradientTape() as tape:
            logits, values, _ = network.call(encodings, None)
            policy = log_policy(logits, batch.legal)
            policy_loss = -tf.reduce_mean(tf.reduce_sum(batch.policies * policy, 1))
            value_loss = tf.reduce_mean(tf.square(values - batch.values))
            loss = policy_loss + self._value_weight * value_loss
        norm = self.optimiser.descend(tape, loss)
        return {"policy_loss": policy_loss, "value_loss": value_loss, "gradient_norm": norm}
