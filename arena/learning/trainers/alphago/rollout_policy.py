"""AlphaGo's rollout policy (Silver and others, 2016): pattern weights fitted to stored games.

The policy is linear, so it is fitted in compiled code by AdaGrad, without TensorFlow.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from arena.core.arrays import Float32Array, Int64Array
from arena.core.errors import InputError, running_rules
from arena.core.game_properties import actions_are_cells
from arena.learning.data.match_dataset import DatasetFilter, read_games, replay_line
from arena.learning.run import model_writer
from arena.learning.run.options import Count, Share
from arena.learning.run.run import Run
from arena.models.folder import PATTERNS_FILE
from arena.search.jit import game_calls
from arena.search.jit.decorators import kernel
from arena.search.mcts import rollout_policy
from arena.search.mcts.rollout_policy import NO_MOVE, PatternPolicy, features, fill_probabilities

AGENT = "rollout"
BATCH = 2048
TESTED_POSITIONS = 50_000
FIRST_SQUARES = 1.0
"""What AdaGrad's sums start from, so that one sight of a rare pattern moves its weight little."""


@dataclass(frozen=True, kw_only=True)
class RolloutPolicy(DatasetFilter):
    """Learns the playouts of `mcts(rollout=...)`. A step is one position learnt from."""

    adjustable: ClassVar[frozenset[str]] = frozenset({"versions"})

    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    learning_rate: Annotated[float, Field(gt=0, le=10)] = 0.1
    weight_decay: Share = 0.005
    """How hard a weight is pulled towards zero each time that its pattern is met."""
    versions: Count = 5
    """How many versions to publish, evenly spread over the budget. Each brings a checkpoint."""

    def train(self, run: Run) -> None:
        game = run.game
        if run.source is not None:
            raise InputError("rollout cannot start --from a model. Repeat its command to resume.")
        rollout_policy.check_game(game)
        games = read_games(game, run.db, self)
        weights = np.zeros(rollout_policy.TABLE_SIZE, np.float32)
        squares = np.full(rollout_policy.TABLE_SIZE, FIRST_SQUARES, np.float32)
        if run.checkpoint is not None:
            weights, squares = run.checkpoint["weights"], run.checkpoint["squares"]
        on_cells = actions_are_cells(game)
        table = {
            "weights": weights,
            "on_cells": np.array(on_cells),
            "encoding_shape": np.array(game.encoding_shape),
            "features_version": np.array(rollout_policy.FEATURES_VERSION),
        }
        policy = rollout_policy.make_patterns(game, weights, on_cells)
        start = game.kernels().pack(game.start())
        setting = game_calls.link(game), policy, squares, start, games.actions
        tested = np.random.default_rng(0).permutation(games.held_out)[:TESTED_POSITIONS]
        rng = np.random.default_rng([self.seed, run.steps])

        def fit(decisions: np.ndarray, rate: float) -> float:
            with running_rules(game):
                return _fit_batch(*setting, decisions, rate, self.weight_decay) / len(decisions)

        def publish() -> None:
            run.status["held-out accuracy"] = fit(tested, 0.0)
            run.save({"weights": weights.copy(), "squares": squares.copy()})
            run.publish(AGENT, {PATTERNS_FILE: model_writer.pack(table)})

        if run.version < 0:
            publish()
        published, share = run.steps, int(run.progress * self.versions)
        while run.going():
            fit(rng.choice(games.training, BATCH), self.learning_rate)
            run.steps += BATCH
            if int(run.progress * self.versions) > share:
                published, share = run.steps, int(run.progress * self.versions)
                publish()
        if run.steps > published:
            publish()


@kernel
def _fit_batch(
    game: game_calls.CompiledRules,
    policy: PatternPolicy,
    squares: Float32Array,
    start: Int64Array,
    actions: Int64Array,
    decisions: np.ndarray,
    rate: float,
    decay: float,
) -> int:
    """Predict each decision, and then learn from it. Returns how many predictions were right.

    A move that is not among the game's candidates is a wrong prediction, and teaches nothing.
    """
    position, right = start.copy(), 0
    for decision in decisions:
        line = actions[decision.start : decision.end]
        last = line[-1] if len(line) > 0 else NO_MOVE
        before = line[-2] if len(line) > 1 else NO_MOVE
        replay_line(game, start, line, position)
        count = fill_probabilities(game, policy, position, decision.mover, last, before)
        right += policy.actions[policy.odds[:count].argmax()] == decision.action
        if rate and count > 1 and decision.action in policy.actions[:count]:
            for index in range(count):
                error = policy.odds[index] - (policy.actions[index] == decision.action)
                found = features(policy, decision.mover, policy.actions[index], last, before)
                for slot in policy.slots[:found]:
                    gradient = error + decay / count * policy.weights[slot]
                    squares[slot] += gradient * gradient
                    policy.weights[slot] -= rate * gradient / np.sqrt(squares[slot])
    return right
