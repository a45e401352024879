"""MuZero (Schrittwieser et al., 2020): learn a model of the game, and improve by searching it."""

from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Annotated

import numpy as np
import tensorflow as tf
from pydantic import Field

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.specs import Spec
from arena.learning.acting.actor_pool import start_actors
from arena.learning.data.augmentation import Symmetries
from arena.learning.networks.optimisers import Optimiser
from arena.learning.networks.policy_value import Tensor
from arena.learning.run.checkpointing import Checkpointer
from arena.learning.run.options import (
    BatchSize,
    FeedForward,
    OptimiserName,
    Positive,
    Share,
    Size,
    Weight,
)
from arena.learning.run.run import Run
from arena.learning.trainers.muzero.network import MuZeroNetwork, NetworkOptions
from arena.learning.trainers.muzero.replay import GameReplay, Unrolls
from arena.learning.trainers.muzero.self_play import SelfPlay, SelfPlayOptions
from arena.learning.trainers.muzero.support import from_logits, to_distribution

AGENT = Spec("muzero", options={"simulations": 32})
SHOWN = ("policy_loss", "value_loss", "reward_loss")
BOARD_FILTERS = 16
LEAST_VARIANCE = 1e-6


@dataclass(frozen=True, kw_only=True)
class MuZero(SelfPlayOptions, NetworkOptions):
    """`network`, `width` and `depth` describe the representation. A step is one self-play move.

    The replay is not in a checkpoint: a resumed run fills it again.
    """

    network: FeedForward = "auto"
    """`auto` is `residual` for any board, with 16 filters unless `width` says, or else `mlp`."""
    unroll_steps: Annotated[int, Field(ge=1, le=50)] = 3
    replay_size: Size = 32_768
    priority_exponent: Share = 0.5
    """0 samples the replay uniformly."""
    importance_exponent: Share = 0.5
    """How much of the priorities' bias is undone at first. It rises to 1 over the budget."""
    batch_size: BatchSize = 128
    reuse: Annotated[float, Field(gt=0, le=1000)] = 1.0
    """How many unrolls are learnt from, for each move that is played."""
    optimiser: OptimiserName = "adam"
    learning_rate: Positive = 3e-3
    value_weight: Weight = 1.0
    reward_weight: Weight = 5.0
    """High, as rewards are rare and the search learns nothing until it can see them."""
    reconstruction_weight: Weight = 1.0
    """Of decoding each hidden state to its position's encoding. The search never decodes."""

    def make_network(self, game: Game) -> MuZeroNetwork:
        options = self
        if self.network == "auto" and game.offers("encode") and len(game.encoding_shape) == 3:
            # Rewards are rare, and a convolution learns to see one in all places at once.
            options = replace(self, network="residual", width=self.width or BOARD_FILTERS)
        return MuZeroNetwork(game, options)

    def train(self, run: Run) -> None:
        game, rng = run.game, np.random.default_rng([self.seed, run.steps])
        if game.simultaneous or not game.perfect_information:
            raise InputError(
                f"muzero needs one mover at a time and nothing hidden, unlike {game}. Try ppo."
            )
        network = self.make_network(game)
        optimiser = Optimiser(self.optimiser, self, network.trainable_variables)
        update = tf.function(partial(self.update, network, optimiser), autograph=False)
        replay = GameReplay(self.replay_size, self.priority_exponent, Symmetries(game))
        make_actor = partial(SelfPlay, self.narrowed(SelfPlayOptions))
        with (
            Checkpointer(run, self, network, optimiser.state, AGENT) as checkpointer,
            start_actors(run, self.workers, make_actor, self.seed) as pool,
        ):
            while run.going():
                for decisions in pool.exchange(checkpointer.exported(self.server)):
                    replay.add(decisions)
                    optimiser.anneal(run.progress)
                    correction = 1 - (1 - self.importance_exponent) * (1 - run.progress)
                    for _ in range(ceil(self.reuse * len(decisions.left) / self.batch_size)):
                        slots, unrolls = replay.sample(
                            self.batch_size, self.unroll_steps, correction, rng
                        )
                        errors, metrics = update(unrolls)
                        replay.priorities.update(slots, errors.numpy())
                    run.status |= {name: float(metrics[name]) for name in SHOWN}
                    checkpointer.record(len(decisions.left), metrics)

    def update(
        self, network: MuZeroNetwork, optimiser: Optimiser, unrolls: Unrolls
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """One step of the optimiser. Returns each first position's value error, and the losses."""
        with tf.GradientTape() as tape:
            errors, losses = unrolled_losses(network, unrolls)
            weights = {
                "value": self.value_weight,
                "reward": self.reward_weight,
                "reconstruction": self.reconstruction_weight,
            }
            loss = sum(weights.get(name, 1.0) * each for name, each in losses.items())
        metrics = {f"{name}_loss": each for name, each in losses.items()}
        return errors, metrics | {"gradient_norm": optimiser.descend(tape, loss)}


def unrolled_losses(network: MuZeroNetwork, unrolls: Unrolls) -> tuple[Tensor, dict[str, Tensor]]:
    """The mover's value error at each first position, and the losses by name."""
    state, transitions = (first := network.represent(unrolls.encodings[0])), []
    for actions in tf.unstack(unrolls.actions):
        transitions.append(network.advance(state, actions))
        state = _halve_gradient(transitions[-1].hidden_states)
    # The heads take all the steps as one batch, which is much the quicker.
    later, reward_logits, mover_logits = (
        tf.concat(each, 0) for each in zip(*transitions, strict=True)
    )
    states = tf.concat([first, later], 0)
    policy_logits, value_logits = network.predict(states)

    # The first position counts as much as all the later ones together.
    steps, size = unrolls.movers.shape
    of_move = unrolls.weights / tf.reduce_sum(unrolls.weights) / steps * tf.ones((steps, 1))
    of_position = tf.concat([of_move[:1] * steps, of_move], 0)
    values = to_distribution(unrolls.values, network.atoms)
    rewards = to_distribution(unrolls.rewards, network.atoms)
    movers = tf.one_hot(unrolls.movers, network.players)
    losses = {
        "policy": _cross_entropy(unrolls.policies, policy_logits, of_position),
        "value": _cross_entropy(values, value_logits, of_position[..., None] / network.players),
        "reward": _cross_entropy(rewards, reward_logits, of_move[..., None] / network.players),
        "mover": _cross_entropy(movers, mover_logits, of_move * unrolls.playing[1:]),
        "reconstruction": _unexplained(
            unrolls.encodings, network.decoder(states), of_position * unrolls.playing
        ),
    }
    return unrolls.values[0, :, 0] - from_logits(value_logits[:size, 0], network.atoms), losses


def _cross_entropy(targets: Tensor, logits: Tensor, weights: Tensor) -> Tensor:
    logarithms = tf.reshape(tf.nn.log_softmax(logits), (1, -1))
    weighted = tf.reshape(weights[..., None] * targets, (1, -1))
    return -tf.matmul(weighted, logarithms, transpose_b=True)[0, 0]  # Far quicker than a sum.


def _unexplained(encodings: Tensor, decoded: Tensor, weights: Tensor) -> Tensor:
    """The squared error as a share of the variance, so that it suits any encoding's scale."""
    variance = tf.reduce_sum(tf.math.reduce_variance(encodings[0], 0)) + LEAST_VARIANCE
    errors = tf.reshape(decoded, encodings.shape) - encodings
    return 2 * tf.nn.l2_loss(tf.sqrt(weights)[..., None] * errors) / variance


def _halve_gradient(tensor: Tensor) -> Tensor:
    """The same values with half the gradient, so that a longer unroll does not enlarge it."""
    return (tensor + tf.stop_gradient(tensor)) / 2
