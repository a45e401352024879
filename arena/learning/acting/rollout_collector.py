"""The loop that rollout trainers share: play with the newest weights, learn, and publish."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from arena.hosting.inline_agent import InlineAgent
from arena.learning.acting.action_selection import Chooser, sample
from arena.learning.acting.actor import Actor, ShardedActor, shard_sizes
from arena.learning.acting.actor_pool import start_actors
from arena.learning.acting.opponents import open_opponent
from arena.learning.data.trajectory import Batch, Rollout, join_rollouts
from arena.learning.networks.litert_export import Template
from arena.learning.networks.losses import log_policy, mean_entropy, mean_kl
from arena.learning.networks.policy_value import Network
from arena.learning.run.checkpointing import Checkpointer, Metrics
from arena.learning.run.options import RolloutOptions
from arena.learning.run.run import Run
from arena.models.folder import NETWORK_FILE
from arena.models.inference import Runner

Play = Callable[[bytes, Chooser], Rollout]
"""Makes a rollout with the network in a LiteRT file."""


@contextmanager
def collect_rollouts(
    run: Run, options: RolloutOptions, network: Network, state: Sequence[Any]
) -> Iterator["RolloutCollector"]:
    """Yields a training loop's collector. `state` is checkpointed with the network's weights."""
    rng = np.random.default_rng([options.seed, run.steps])
    with (
        _start_play(run, options, network.memory_width, rng) as play,
        Checkpointer(run, options, network, state) as checkpointer,
    ):
        yield RolloutCollector(run, network, checkpointer, play, rng)


@contextmanager
def _start_play(
    run: Run, options: RolloutOptions, memory_width: int, rng: np.random.Generator
) -> Iterator[Play]:
    with open_opponent(run.game, options, run.path, rng) as opponent_source:
        if run.scheduler is None:
            with closing(Actor(run.game, options, opponent_source, memory_width, rng)) as actor:
                yield lambda network, choose: actor.play(Runner(network), choose)
            return
        programs = [opponent_source.program] if isinstance(opponent_source, InlineAgent) else []
        make_actor = partial(ShardedActor, options.narrowed(RolloutOptions), programs, memory_width)
        shards = len(shard_sizes(options.games))
        with start_actors(run, 0, make_actor, options.seed, programs) as pool:

            def play(network: bytes, choose: Chooser) -> Rollout:
                past = opponent_source() if callable(opponent_source) else b""
                return join_rollouts(pool.play_shards(shards, (network, choose, past)))

            yield play


@dataclass
class RolloutCollector:
    """A trainer calls `play` for each rollout, and `record` once it has learnt from it."""

    _run: Run
    _network: Network
    _checkpointer: Checkpointer
    _play: Play
    rng: np.random.Generator

    @property
    def template(self) -> Template:
        return self._checkpointer.templates[NETWORK_FILE]

    def play(self, choose: Chooser = sample) -> Rollout:
        """A rollout by the network as it now stands, under fresh noise if it is noisy."""
        self._network.resample_noise(self.rng)
        self._played = self._network.flat_weights(with_noise=True).numpy()
        return self._play(self.template.fill(self._played), choose)

    def record(self, rollout: Rollout, metrics: Metrics) -> None:
        batch = rollout.batch
        self._checkpointer.record(batch.actions.size, metrics, lambda: self._inspect(batch))

    def _inspect(self, batch: Batch) -> Metrics:
        """Metrics of how the last update changed the policy and the values."""
        weights = self._network.flat_weights(with_noise=True).numpy()
        memory = batch.memory[0, np.arange(len(batch.movers[0])), batch.movers[0]]
        logits, values, _ = Runner(self.template.fill(weights))(batch.encodings[0], memory)
        before, after = (log_policy(each, batch.legal[0]) for each in (batch.logits[0], logits))
        self._run.status["entropy"] = entropy = float(mean_entropy(after))
        return {
            "entropy": entropy,
            "kl": mean_kl(before, after),
            "mean_value": values.mean(),
            "update_norm": np.linalg.norm(weights - self._played),
        }
