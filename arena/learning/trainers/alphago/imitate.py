"""AlphaGo's supervised policy (Silver and others, 2016): predict the moves of stored games."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from arena.core.game import Game
from arena.learning.acting.action_selection import greedy
from arena.learning.data.match_dataset import DatasetFilter, Demonstrations, read_games
from arena.learning.networks.policy_value import Network
from arena.learning.networks.supervised import SupervisedLearner
from arena.learning.run.checkpointing import Checkpointer
from arena.learning.run.options import BatchSize, Count, FeedForward, Options, Positive, Weight
from arena.learning.run.run import Run
from arena.models.folder import NETWORK_FILE
from arena.models.inference import Runner

TESTED_POSITIONS = 4096
"""The most held-out positions on which a version's accuracy is measured."""
TEST_BATCH = 64


@dataclass(frozen=True, kw_only=True)
class Imitate(DatasetFilter, Options):
    """Learns a policy from the matches in the database. A step is one position learnt from."""

    network: FeedForward = "auto"
    batch_size: BatchSize = 32
    learning_rate: Positive = 1e-2
    symmetries: bool = True
    value_weight: Weight = 0.1
    """Small, as all of a game's positions share one result, which is soon learnt by heart."""
    versions: Count = 10
    score_seconds: Positive = 120.0

    def make_network(self, game: Game) -> Network:
        return Network(game, self, bounded_value=True)

    def train(self, run: Run) -> None:
        network = self.make_network(run.game)
        games = read_games(run.game, run.db, self)
        demonstrations = Demonstrations(run.game, games.actions)
        tested = np.random.default_rng(0).permutation(games.held_out)[:TESTED_POSITIONS]
        learner = SupervisedLearner(run, self, network, self.value_weight, self.symmetries)
        with Checkpointer(run, self, network, learner.optimiser.state) as checkpointer:
            test = partial(_held_out_accuracy, run, checkpointer, demonstrations, tested)
            while run.going():
                batch = demonstrations.examples(learner.rng.choice(games.training, self.batch_size))
                checkpointer.record(self.batch_size, learner.learn([batch]), test)


def _held_out_accuracy(
    run: Run, checkpointer: Checkpointer, demonstrations: Demonstrations, decisions: np.ndarray
) -> dict[str, float]:
    """How often the exported network's likeliest legal move is the one that was played."""
    network, right = Runner(checkpointer.files()[NETWORK_FILE]), 0
    for first in range(0, len(decisions), TEST_BATCH):
        part = decisions[first : first + TEST_BATCH]
        examples = demonstrations.examples(part)
        chosen = greedy(network(examples.encodings).logits, examples.legal)
        right += np.sum(chosen == part["action"])
    run.status["held-out accuracy"] = accuracy = right / len(decisions)
    return {"held_out_accuracy": accuracy}
