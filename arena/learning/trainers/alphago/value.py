"""AlphaGo's value network (Silver and others, 2016): who wins when a policy plays itself.

A game's positions differ little and share one result, so a network that is shown them all learns
the games by heart. This one is shown one position of each game.
"""

import logging
from collections import deque
from dataclasses import dataclass
from functools import partial

import numpy as np

from arena.core.game import Game
from arena.learning.acting.actor_pool import start_actors
from arena.learning.data.examples import ExampleReplay
from arena.learning.networks.policy_value import Network
from arena.learning.networks.supervised import SupervisedLearner
from arena.learning.run.checkpointing import Checkpointer
from arena.learning.run.options import BatchSize, Count, FeedForward, Positive, Size, Weight
from arena.learning.run.run import Run
from arena.learning.trainers.alphago.value_sampling import SampledGames, SamplingOptions
from arena.models.folder import NETWORK_FILE, read_file, read_manifest, version_path
from arena.models.inference import Runner

TESTED_GAMES = 4096
"""The error is reported over this many of the newest games, each taken before it was learnt."""

_log = logging.getLogger("arena")


@dataclass(frozen=True, kw_only=True)
class Value(SamplingOptions):
    """Learns the value of the policy that `--from` names. A step is one game.

    The network's own policy is held to that one, so the folder still plays when entered alone.
    """

    network: FeedForward = "auto"
    symmetries: bool = True
    window: Size = 50_000
    """The most games to learn from. Until the run is long, it is their newest third."""
    reuse: Positive = 8.0
    """How many times a position is learnt from, on average."""
    batch_size: BatchSize = 32
    value_weight: Weight = 4.0
    """The weight of the value's error, beside that of holding the policy."""
    versions: Count = 10
    score_seconds: Positive = 120.0

    def make_network(self, game: Game) -> Network:
        return Network(game, self, bounded_value=True)

    def train(self, run: Run) -> None:
        if run.source is None and run.checkpoint is None:
            _log.warning("without --from POLICY, value learns the value of random play")
        network = self.make_network(run.game)
        learner = SupervisedLearner(run, self, network, self.value_weight, self.symmetries)
        replay = ExampleReplay(self.window, self.batch_size, self.reuse)
        errors: deque[float] = deque(maxlen=TESTED_GAMES)
        make_actor = partial(SampledGames, self.narrowed(SamplingOptions))
        with (
            start_actors(run, self.workers, make_actor, self.seed) as pool,
            Checkpointer(run, self, network, learner.optimiser.state) as checkpointer,
        ):
            first = version_path(run.path, 0)  # It is the policy, even when the run is resumed.
            policy = read_file(first, read_manifest(first), NETWORK_FILE)
            while run.going():
                for examples in pool.exchange(policy):
                    if not len(examples.values):
                        continue
                    guesses = Runner(checkpointer.files()[NETWORK_FILE])(examples.encodings).values
                    errors.extend(np.square(guesses - examples.values))
                    run.status["error on new games"] = error = float(np.mean(errors))
                    added = replay.add(examples)
                    metrics = learner.learn(replay.batches(added, learner.rng))
                    checkpointer.record(added, metrics | {"error_on_new_games": error})
