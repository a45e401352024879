from dataclasses import dataclass

import arena


@dataclass(frozen=True)
class Picks(arena.State):
    picks: tuple[int, ...] = ()

    @property
    def actors(self):
        return (len(self.picks),) if len(self.picks) < 3 else ()

    @property
    def returns(self):
        found = 1 if sum(self.picks) % 2 else -1
        return -found, found, found

    def legal_actions(self, player):
        return (0, 1, 2) if player in self.actors else ()

    def apply(self, *actions):
        return Picks((*self.picks, *actions))


class Guess(arena.Game):
    """One player against a team of two, who win if the three picks add up to an odd number."""

    players = 3
    action_count = 3
    teams = ((0,), (1, 2))
    roles = ("hider", "seeker", "seeker")

    def start(self):
        return Picks()
