"""MuZero (Schrittwieser et al., 2020): learn a model of the game, and improve by searching it."""

from dataclasses import dataclass, fields, replace
from functools import partial
from math import ceil
from typing import Annotated, Literal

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
from arena.learning.run.checkpointing import checkpointing
from arena.learning.run.options import (
    Count,
    OptimiserName,
    Options,
    Positive,
    Server,
    Share,
    Size,
    Weight,
)
from arena.learning.run.run import Run
from arena.learning.trainers.muzero.network import MuZeroNetwork
from arena.learning.trainers.muzero.replay import GameReplay, Unrolls
from arena.learning.trainers.muzero.self_play import SelfPlay, SelfPlayConfig
from arena.learning.trainers.muzero.support import from_logits, to_distribution

AGENT = Spec("muzero", options={"simulations": 32})
SHOWN = ("policy_loss", "value_loss", "reward_loss")
BOARD_FILTERS = 16
LEAST_VARIANCE = 1e-6


@dataclass(frozen=True, kw_only=True)
class MuZero(Options):
    """`network`, `width` and `depth` describe the representation. A step is one self-play move.

    The replay is not in a checkpoint: a resumed run fills it again.
    """

    network: Literal["auto", "mlp", "residual_mlp", "residual"] = "auto"
    """`auto` is `residual` for any board, with 16 filters unless `width` says, or else `mlp`."""
    cell: Literal["gru", "lstm"] = "gru"
    hidden_size: Annotated[int, Field(ge=2, le=1024)] = 96
    """The cell's units. The layers before and after it have twice as many."""
    action_embedding: Annotated[int, Field(ge=0, le=1024)] = 0
    """The length of an action's learned vector. With 0, actions stay one-hot."""
    support_size: Annotated[int, Field(ge=1, le=300)] = 2
    """Atoms on each side of zero, in a distribution of values or rewards."""

    workers: Annotated[int, Field(ge=0, le=1024)] = 0
    """Self-play processes. With 0, the learner takes turns to play and to learn."""
    server: Server | None = None
    """A server of this run's folder, on which workers evaluate in place of their own copies."""
    games: Annotated[int, Field(ge=1, le=65_536)] = 128
    """How many games a worker plays at once."""
    opening_plies: Annotated[int, Field(ge=0, le=1000)] = 12
    """A game starts with up to this many random moves."""
    simulations: Annotated[int, Field(ge=1, le=10_000)] = 8
    considered_actions: Count = 8
    """How many of the root's actions enter sequential halving."""
    value_scale: Positive = 0.2
    """How far the search's values count against its prior."""
    epsilon: Share = 0.1
    """The share of moves that are played at random."""

    discount: Share = 0.99
    unroll_steps: Annotated[int, Field(ge=1, le=50)] = 3
    return_steps: Annotated[int, Field(ge=1, le=10_000)] = 4
    """How many moves a value target follows before it takes the search's value."""
    replay_size: Size = 32_768
    priority_exponent: Share = 0.5
    """0 samples the replay uniformly."""
    importance_exponent: Share = 0.5
    """How much of the priorities' bias is undone at first. It rises to 1 over the budget."""
    batch_size: Annotated[int, Field(ge=1, le=65_536)] = 128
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
        torso = self
        if self.network == "auto" and game.offers("encode") and len(game.encoding_shape) == 3:
            # Rewards are rare, and a convolution learns to see one in all places at once.
            torso = replace(self, network="residual", width=self.width or BOARD_FILTERS)
        return MuZeroNetwork(
            game,
            torso,
            cell=self.cell,
            hidden_size=self.hidden_size,
            action_embedding=self.action_embedding,
            support_size=self.support_size,
        )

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
        config = SelfPlayConfig(
            **{each.name: getattr(self, each.name) for each in fields(SelfPlayConfig)}
        )
        with (
            checkpointing(run, self, network, optimiser.state, AGENT) as checkpointer,
            start_actors(run, self.workers, partial(SelfPlay, config), self.seed) as pool,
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
    """So that the gradient that reaches the first step does not grow with the unroll."""
    return (tensor + tf.stop_gradient(tensor)) / 2
