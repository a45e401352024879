"""A game whose actions are text and arrays, played in teams and roles."""

from dataclasses import dataclass

import numpy as np

import arena

WORDS = arena.TextSpace(20)
POINT = arena.ArraySpace((2,), -1, 1, "float32")


@dataclass(frozen=True)
class SignalsState(arena.State):
    moves: tuple = ()

    @property
    def actors(self):
        return (len(self.moves),) if len(self.moves) < 3 else ()

    @property
    def returns(self):
        return (0.5, 1.0, -1.0) if self.moves[2] == 0 else (-0.5, -1.0, 1.0)

    def legal_actions(self, player):
        return (0, 1) if player == 2 and player in self.actors else ()

    def illegal_reason(self, player, action):
        return "that word is taboo" if action == "taboo" else None

    def apply(self, action):
        return SignalsState((*self.moves, action))


class Signals(arena.Game):
    """Seat 0 speaks and its partner points. They win if the judge then plays 0."""

    players, action_count, encoding_shape = 3, 2, (1,)
    teams, roles = ((0, 1), (2,)), ("speaker", "pointer", "judge")
    pointing = POINT

    def start(self):
        return SignalsState()

    def action_spec(self, player):
        return (WORDS, self.pointing, None)[player]

    def sample_action(self, observation, player, rng):
        return self.pointing.sample(rng) if player else "hello"

    def encode(self, observation, player):
        return np.array([len(observation.moves)], np.float32)

    def draw(self, state, viewer=None):
        return repr(state.moves)
