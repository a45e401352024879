"""Everyone against everyone, from every seat."""

from collections.abc import Iterable, Iterator
from itertools import islice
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
        count = self._count(lineup)
        is_every = count == _possible(lineup, count + 1)
        every = list(_all_tables(lineup)) if is_every else None
        yield (
            fixture
            for repetition in range(lineup.repetitions)
            for table in every or self._draw(lineup, count, repetition)
            for fixture in lineup.rotations(table, repetition)
        )

    def _count(self, lineup: Lineup) -> int:
        count = len(lineup.entrants)
        if lineup.players <= 2:
            return _possible(lineup, count**2)
        # With roles, a table may have room for only one of those who have yet to play.
        enough_to_seat_everyone = -(-count // (1 if lineup.seating.restricted else lineup.players))
        return _possible(lineup, max(min(self.tables, MAX_TABLES + 1), enough_to_seat_everyone))

    def _draw(self, lineup: Lineup, count: int, repetition: int) -> Iterator[frozenset[int]]:
        """Different tables, each of those who have played least."""
        rng = lineup.rng(f"tables/{repetition}")
        played = dict.fromkeys(
            sorted(range(len(lineup.entrants)), key=lineup.entrants.__getitem__), 0
        )
        drawn: set[frozenset[int]] = set()
        for _ in range(count):
            queue = sorted(played, key=lambda entrant: (played[entrant], rng.random()))
            choices = map(frozenset, lineup.seating.tables(queue, lineup.players))
            table = next(choice for choice in choices if choice not in drawn)
            drawn.add(table)
            for entrant in table:
                played[entrant] += 1
            yield table


def _possible(lineup: Lineup, most: int) -> int:
    """How many tables there are, up to `most`."""
    if lineup.seating.restricted:
        return sum(1 for _ in islice(_all_tables(lineup), most))
    return min(comb(len(lineup.entrants), lineup.players), most)


def _all_tables(lineup: Lineup) -> Iterable[tuple[int, ...]]:
    everyone = range(len(lineup.entrants))
    if lineup.players == 2:
        return filter(lineup.seating.fits, pairs_in_blocks(everyone))
    return lineup.seating.tables(everyone, lineup.players)
