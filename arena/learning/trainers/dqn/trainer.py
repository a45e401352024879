"""Deep Q-learning, double (van Hasselt et al., 2016) and dueling (Wang et al., 2016)."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import tensorflow as tf

from arena.core.errors import InputError
from arena.core.game import Game
from arena.learning.acting.action_selection import epsilon_greedy
from arena.learning.acting.rollout_collector import collect_rollouts
from arena.learning.data.trajectory import Batch
from arena.learning.networks.losses import ILLEGAL_LOGIT, taken
from arena.learning.networks.optimisers import Optimiser
from arena.learning.networks.policy_value import Network, Tensor
from arena.learning.run.options import Count, OptimiserName, RolloutOptions, Share, Size
from arena.learning.run.run import Run
from arena.learning.trainers.dqn.replay import TransitionReplay, Transitions


@dataclass(frozen=True, kw_only=True)
class Dqn(RolloutOptions):
    """Learns action values from replay. The policy head holds the advantages.

    The replay is not in a checkpoint: a resumed run fills it again.
    """

    network: Literal["auto", "mlp", "residual"] = "auto"
    games: Size = 256
    rollout_steps: Size = 4
    optimiser: OptimiserName = "adam"
    return_steps: Count = 4
    """How many decisions a return follows before it bootstraps."""
    batch_size: Size = 512
    updates: Count = 1
    """Steps of the optimiser after each rollout."""
    replay_size: Size = 65_536
    priority_exponent: Share = 0.5
    """0 samples the replay uniformly."""
    importance_exponent: Share = 0.5
    """How much of the priorities' bias is undone at first. It rises to 1 over the budget."""
    sync_updates: Count = 10
    sync_share: Share = 1.0
    """Once in `sync_updates`, the target network moves this share of the way to the learner."""
    epsilon: Share = 0.1
    exploration_share: Share = 0.05
    """Epsilon falls from 1 to its final value over this share of the budget."""

    def __post_init__(self) -> None:
        if self.replay_size < (least := self.games * (self.rollout_steps + self.return_steps)):
            raise InputError(
                f"dqn: replay_size should be at least {least} with these games and steps"
            )

    def make_network(self, game: Game) -> Network:
        return Network(game, self, noisy=self.noisy)

    def train(self, run: Run) -> None:
        game = run.game
        network, target = self.make_network(game), self.make_network(game)
        optimiser = Optimiser(self.optimiser, self, network.trainable_variables)
        update = tf.function(partial(self.update, network, target, optimiser), autograph=False)
        sync = tf.function(partial(move_towards, target, network), autograph=False)
        replay = TransitionReplay(self.replay_size, self.games, self.priority_exponent)
        state, updates = optimiser.state + target.trainable_variables, 0
        with collect_rollouts(run, self, network, state) as collector:
            rng = collector.rng
            if run.checkpoint is None:
                sync(1.0)
            while run.going():
                rollout = collector.play(partial(epsilon_greedy, epsilon=self._epsilon(run)))
                replay.add(rollout)
                optimiser.anneal(run.progress)
                target.resample_noise(rng)
                correction = 1 - (1 - self.importance_exponent) * (1 - run.progress)
                for _ in range(self.updates):
                    sampled = replay.sample(
                        self.batch_size, self.return_steps, self.discount, correction, rng
                    )
                    errors, metrics = update(sampled)
                    known = sampled.weights > 0  # The others' errors have no target behind them.
                    replay.priorities.update(sampled.slots[known], errors.numpy()[known])
                    updates += 1
                    if updates % self.sync_updates == 0:
                        sync(self.sync_share)
                collector.record(rollout, metrics)

    def update(
        self, network: Network, target: Network, optimiser: Optimiser, sampled: Transitions
    ) -> tuple[Tensor, dict[str, Tensor]]:
        # The learner picks the next action and the target network values it.
        best = tf.argmax(action_values(network, sampled.after), -1)
        ahead = taken(action_values(target, sampled.after), best)
        targets = sampled.rewards + sampled.discounts * ahead
        with tf.GradientTape() as tape:
            errors = targets - taken(action_values(network, sampled.before), sampled.actions)
            loss = tf.reduce_mean(sampled.weights * tf.square(errors))
        return errors, {"value_loss": loss, "gradient_norm": optimiser.descend(tape, loss)}

    def _epsilon(self, run: Run) -> float:
        if self.noisy:
            return 0.0
        if run.progress >= self.exploration_share:
            return self.epsilon
        return 1 - (1 - self.epsilon) * run.progress / self.exploration_share


def action_values(network: Network, positions: Batch) -> Tensor:
    """(positions, actions): the value, plus each advantage less their mean over legal actions."""
    advantages, values = (each[0] for each in network.unroll(positions))
    legal = tf.cast(positions.legal[0], tf.float32)
    mean = tf.reduce_sum(legal * advantages, -1) / tf.reduce_sum(legal, -1)
    return tf.where(positions.legal[0], advantages + (values - mean)[:, None], ILLEGAL_LOGIT)


def move_towards(follower: Network, leader: Network, share: float) -> None:
    for behind, ahead in zip(follower.trainable_variables, leader.trainable_variables, strict=True):
        behind.assign((1 - share) * behind + share * ahead)
