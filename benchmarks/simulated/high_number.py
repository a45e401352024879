"""Two players name a number at once, and the higher wins."""

from dataclasses import dataclass

import arena

NUMBERS = range(1000)


@dataclass(frozen=True)
class Named(arena.State):
    numbers: tuple = ()

    @property
    def actors(self):
        return () if self.numbers else (0, 1)

    def legal_actions(self, player):
        return NUMBERS

    def apply(self, *actions):
        return Named(actions)

    def observe(self, player):
        return self.numbers

    @property
    def returns(self):
        first, second = self.numbers
        lead = float((first > second) - (first < second))
        return lead, -lead


class HighNumber(arena.Game):
    players, action_count, simultaneous = 2, len(NUMBERS), True

    def start(self):
        return Named()
