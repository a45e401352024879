"""Kalah, with the pie rule.

The pits are one tuple in sowing order: player 0's holes and store, then player 1's. A swap
exchanges the halves, so a player's pits are always in the same place. With three holes:

    [7]  6  5  4
         0  1  2  [3]
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

from arena.core.errors import InputError
from arena.core.game import Game, State
from arena.plugins.games.render import svg

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from arena.core.kernels import Kernels

MAX_HOLES = 15
MAX_SEEDS = 50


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
        return KalahState(
            tuple(theirs + mine if mover else mine + theirs), actors, pie, self.swapped
        )


class Kalah(Game):
    """Sow seeds round two rows of holes; the larger store wins."""

    actions_are_cells = False
    zero_sum = True

    def __init__(self, holes: int = 7, seeds: int = 7, pie: bool = True) -> None:
        if not (1 <= holes <= MAX_HOLES and 1 <= seeds <= MAX_SEEDS):
            raise InputError(f"kalah takes 1 to {MAX_HOLES} holes of 1 to {MAX_SEEDS} seeds")
        self.holes, self.seeds, self.pie = holes, seeds, pie
        self.action_count = holes + pie
        # A hole's count is one-hot up to a full lap, since where it lands matters more than size.
        self.counts = 2 * holes + 3
        self.encoding_shape = (2 * holes * self.counts + 2 * (holes + 1) + 3,)

    def start(self) -> KalahState:
        side = (self.seeds,) * self.holes + (0,)
        return KalahState(side + side, (0,), Pie.OPENING if self.pie else Pie.DONE)

    def format_action(
        self, action: int, state: State | None = None, player: int | None = None
    ) -> str:
        return "swap" if action == self.holes else str(action + 1)

    def encode(self, observation: KalahState, player: int) -> NDArray[np.float32]:
        """Each hole's count one-hot; each pit's count; the lead in stores; the pie's stage."""
        import numpy as np

        mine, theirs = observation.side(player), observation.side(1 - player)
        holes = np.minimum(mine[:-1] + theirs[:-1], self.counts - 1)
        amounts = np.array([*mine, *theirs, mine[-1] - theirs[-1]]) / (self.holes * self.seeds)
        pie = [observation.pie is Pie.OFFERED, observation.pie is Pie.OPENING]
        return np.concatenate([np.eye(self.counts)[holes].ravel(), amounts, pie], dtype=np.float32)

    def evaluate(self, state: KalahState, player: int) -> float:
        """The lead in stores, and a quarter of the lead in seeds still in play."""
        mine, theirs = state.side(player), state.side(1 - player)
        lead = 3 * (mine[-1] - theirs[-1]) + sum(mine) - sum(theirs)
        return lead / (4 * sum(state.pits))

    def kernels(self) -> Kernels:
        from arena.plugins.games.kalah.kernels import kernels

        return kernels(self.holes, self.seeds)

    def draw(self, state: KalahState, viewer: int | None = None) -> str:
        def row(cells: Iterable[object]) -> str:
            return "    " + "".join(f"{cell:>4}" for cell in cells)

        south, north = state.side(state.swapped), state.side(not state.swapped)
        names = range(1, self.holes + 1)
        return "\n".join(
            [
                row(f"({name})" for name in reversed(names)),
                f"{row(reversed(north[:-1]))}      North: player {int(not state.swapped)}",
                f"{north[-1]:>4}{'    ' * self.holes}{south[-1]:>4}",
                f"{row(south[:-1])}      South: player {int(state.swapped)}",
                row(f"({name})" for name in names),
            ]
        )

    def draw_svg(self, state: KalahState, viewer: int | None = None) -> str:
        width = 60 * self.holes + 152
        shapes = []
        # North's side is South's turned half round the centre of the board.
        for player, turn, name in ((state.swapped, 1, "South"), (not state.swapped, -1, "North")):
            *holes, store = state.side(player)
            for hole, seeds in enumerate(holes):
                x, y = width / 2 + turn * 60 * (hole - (self.holes - 1) / 2), 120 + turn * 32
                shapes.append(svg.shape("circle", cx=x, cy=y, r=26, fill=svg.DARK_WOOD))
                shapes.append(svg.label(x, y, seeds or "", 22, svg.PAPER))
                shapes.append(svg.label(x, y + turn * 38, hole + 1, 12, svg.INK))
            x = width / 2 + turn * (width / 2 - 42)
            shapes += [
                svg.shape("rect", x=x - 28, y=62, width=56, height=116, rx=28, fill=svg.DARK_WOOD),
                svg.label(x, 120, store, 26, svg.PAPER),
                svg.label(width / 2, 120 + turn * 98, f"{name}: player {player:d}", 14, svg.INK),
            ]
        return svg.document(width, 240, svg.WOOD, shapes)
