"""Proximal policy optimisation (Schulman et al., 2017), with generalised advantages."""

from dataclasses import dataclass
from functools import partial

import tensorflow as tf

from arena.core.game import Game
from arena.learning.acting.rollout_collector import collect_rollouts
from arena.learning.data.gae import with_targets
from arena.learning.data.trajectory import Batch
from arena.learning.networks.losses import log_policy, mean_entropy, taken
from arena.learning.networks.optimisers import Optimiser
from arena.learning.networks.policy_value import Network, Tensor
from arena.learning.run.options import Count, OptimiserName, Positive, RolloutOptions, Share, Weight
from arena.learning.run.run import Run


@dataclass(frozen=True, kw_only=True)
class Ppo(RolloutOptions):
    """Several steps on each rollout, clipped so that the policy stays near the one that played."""

    optimiser: OptimiserName = "adam"
    epochs: Count = 1
    """Passes over each rollout."""
    minibatches: Count = 8
    """Steps in each pass."""
    clip: Positive = 0.2
    """An action's probability ratio earns nothing further than this from 1."""
    gae_lambda: Share = 0.8
    value_weight: Weight = 1.0
    entropy_weight: Weight = 0.1

    def make_network(self, game: Game) -> Network:
        return Network(game, self, noisy=self.noisy)

    def train(self, run: Run) -> None:
        network = self.make_network(run.game)
        optimiser = Optimiser(self.optimiser, self, network.trainable_variables)
        update = tf.function(partial(self.update, network, optimiser), autograph=False)
        with collect_rollouts(run, self, network, optimiser.state) as collector:
            while run.going():
                rollout = collector.play()
                batch = with_targets(rollout, self.discount, self.gae_lambda, normalise=True)
                optimiser.anneal(run.progress)
                for _ in range(self.epochs):
                    for minibatch in batch.shuffled(self.minibatches, collector.rng):
                        metrics = update(minibatch)
                collector.record(rollout, metrics)

    def update(self, network: Network, optimiser: Optimiser, batch: Batch) -> dict[str, Tensor]:
        with tf.GradientTape() as tape:
            logits, values = network.unroll(batch)
            policy = log_policy(logits, batch.legal)
            ratio = tf.exp(taken(policy - log_policy(batch.logits, batch.legal), batch.actions))
            clipped = tf.clip_by_value(ratio, 1 - self.clip, 1 + self.clip)
            gains = tf.minimum(ratio * batch.advantages, clipped * batch.advantages)
            policy_loss = -tf.reduce_mean(gains)
            value_loss = tf.reduce_mean(tf.square(values - batch.targets))
            bonus = 0.0 if self.noisy else self.entropy_weight * mean_entropy(policy)
            loss = policy_loss + self.value_weight * value_loss - bonus
        norm = optimiser.descend(tape, loss)
        return {"policy_loss": policy_loss, "value_loss": value_loss, "gradient_norm": norm}
