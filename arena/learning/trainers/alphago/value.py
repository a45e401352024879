"""AlphaGo's value network (Silver and others, 2016): who wins when a policy plays itself.

A game's positions differ little and share one result, so a network that is shown them all learns
the games by heart. This one is shown one position of each game.
"""

import logging
from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

import numpy as np
import tensorflow as tf
from pydantic import Field

from arena.core.game import Game
from arena.learning.acting.actor_pool import start_actors
from arena.learning.data.augmentation import Symmetries
from arena.learning.data.examples import ExampleReplay
from arena.learning.networks.losses import fit
from arena.learning.networks.optimisers import Optimiser
from arena.learning.networks.policy_value import Network
from arena.learning.run.checkpointing import checkpointing
from arena.learning.run.options import Count, Options, Positive, Size, Weight
from arena.learning.run.run import Run
from arena.learning.trainers.alphago.value_sampling import SampledGames, SamplingConfig
from arena.models.folder import NETWORK_FILE, read_file, read_manifest, version_path
from arena.models.inference import Runner

TESTED_GAMES = 4096
"""The error is reported over this many of the newest games, each taken before it was learnt."""

Temperature = Annotated[float, Field(ge=0.01, le=1000)]

_log = logging.getLogger("arena")


@dataclass(frozen=True, kw_only=True)
class Value(Options):
    """Learns the value of the policy that `--from` names. A step is one game.

    The network's own policy is held to that one, so the folder still plays when entered alone.
    """

    network: Literal["auto", "mlp", "residual_mlp", "residual"] = "auto"
    workers: Annotated[int, Field(ge=0, le=256)] = 1
    """Processes that play the games. With 0, this process plays and learns in turn."""
    games: Annotated[int, Field(ge=1, le=65_536)] = 256
    """How many games each worker plays at once."""
    opening_plies: Annotated[int, Field(ge=0, le=1000)] = 12
    """A game that hides nothing starts with up to this many random moves."""
    temperature: Temperature = 0.5
    """How loosely the policy plays: 1 is as it was trained, and less is nearer its best move."""
    detour_temperature: Temperature = 2.0
    """The same, for the move that leads to the position kept."""
    symmetries: bool = True
    window: Size = 50_000
    """The most games to learn from. Until the run is long, it is their newest third."""
    reuse: Positive = 8.0
    """How many times a position is learnt from, on average."""
    batch_size: Annotated[int, Field(ge=1, le=65_536)] = 32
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
        optimiser = Optimiser("adam", self, network.trainable_variables)
        update = tf.function(partial(fit, network, optimiser, self.value_weight), autograph=False)
        replay = ExampleReplay(self.window, self.batch_size, self.reuse)
        symmetries = Symmetries(run.game, self.symmetries)
        rng = np.random.default_rng([self.seed, run.steps])
        errors: deque[float] = deque(maxlen=TESTED_GAMES)
        with (
            start_actors(
                run, self.workers, partial(SampledGames, self.sampling()), self.seed
            ) as pool,
            checkpointing(run, self, network, optimiser.state) as checkpointer,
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
                    added, metrics = replay.add(examples), {}
                    optimiser.anneal(run.progress)
                    for batch in replay.batches(added, rng):
                        metrics = update(batch.augmented(symmetries, rng))
                    checkpointer.record(added, metrics | {"error_on_new_games": error})

    def sampling(self) -> SamplingConfig:
        return SamplingConfig(
            games=self.games,
            opening_plies=self.opening_plies,
            temperature=self.temperature,
            detour_temperature=self.detour_temperature,
        )
