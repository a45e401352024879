"""Kalah, with the pie rule.

The pits are one tuple in sowing order: player 0's holes and store, then player 1's. A swap
exchanges the halves, so a player's pits are always in the same place. With three holes:

    [7]  6  5  4
         0  1  2  [3]
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum

from arena.core.game import State


class Pie(IntEnum):
    """How far the pie rule has got."""

    DONE = 0
    OFFERED = 1
    OPENING = 2


@dataclass(frozen=True, slots=True)
class KalahState(State):
    pits: tuple[int, ...]
    actors: tuple[int, ...]
    pie: Pie
    swapped: bool = False
    """Whether player 1 sits South."""
    last: int | None = field(default=None, compare=False)
    """The pit that was last sown from, which a drawing marks."""

    @property
    def holes(self) -> int:
        return len(self.pits) // 2 - 1

    @property
    def returns(self) -> tuple[int, int]:
        first, second = self.side(0)[-1], self.side(1)[-1]
        lead = (first > second) - (first < second)
        return lead, -lead

    def side(self, player: int) -> tuple[int, ...]:
        """A player's holes, and then the store."""
        half = len(self.pits) // 2
        return self.pits[half:] if player else self.pits[:half]

    def legal_actions(self, player: int) -> tuple[int, ...]:
        if player not in self.actors:
            return ()
        sowings = tuple(hole for hole, seeds in enumerate(self.side(player)[:-1]) if seeds)
        return (*sowings, self.holes) if self.pie is Pie.OFFERED else sowings

    def apply(self, *actions: int) -> KalahState:
        (mover,), (hole,) = self.actors, actions
        store = self.holes
        if hole == store:
            return KalahState(self.side(1) + self.side(0), (0,), Pie.DONE, swapped=True)

        # Seen from the mover, the opponent's store is the last pit, which sowing skips.
        pits = [*self.side(mover), *self.side(1 - mover)]
        last, seeds, pits[hole] = hole, pits[hole], 0
        for _ in range(seeds):
            last = (last + 1) % (len(pits) - 1)
            pits[last] += 1
        opposite = 2 * store - last
        if last < store and pits[last] == 1 and pits[opposite]:
            pits[store] += 1 + pits[opposite]
            pits[last] = pits[opposite] = 0

        mine, theirs = pits[: store + 1], pits[store + 1 :]
        actors: tuple[int, ...]
        if not (any(mine[:store]) and any(theirs[:store])):
            mine, theirs, actors = [0] * store + [sum(mine)], [0] * store + [sum(theirs)], ()
        elif last == store and self.pie is not Pie.OPENING:
            actors = (mover,)
        else:
            actors = (1 - mover,)
        pie = Pie.OFFERED if self.pie is Pie.OPENING else Pie.DONE
        after = tuple(theirs + mine if mover else mine + theirs)
        return KalahState(after, actors, pie, self.swapped, mover * (store + 1) + hole)
