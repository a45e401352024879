"""AlphaZero (Silver and others, 2018): a network learns from the search that it guides."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.specs import Spec
from arena.learning.acting.actor_pool import start_actors
from arena.learning.data.examples import ExampleReplay
from arena.learning.networks.policy_value import Network
from arena.learning.networks.supervised import SupervisedLearner
from arena.learning.run.checkpointing import Checkpointer, Metrics
from arena.learning.run.evaluation import Gate
from arena.learning.run.options import Count, Positive, Size, Weight
from arena.learning.run.run import Run
from arena.learning.trainers.alphazero.self_play import SelfPlay, SelfPlayOptions


@dataclass(frozen=True, kw_only=True)
class AlphaZero(SelfPlayOptions):
    """Workers play while this process learns. A step is one searched move."""

    network: Literal["mlp", "residual_mlp", "residual"] = "residual_mlp"
    learning_rate: Positive = 1.5e-3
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
        learner = SupervisedLearner(run, self, network, self.value_weight, self.symmetries)
        replay = ExampleReplay(self.window, self.batch_size, self.reuse)
        agent = Spec("alphazero", options={"simulations": self.simulations})
        gate = Gate(run, agent, self.gate_games)
        state = [*learner.optimiser.state, gate]
        make_actor = partial(SelfPlay, self.narrowed(SelfPlayOptions))
        with (
            start_actors(run, self.workers, make_actor, self.seed) as pool,
            Checkpointer(run, self, network, state, agent) as checkpointer,
        ):
            metrics: Metrics = {}
            while run.going():
                best = gate.judge() if self.gate_games else None
                finished = pool.exchange(checkpointer.exported(self.server, best))
                added = sum(map(replay.add, finished))
                metrics = learner.learn(replay.batches(added, learner.rng)) or metrics
                run.status |= {name: float(metrics[name]) for name in metrics if "loss" in name}
                checkpointer.record(added, metrics)
        if self.gate_games and not run.interrupted:
            gate.judge()
