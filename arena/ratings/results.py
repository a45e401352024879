"""Match results as arrays: what every rating method reads."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.core.arrays import BoolArray, Float64Array
from arena.core.teams import Teams, sides_of

IntArray = NDArray[np.integer[Any]]

Z_95 = 1.959964  # standard errors each side of a 95% interval


@dataclass(frozen=True)
class Results:
    """One row a match, in the order to be rated.

    Attributes:
        entrants: How many entrants there are. Some may have no match.
        seats: [matches, players], the index of the entrant in each seat.
        ranks: [matches, players], 0 for the best, and equal for a tie.
        returns: [matches, players].
        samples: [matches], equal for matches that share an opening or a deal. The matches of one
            sample seat the same entrants, in any order.
        games: [matches], equal for move-for-move repeats of one game by one seating.
        teams: The seats of each team; empty where everyone plays alone.
        roles: Each seat's role, if the game has any. An index then stands for an agent in one role.
        agents: With roles, [entrants], equal for the indices that stand for one agent.
        entrant_roles: With roles, [entrants], the number of each one's role.
    """

    entrants: int
    seats: IntArray
    ranks: IntArray
    returns: Float64Array
    samples: IntArray
    games: IntArray
    teams: Teams = ()
    roles: tuple[str, ...] = ()
    agents: IntArray | None = None
    entrant_roles: IntArray | None = None

    @property
    def players(self) -> int:
        """How many seats a match has."""
        return int(self.seats.shape[1])

    @property
    def sides(self) -> Teams:
        """The seats of each team, where a seat that plays alone is a team of one."""
        return sides_of(self.teams, self.players)

    @cached_property
    def side(self) -> IntArray:
        """Each seat's index in `sides`, [players]."""
        side = np.zeros(self.players, int)
        for index, seats in enumerate(self.sides):
            side[list(seats)] = index
        return side

    @property
    def role(self) -> IntArray:
        """`entrant_roles`, or 0 for everyone in a game without roles."""
        return np.zeros(self.entrants, int) if self.entrant_roles is None else self.entrant_roles

    @cached_property
    def counted(self) -> BoolArray:
        """[matches, players]: an entrant's first seat in a team, which stands for its others."""
        counted = np.ones(self.seats.shape, bool)
        for team in self.teams:
            for earlier, later in combinations(team, 2):
                counted[:, later] &= self.seats[:, later] != self.seats[:, earlier]
        return counted

    @cached_property
    def own_returns(self) -> Float64Array:
        """[matches, players]: the mean return of the seats that an entrant holds in that team."""
        own = self.returns.copy() if self.teams else self.returns
        for team in map(list, self.teams):
            for seat in team:
                held = self.seats[:, team] == self.seats[:, [seat]]
                own[:, seat] = self.returns[:, team].mean(axis=1, where=held)
        return own

    @cached_property
    def team_returns(self) -> Float64Array:
        """[matches, players]: the mean return of each seat's team."""
        shared = self.returns.copy() if self.teams else self.returns
        for team in map(list, self.teams):
            shared[:, team] = self.returns[:, team].mean(axis=1, keepdims=True)
        return shared

    @cached_property
    def is_mixed(self) -> bool:
        """Whether different agents ever share a team."""
        agents = self.seats if self.agents is None else self.agents[self.seats]
        return any((agents[:, team] != agents[:, team[:1]]).any() for team in self.teams)

    def wins_and_draws(self) -> tuple[BoolArray, BoolArray]:
        """Whether each seat's team came first alone, or shared first place: [matches, players]."""
        best = self.ranks == 0
        shared = best[:, [seats[0] for seats in self.sides]].sum(axis=1, keepdims=True) > 1
        shared |= len(self.teams) == 1  # A table that is all one team has beaten nobody.
        return best & ~shared, best & shared

    def only(self, keep: BoolArray) -> "Results":
        """The matches for which `keep` is true."""
        arrays = ("seats", "ranks", "returns", "samples", "games")
        return replace(self, **{name: getattr(self, name)[keep] for name in arrays})


def repeat_weights(sample: IntArray, games: IntArray) -> Float64Array:
    """For each match, 1 divided by the number of samples that hold this very game.

    The samples are numbered from 0.
    """
    game = renumber(games)
    one_a_sample = np.unique(game * len(game) + sample, return_index=True)[1]
    return 1 / np.bincount(game[one_a_sample])[game]


def renumber(labels: IntArray) -> IntArray:
    """The same grouping, numbered from 0 with no gaps."""
    return np.unique(labels, return_inverse=True)[1]


def sum_by(index: IntArray, values: Float64Array, size: int = 0) -> Float64Array:
    """The sum of the values at each index, for at least `size` indices."""
    return np.bincount(index, values, size).astype(np.float64, copy=False)
