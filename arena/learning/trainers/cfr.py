"""CFR+ (Tammelin, 2014): regret matching+, alternating updates and a linearly weighted average.

In a two-player zero-sum game the average policy tends to a Nash equilibrium. In any other game
there is no such promise, and the exploitability that the run reports says how near it came.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from arena.core.arrays import Float64Array
from arena.core.errors import InputError, running_rules
from arena.core.training import TrainingRun
from arena.solvers.exploitability import score_policy
from arena.solvers.sequence_form import GameTree
from arena.solvers.tabular_policy import AGENT, POLICY_FILE, write_table

SCORE_EVERY = 50
"""Iterations between two measurements of exploitability, each of which costs about one."""
VERSION_GROWTH = 4
"""Each version has this many times the iterations of the last, so the versions rise in strength."""


@dataclass(frozen=True)
class Cfr:
    """Solves a small game, and writes a table of action probabilities. A step is an iteration."""

    target: Annotated[float, Field(ge=0)] = 0.0
    """Stop early at this exploitability."""

    def train(self, run: TrainingRun) -> None:
        if run.source is not None:
            raise InputError("cfr cannot start --from a model. Repeat its command to resume it.")
        with running_rules(run.game):
            tree = GameTree(run.game)
        regrets, average = np.zeros(tree.size), np.zeros(tree.size)
        if run.checkpoint is not None:
            regrets, average = run.checkpoint["regrets"], run.checkpoint["average"]
        own_sequences = [tree.sequences_of(player) for player in range(run.game.players)]
        published = run.steps
        while run.going():
            run.steps += 1
            for player, own in enumerate(own_sequences):
                policy = tree.normalise(regrets)
                reach = tree.reach(policy)
                values = tree.values(player, reach, policy)
                regret = values - tree.totals(policy * values)
                regrets[own] = np.maximum(regrets[own] + regret[own], 0)
                average[own] += run.steps * reach[own]
            if run.steps >= VERSION_GROWTH * published:
                _publish(run, tree, regrets, average)
                published = run.steps
            if run.steps % SCORE_EVERY == 0 and _measure(run, tree, average) <= self.target:
                break
        if run.steps > published:
            _publish(run, tree, regrets, average)


def _measure(run: TrainingRun, tree: GameTree, average: Float64Array) -> float:
    run.status["exploitability"] = score_policy(tree, tree.normalise(average)).exploitability
    return run.status["exploitability"]


def _publish(
    run: TrainingRun, tree: GameTree, regrets: Float64Array, average: Float64Array
) -> None:
    _measure(run, tree, average)
    run.publish(AGENT, {POLICY_FILE: write_table(tree, tree.normalise(average))})
    run.save({"regrets": regrets.copy(), "average": average.copy()})
