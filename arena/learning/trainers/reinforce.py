"""REINFORCE (Williams, 1992), with a learnt baseline."""

from dataclasses import dataclass
from functools import partial

import tensorflow as tf

from arena.core.game import Game
from arena.learning.acting.action_selection import sample
from arena.learning.acting.rollout_collector import collect_rollouts
from arena.learning.data.gae import with_targets
from arena.learning.data.trajectory import Batch
from arena.learning.networks.losses import log_policy, mean_entropy, taken
from arena.learning.networks.optimisers import Optimiser
from arena.learning.networks.policy_value import Network, Tensor
from arena.learning.run.options import OptimiserName, Positive, RolloutOptions, Size, Weight
from arena.learning.run.run import Run


@dataclass(frozen=True, kw_only=True)
class Reinforce(RolloutOptions):
    """One policy-gradient step a rollout. The baseline has its own torso and its own optimiser.

    A return runs to the end of its game, or to the baseline's value where the rollout ends first.
    """

    games: Size = 64
    rollout_steps: Size = 16
    learning_rate: Positive = 3e-3
    optimiser: OptimiserName = "adam"
    baseline_optimiser: OptimiserName = "adam"
    baseline_learning_rate: Positive = 3e-3
    entropy_weight: Weight = 0.05
    temperature: Positive = 1.0
    """Of the softmax that the learner plays and improves. An imitated policy is far weaker when
    drawn from than when greedy, so at 1 it would learn to beat blunders."""

    def make_network(self, game: Game) -> Network:
        return Network(game, self, noisy=self.noisy, separate_baseline=True)

    def train(self, run: Run) -> None:
        network = self.make_network(run.game)
        policy_weights, baseline_weights = network.split_weights()
        of_policy = Optimiser(self.optimiser, self, policy_weights)
        of_baseline = Optimiser(self.baseline_optimiser, self, baseline_weights)
        update = tf.function(partial(self.update, network, of_policy, of_baseline), autograph=False)
        with collect_rollouts(run, self, network, of_policy.state + of_baseline.state) as collector:
            while run.going():
                rollout = collector.play(partial(sample, temperature=self.temperature))
                of_policy.anneal(run.progress)
                of_baseline.anneal(run.progress, self.baseline_learning_rate / self.learning_rate)
                batch = with_targets(rollout, self.discount, normalise=True)
                collector.record(rollout, update(batch))

    def update(
        self, network: Network, of_policy: Optimiser, of_baseline: Optimiser, batch: Batch
    ) -> dict[str, Tensor]:
        with tf.GradientTape(persistent=True) as tape:
            logits, values = network.unroll(batch)
            policy = log_policy(logits / self.temperature, batch.legal)
            bonus = 0.0 if self.noisy else self.entropy_weight * mean_entropy(policy)
            policy_loss = -tf.reduce_mean(taken(policy, batch.actions) * batch.advantages) - bonus
            value_loss = tf.reduce_mean(tf.square(values - batch.targets))
        return {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "gradient_norm": of_policy.descend(tape, policy_loss),
            "baseline_gradient_norm": of_baseline.descend(tape, value_loss),
        }
