"""Everyone against everyone, from every seat."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from math import comb
from typing import Annotated

from pydantic import Field

from arena.core.errors import InputError
from arena.plugins.schedules.tables import pairs_in_blocks
from arena.tournament.schedule import Lineup, Rounds, Schedule

MAX_TABLES = 1_000_000
"""For three or more players, whose possible tables soon outgrow any memory."""


class RoundRobin(Schedule):
    """Every table once, then every table again, so that a run stopped early is evenly covered.

    With three or more players, `tables` is the most that are played each repetition: if there
    are more, they are drawn so that everyone plays about equally often.
    """

    def __init__(self, tables: Annotated[int, Field(ge=1)] = 200) -> None:
        self.tables = tables

    def planned(self, lineup: Lineup) -> int:
        count = self._count(lineup)
        if lineup.players > 2 and count > MAX_TABLES:
            raise InputError(f"round_robin plays up to {MAX_TABLES:,} tables a pass. Lower tables.")
        return count * lineup.repetitions * lineup.players

    def rounds(self, lineup: Lineup) -> Rounds:
        every = list(_all_tables(lineup)) if self._count(lineup) == _possible(lineup) else None
        yield (
            fixture
            for repetition in range(lineup.repetitions)
            for table in every or self._draw(lineup, repetition)
            for fixture in lineup.rotations(table, repetition)
        )

    def _count(self, lineup: Lineup) -> int:
        if lineup.players <= 2:
            return _possible(lineup)
        enough_to_seat_everyone = -(-len(lineup.entrants) // lineup.players)
        return min(_possible(lineup), max(self.tables, enough_to_seat_everyone))

    def _draw(self, lineup: Lineup, repetition: int) -> Iterator[frozenset[int]]:
        """Different tables, each of those who have played least."""
        rng = lineup.rng(f"tables/{repetition}")
        played = dict.fromkeys(
            sorted(range(len(lineup.entrants)), key=lineup.entrants.__getitem__), 0
        )
        drawn: set[frozenset[int]] = set()
        for _ in range(self._count(lineup)):
            queue = sorted(played, key=lambda entrant: (played[entrant], rng.random()))
            choices = map(frozenset, combinations(queue, lineup.players))
            table = next(choice for choice in choices if choice not in drawn)
            drawn.add(table)
            for entrant in table:
                played[entrant] += 1
            yield table


def _possible(lineup: Lineup) -> int:
    return comb(len(lineup.entrants), lineup.players)


def _all_tables(lineup: Lineup) -> Iterable[tuple[int, ...]]:
    everyone = range(len(lineup.entrants))
    if lineup.players == 2:
        return pairs_in_blocks(everyone)
    return combinations(everyone, lineup.players)
