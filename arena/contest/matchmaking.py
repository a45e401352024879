"""Choosing a ladder's next table, which then plays one rotation of its seats."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, permutations
from random import Random
from typing import Protocol

import numpy as np

from arena.ratings.bradley_terry import ELO_PER_LOG_ODDS
from arena.ratings.ladder import Field
from arena.tournament.seating import Seating, Table

MIN_PENDING_GAMES = 16
MAX_PENDING_SHARE = 0.2
"""The cap on an entrant's unrated games is this share of its rated ones, or that minimum."""
PLACED_TURN = 4
"""One table in so many is for those already placed, however many newcomers are waiting."""
SHARED_GAIN, BUSY_GAIN = 0.1, 0.1
"""An opponent's gain is raised by the first if it needs games, and cut to the second at its cap."""
MOST_OPPONENTS = 25


class Matchmaker(Protocol):
    def next_table(self) -> Table | None:
        """None if nothing more is wanted until new results have been rated."""


class UncertaintyMatchmaker:
    """Provisional entrants go first, in turn, and then those whose rank is least sure.

    Each meets whoever will most narrow its interval. `pending` holds the tables that are being
    played, which count as if they had ended, so that one batch spreads over the field.
    """

    def __init__(self, field: Field, sides: int, pending: Iterable[Table], rng: Random) -> None:
        self._field, self._sides, self._rng = field, sides, rng
        self._covariance = field.covariance / ELO_PER_LOG_ODDS**2
        self._ties = np.random.default_rng(rng.getrandbits(64))
        self._pending = np.zeros(len(field.elo), int)
        self._allowed = np.maximum(MIN_PENDING_GAMES, MAX_PENDING_SHARE * field.games)
        self._rank_uncertainty = np.exp(-(field.z_scores.min(axis=1) ** 2) / 2)
        for table in pending:
            self._add_pending(table)

    def next_table(self) -> Table | None:
        field = self._field
        ready = field.needs_games & (self._pending < self._allowed)
        groups = [ready & field.provisional, ready & ~field.provisional]
        if self._rng.randrange(PLACED_TURN) == 0:
            groups.reverse()
        if (group := next((one for one in groups if one.any()), None)) is None:
            return None
        # Dividing by games keeps two equals, whose order stays in doubt, from taking them all.
        priority = np.where(field.provisional, 1.0, self._rank_uncertainty) / (
            1 + field.games + self._pending
        )
        leader = int(np.where(group, priority, -1).argmax())
        table = (leader, *self._opponents(leader))
        self._add_pending(table)
        return table

    def _opponents(self, leader: int) -> list[int]:
        covariance, information = self._covariance, self._weight * self._field.information[leader]
        shared = covariance[leader, leader] - covariance[leader]
        variance = shared + covariance.diagonal() - covariance[leader]
        gain = shared**2 * information / (1 + information * variance)
        # Of opponents who would do about as well, one who wants the games too is the better.
        gain *= np.where(
            self._pending < self._allowed, 1 + SHARED_GAIN * self._field.needs_games, BUSY_GAIN
        )
        gain *= 1 + 1e-3 * self._ties.random(len(gain))
        gain[~self._field.opponents[leader]] = -1
        gain[leader] = -2
        return list(np.argsort(-gain, kind="stable")[: self._sides - 1].tolist())

    def _add_pending(self, table: Table) -> None:
        self._pending[list(table)] += self._sides
        for one, other in combinations(table, 2):
            # Sherman and Morrison's update, for one more rotation of this pair.
            moved = self._covariance[one] - self._covariance[other]
            noise = 1 / (self._weight * self._field.information[one, other] + 1e-12)
            self._covariance -= np.outer(moved, moved / (noise + moved[one] - moved[other]))

    @property
    def _weight(self) -> float:
        """How many games' worth a pair gets from a rotation."""
        return self._sides / (self._sides - 1)


class QuotaMatchmaker:
    """For games of scores or roles: each entrant plays its share against the whole field alike.

    `games` are the tournament's for a pairing, `played` is by entrant and `met` by pair.
    """

    def __init__(
        self,
        played: Sequence[int],
        met: Mapping[tuple[int, int], int],
        games: int,
        sides: int,
        seating: Seating,
        rng: Random,
    ) -> None:
        self._played, self._met = list(played), Counter(met)
        self._sides, self._seating, self._rng = sides, seating, rng
        self._quota = games * (min(len(played) - 1, MOST_OPPONENTS) if sides > 1 else 1)

    def next_table(self) -> Table | None:
        played = self._played
        everyone = self._rng.sample(range(len(played)), len(played))
        for leader in sorted(everyone, key=played.__getitem__):
            if played[leader] >= self._quota:
                break
            others = [one for one in everyone if one != leader]
            others.sort(key=lambda other: self._met[leader, other])
            if len(table := self._seating.fill((leader,), others, self._sides)) == self._sides:
                for entrant in table:
                    played[entrant] += self._sides
                self._met.update(dict.fromkeys(permutations(table, 2), self._sides))
                return table
        return None
