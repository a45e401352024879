"""Each seat names a number, and the team with the higher total wins."""

from dataclasses import dataclass

import arena


@dataclass(frozen=True)
class Table(arena.State):
    players: int
    bids: tuple = ()

    @property
    def actors(self):
        return () if self.bids else tuple(range(self.players))

    def legal_actions(self, player):
        return tuple(range(10))

    def apply(self, *actions):
        return Table(self.players, actions)

    def observe(self, player):
        return self.bids

    @property
    def returns(self):
        lead = sum(self.bids[::2]) - sum(self.bids[1::2])
        sign = (lead > 0) - (lead < 0)
        return tuple(float(sign * (-1) ** seat) for seat in range(self.players))


class Bids(arena.Game):
    players, action_count, perfect_information, simultaneous = 4, 10, False, True
    teams = ((0, 2), (1, 3))
    roles = ("attack", "defence", "attack", "defence")

    def start(self):
        return Table(self.players)
