"""Asynchronous advantage actor-critic (Mnih et al., 2016).

Each worker is a process with its own games and its own copy of the network. They write to the
shared weights and RMSProp statistics without locks. The first worker is the calling process,
and alone publishes and saves.

On a cluster no memory is shared. The calling process is then a parameter server: it applies each
gradient as it arrives, and answers with the weights.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import numpy as np
import tensorflow as tf
from pydantic import Field

from arena.core.arrays import Float32Array
from arena.core.game import Game
from arena.hosting.inline_agent import InlineAgent
from arena.hosting.packaging.program import Program
from arena.learning.acting.actor import Actor
from arena.learning.acting.actor_pool import start_actors
from arena.learning.acting.opponents import RemoteOpponent, open_opponent
from arena.learning.acting.rollout_collector import collect_rollouts
from arena.learning.data.gae import with_targets
from arena.learning.data.trajectory import Batch, Rollout
from arena.learning.networks.litert_export import Template, make_templates
from arena.learning.networks.losses import log_policy, mean_entropy, taken
from arena.learning.networks.optimisers import learning_rate
from arena.learning.networks.policy_value import Network, Tensor, assign_flat, flatten
from arena.learning.run.checkpointing import Checkpointer
from arena.learning.run.options import Positive, RolloutOptions, Share, Size, Weight
from arena.learning.run.run import Run
from arena.learning.trainers.a3c.shared_rmsprop import SharedArray, SharedRmsProp
from arena.models.folder import NETWORK_FILE
from arena.models.inference import Runner


@dataclass(frozen=True, kw_only=True)
class A3c(RolloutOptions):
    """Workers roll out `rollout_steps`, and each applies its gradient as soon as it has one."""

    workers: Annotated[int, Field(ge=1, le=256)] = 2
    games: Size = 32
    """How many games each worker steps at once."""
    rollout_steps: Size = 20
    gae_lambda: Share = 0.8
    """Mixes the n-step returns of every length. At 1, only the longest counts, as in the paper."""
    value_weight: Weight = 0.5
    entropy_weight: Weight = 0.03
    rmsprop_decay: Share = 0.99
    rmsprop_epsilon: Positive = 1e-5

    def make_network(self, game: Game) -> Network:
        return Network(game, self, noisy=self.noisy)

    def train(self, run: Run) -> None:
        network, folder = self.make_network(run.game), TemporaryDirectory(prefix="arena-a3c-")
        with folder as name:
            size = len(network.flat_weights())
            shared = SharedRmsProp(Path(name), size, self.rmsprop_decay, self.rmsprop_epsilon)
            if run.scheduler is None:
                self._share_memory(run, network, shared, folder)
            else:
                self._run_parameter_server(run, network, shared)

    def _share_memory(
        self, run: Run, network: Network, shared: SharedRmsProp, folder: TemporaryDirectory[str]
    ) -> None:
        steps = SharedArray(Path(folder.name, "steps"), np.zeros(self.workers, np.int64))
        with collect_rollouts(run, self, network, [shared.squares]) as collector:
            shared.weights.assign(network.flat_weights().numpy())
            shared.rate.assign(learning_rate(self, run.progress))
            worker, counted = Worker(self, network), 0
            make_actor = partial(_local_actor, self, run.path, collector.template, shared, steps)
            with (
                start_actors(run, self.workers - 1, make_actor, self.seed) as pool,
                pool.in_background() as check_workers,
            ):
                folder.cleanup()  # Every worker has mapped its files, so a killed run leaves none.
                while run.going():
                    shared.rate.assign(learning_rate(self, run.progress))
                    rollout = collector.play()
                    update = worker.learn(rollout)
                    shared.apply(update.gradient)
                    worker.pull(shared.weights.numpy())
                    check_workers()
                    earlier, counted = counted, int(steps.numpy().sum())
                    run.steps += counted - earlier
                    collector.record(rollout, update.metrics)

    def _run_parameter_server(self, run: Run, network: Network, shared: SharedRmsProp) -> None:
        rng = np.random.default_rng([self.seed, run.steps])
        template = make_templates(network)[NETWORK_FILE]
        with open_opponent(run.game, self, run.path, rng) as opponent_source:
            programs = [opponent_source.program] if isinstance(opponent_source, InlineAgent) else []
            make_actor = partial(_remote_actor, self, template, programs)
            with (
                start_actors(run, 0, make_actor, self.seed, programs) as pool,
                Checkpointer(run, self, network, [shared.squares]) as checkpointer,
            ):
                shared.weights.assign(network.flat_weights().numpy())
                published = Worker(self, network)
                while run.going():
                    past = opponent_source() if callable(opponent_source) else b""
                    for update in pool.exchange((shared.weights.numpy(), past), resend=False):
                        shared.rate.assign(learning_rate(self, run.progress))
                        shared.apply(update.gradient)
                        published.pull(shared.weights.numpy())
                        run.status["entropy"] = update.metrics["entropy"]
                        checkpointer.record(update.steps, update.metrics)

    def gradient(self, network: Network, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        with tf.GradientTape() as tape:
            logits, values = network.unroll(batch)
            policy = log_policy(logits, batch.legal)
            policy_loss = -tf.reduce_mean(taken(policy, batch.actions) * batch.advantages)
            value_loss = tf.reduce_mean(tf.square(values - batch.targets))
            entropy = mean_entropy(policy)
            bonus = 0.0 if self.noisy else self.entropy_weight * entropy
            loss = policy_loss + self.value_weight * value_loss - bonus
        gradient = flatten(tape.gradient(loss, network.trainable_variables))
        (gradient,), norm = tf.clip_by_global_norm([gradient], self.max_gradient_norm)
        return gradient, {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "gradient_norm": norm,
        }


class Update(NamedTuple):
    """The gradient of one rollout, with its number of steps and its losses."""

    gradient: Float32Array
    steps: int
    metrics: dict[str, float]


class Worker:
    """One local copy of the network."""

    def __init__(self, options: A3c, network: Network) -> None:
        self._options, self._network = options, network
        self._gradient = tf.function(partial(options.gradient, network), autograph=False)
        self._assign = tf.function(
            partial(assign_flat, network.trainable_variables), autograph=False
        )

    def pull(self, weights: Float32Array) -> None:
        self._assign(weights.copy())  # Other workers may be writing to them.

    def play(self, actor: Actor, template: Template, rng: np.random.Generator) -> Rollout:
        self._network.resample_noise(rng)
        weights = self._network.flat_weights(with_noise=True).numpy()
        return actor.play(Runner(template.fill(weights)))

    def learn(self, rollout: Rollout) -> Update:
        batch = with_targets(rollout, self._options.discount, self._options.gae_lambda)
        gradient, metrics = self._gradient(batch)
        numbers = {name: float(value) for name, value in metrics.items()}
        return Update(gradient.numpy(), rollout.batch.actions.size, numbers)


def _local_actor(
    options: A3c,
    folder: Path,
    template: Template,
    shared: SharedRmsProp,
    steps: SharedArray,
    game: Game,
    rng: np.random.Generator,
) -> Callable[[int], None]:
    """A worker on this machine. It learns until it is ended, and counts its steps in `steps`."""

    def work(number: int) -> None:
        network = options.make_network(game)
        worker = Worker(options, network)
        with (
            open_opponent(game, options, folder, rng) as opponent_source,
            closing(Actor(game, options, opponent_source, network.memory_width, rng)) as actor,
        ):
            while True:
                worker.pull(shared.weights.numpy())
                update = worker.learn(worker.play(actor, template, rng))
                shared.apply(update.gradient)
                steps.numpy()[number] += update.steps

    return work


def _remote_actor(
    options: A3c,
    template: Template,
    programs: Sequence[Program],
    game: Game,
    rng: np.random.Generator,
) -> Callable[[tuple[Float32Array, bytes]], Update]:
    """A cluster's worker. It is sent the weights, and a past version if that is its opponent."""
    network, remote = options.make_network(game), RemoteOpponent(game, options, programs)
    worker = Worker(options, network)
    actor = Actor(game, options, remote.opponent_source, network.memory_width, rng)

    def answer(request: tuple[Float32Array, bytes]) -> Update:
        weights, remote.past = request
        worker.pull(weights)
        return worker.learn(worker.play(actor, template, rng))

    return answer
