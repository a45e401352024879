"""AlphaZero (Silver and others, 2018): a network learns from the search that it guides."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

import numpy as np
import tensorflow as tf
from pydantic import Field

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.specs import Spec
from arena.learning.acting.actor_pool import start_actors
from arena.learning.data.augmentation import Symmetries
from arena.learning.data.examples import ExampleReplay
from arena.learning.networks.losses import fit
from arena.learning.networks.optimisers import Optimiser
from arena.learning.networks.policy_value import Network
from arena.learning.run.checkpointing import checkpointing
from arena.learning.run.evaluation import Gate
from arena.learning.run.options import Count, Options, Positive, Server, Share, Size, Weight
from arena.learning.run.run import Run
from arena.learning.trainers.alphazero.self_play import SelfPlay, SelfPlayConfig


@dataclass(frozen=True, kw_only=True)
class AlphaZero(Options):
    """Workers play while this process learns. A step is one searched move."""

    network: Literal["mlp", "residual_mlp", "residual"] = "residual_mlp"
    learning_rate: Positive = 1.5e-3
    workers: Annotated[int, Field(ge=0, le=256)] = 1
    """Self-play processes. With 0, this process plays and learns in turn."""
    server: Server | None = None
    """A server of this run's folder, on which workers evaluate in place of their own copies."""
    games: Annotated[int, Field(ge=1, le=65_536)] = 512
    """How many games each worker plays at once."""
    moves: Annotated[int, Field(ge=1, le=4096)] = 8
    """Moves in each game before a worker reports, and takes the newest network."""
    simulations: Annotated[int, Field(ge=2, le=100_000)] = 48
    exploration: Positive = 1.5
    noise: Literal["gumbel", "dirichlet"] = "gumbel"
    opening_plies: Annotated[int, Field(ge=0, le=1000)] = 16
    """A game starts with up to this many random moves."""
    outcome_share: Share = 0.7
    """The λ of the value's target: 1 is the game's outcome, and 0 the search's value."""
    symmetries: bool = True
    window: Size = 1_000_000
    """The most positions to learn from. Until the run is long, it is their newest third."""
    reuse: Positive = 3.0
    """How many times a position is learnt from, on average."""
    batch_size: Size = 512
    value_weight: Weight = 2.0
    gate_games: Annotated[int, Field(ge=0)] = 0
    """If above 0, a version takes over self-play only by beating the best in this many games."""
    versions: Count = 20
    score_seconds: Positive = 120.0

    def make_network(self, game: Game) -> Network:
        return Network(game, self, bounded_value=True)

    def train(self, run: Run) -> None:
        game = run.game
        if game.simultaneous or not game.perfect_information:
            raise InputError(
                f"alphazero needs one mover at a time and nothing hidden, unlike {game}. Try ppo."
            )
        network = self.make_network(game)
        optimiser = Optimiser("adam", self, network.trainable_variables)
        update = tf.function(partial(fit, network, optimiser, self.value_weight), autograph=False)
        replay = ExampleReplay(self.window, self.batch_size, self.reuse)
        symmetries = Symmetries(game, self.symmetries)
        rng = np.random.default_rng([self.seed, run.steps])
        agent = Spec("alphazero", options={"simulations": self.simulations})
        gate = Gate(run, agent, self.gate_games)
        with (
            start_actors(run, self.workers, partial(SelfPlay, self.config()), self.seed) as pool,
            checkpointing(run, self, network, [*optimiser.state, gate], agent) as checkpointer,
        ):
            metrics = {}
            while run.going():
                player = checkpointer.exported(
                    self.server, gate.judge() if self.gate_games else None
                )
                added = sum(map(replay.add, pool.exchange(player)))
                optimiser.anneal(run.progress)
                for batch in replay.batches(added, rng):
                    metrics = update(batch.augmented(symmetries, rng))
                run.status |= {name: float(metrics[name]) for name in metrics if "loss" in name}
                checkpointer.record(added, metrics)
        if self.gate_games and not run.interrupted:
            gate.judge()

    def config(self) -> SelfPlayConfig:
        return SelfPlayConfig(
            games=self.games,
            moves=self.moves,
            simulations=self.simulations,
            exploration=self.exploration,
            gumbel=self.noise == "gumbel",
            opening_plies=self.opening_plies,
            outcome_share=self.outcome_share,
        )
