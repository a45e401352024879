"""A game file whose teams and roles are options."""

from dataclasses import dataclass

import arena


@dataclass(frozen=True)
class Picks(arena.State):
    players: int
    picks: tuple = ()
    """Chance's, and then each seat's."""

    @property
    def actors(self):
        seat = len(self.picks) - 1
        return () if seat == self.players else (seat if self.picks else arena.CHANCE,)

    @property
    def returns(self):
        return (self.picks[0] + self.picks[1], *self.picks[2:])

    def legal_actions(self, player):
        return range(10)

    def chance_outcomes(self):
        return [(bonus, 0.5) for bonus in range(2)]

    def apply(self, action):
        return Picks(self.players, (*self.picks, action))


class HighestTotal(arena.Game):
    """Each seat scores the digit that it picks, and the first may be dealt a point more.

    `teams` and `roles` have a letter for each seat, as in "abab".
    """

    action_count = 10
    has_chance = True
    return_bounds = (0, 10)

    def __init__(self, teams: str = "", roles: str = "", scoring: str = "outcome"):
        self.players, self.roles, self.scoring = len(teams or roles), list(roles) or None, scoring
        seats = range(self.players)
        self.teams = [[s for s in seats if teams[s] == team] for team in set(teams)] or None

    def start(self):
        return Picks(self.players)
