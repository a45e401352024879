"""Hand-made rollouts, and a game that only a player with a memory can win."""

from dataclasses import dataclass

import numpy as np

from arena import CHANCE, Game, State
from arena.learning.data.trajectory import Batch, Rollout


def rollout_of(movers, values=None, endings=None, zero_sum=True, players=2, first_label=0):
    """One game's decisions. `movers` and `values` have one more entry, for the position left.

    `endings` maps a step to the returns that followed it. A step's encoding is its number.
    """
    steps = len(movers) - 1
    over, returns = np.zeros((steps, 1), bool), np.zeros((steps, 1, players), np.float32)
    for step, outcome in (endings or {}).items():
        over[step], returns[step] = True, outcome
    movers = np.array(movers)[:, None]
    batch = Batch(
        np.arange(first_label, first_label + steps, dtype=np.float32)[:, None, None],
        np.ones((steps, 1, 2), bool),
        movers[:-1],
        over,
        np.zeros((1, 1, players, 0), np.float32),
        np.zeros((steps, 1), np.int64),
    )
    values = np.float32(values or [0] * len(movers))[:, None]
    return Rollout(batch, returns, values, movers, zero_sum)


@dataclass(frozen=True)
class RecallState(State):
    steps: tuple = ()

    @property
    def actors(self):
        return [(CHANCE,), (CHANCE,), (0,), (1,), (0,), (1,), ()][len(self.steps)]

    @property
    def returns(self):
        return tuple(1 if self.steps[4 + seat] == self.steps[seat] else -1 for seat in range(2))

    def legal_actions(self, player):
        return () if player not in self.actors else (0,) if len(self.steps) < 4 else (0, 1)

    def chance_outcomes(self):
        return ((0, 0.5), (1, 0.5))

    def apply(self, action):
        return RecallState((*self.steps, action))

    def observe(self, player):
        return self.steps[player] if len(self.steps) < 4 else 2


class Recall(Game):
    """Each player is shown a coin on its first turn, and on its second must say what it was."""

    action_count = 2
    perfect_information = False
    has_chance = True
    scoring = "score"
    encoding_shape = (3,)

    def start(self):
        return RecallState()

    def encode(self, observation, player):
        return np.eye(3, dtype=np.float32)[observation]
