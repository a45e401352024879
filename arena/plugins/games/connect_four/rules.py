"""Connect Four. Each player's discs are a bitboard with a spare bit above every column, which
keeps a line from wrapping into the next one:

    5 12 19 26 33 40 47
    4 11 18 25 32 39 46
    3 10 17 24 31 38 45
    2  9 16 23 30 37 44
    1  8 15 22 29 36 43
    0  7 14 21 28 35 42
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from arena.core.game import Game, State
from arena.plugins.games.grid import grid
from arena.plugins.games.render import svg

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from arena.core.kernels import Kernels

ROWS = 6
COLUMNS = 7
STRIDE = ROWS + 1
BITS = tuple(tuple(column * STRIDE + row for column in range(COLUMNS)) for row in range(ROWS))
BOTTOM = sum(1 << bit for bit in BITS[0])
TOP = BOTTOM << ROWS - 1
FULL = BOTTOM * ((1 << ROWS) - 1)
COLUMN_CELLS = tuple((1 << ROWS) - 1 << bit for bit in BITS[0])
DIRECTIONS = (1, STRIDE - 1, STRIDE, STRIDE + 1)
NAMES = tuple("1234567")
PLANES = 5


def has_four(discs: int) -> bool:
    # `DIRECTIONS` written out, since this is much of the cost of a move.
    up, down = discs & discs >> 1, discs & discs >> 6
    across, rising = discs & discs >> 7, discs & discs >> 8
    return bool(up & up >> 2 or down & down >> 12 or across & across >> 14 or rising & rising >> 16)


def winning_cells(discs: int) -> int:
    """The cells that make a line of four with three of these discs."""
    cells = 0
    for step in DIRECTIONS:
        for gap in range(4):
            starts = FULL
            for place in {0, 1, 2, 3} - {gap}:
                starts &= discs >> place * step
            cells |= starts << gap * step
    return cells & FULL


def room_for_four(cells: int) -> int:
    """How many lines of four fit in these cells."""
    return sum(
        (cells & cells >> step & cells >> 2 * step & cells >> 3 * step).bit_count()
        for step in DIRECTIONS
    )


@cache
def open_columns(top_row: int) -> tuple[int, ...]:
    return tuple(column for column in range(COLUMNS) if not top_row & COLUMN_CELLS[column])


@dataclass(frozen=True, slots=True)
class ConnectFourState(State):
    discs: tuple[int, int] = (0, 0)
    actors: tuple[int, ...] = (0,)

    @property
    def returns(self) -> tuple[int, int]:
        lead = has_four(self.discs[0]) - has_four(self.discs[1])
        return lead, -lead

    @property
    def board(self) -> str:
        """One character a cell, row by row from the bottom left."""
        return "".join(self.mark(bit) for row in BITS for bit in row)

    def legal_actions(self, player: int) -> tuple[int, ...]:
        first, second = self.discs
        return open_columns((first | second) & TOP) if player in self.actors else ()

    def apply(self, *actions: int) -> ConnectFourState:
        (mover,), (column,) = self.actors, actions
        mine, theirs = self.discs[mover], self.discs[1 - mover]
        # Adding the bottom row carries each column's bit up to its first empty cell.
        mine |= (mine | theirs) + BOTTOM & COLUMN_CELLS[column]
        over = has_four(mine) or mine | theirs == FULL
        discs = (theirs, mine) if mover else (mine, theirs)
        return ConnectFourState(discs, () if over else (1 - mover,))

    def mark(self, bit: int) -> str:
        return "X" if self.discs[0] >> bit & 1 else "O" if self.discs[1] >> bit & 1 else "."


class ConnectFour(Game):
    """Drop discs into seven columns of six; four in a row wins."""

    action_count = COLUMNS
    encoding_shape = (ROWS, COLUMNS, PLANES)
    actions_are_cells = False
    zero_sum = True

    def start(self) -> ConnectFourState:
        return ConnectFourState()

    def format_action(
        self, action: int, state: State | None = None, player: int | None = None
    ) -> str:
        return NAMES[action]

    def split_moves(self, text: str) -> list[str]:
        """Also reads columns that are run together, as in `4453`."""
        words = super().split_moves(text)
        return [move for word in words for move in (word if word.isdecimal() else [word])]

    def encode(self, observation: ConnectFourState, player: int) -> NDArray[np.float32]:
        """Each side's discs, the empty cells that would give each a four, and the playable cells.

        A small network takes minutes to learn the last three from the first two.
        """
        sides = observation.discs[player], observation.discs[1 - player]
        taken = sides[0] | sides[1]
        threats = [winning_cells(discs) & ~taken for discs in sides]
        return grid.planes([*sides, *threats, taken + BOTTOM & FULL], BITS)

    def symmetries(self) -> Sequence[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        import numpy as np

        cells = np.arange(np.prod(self.encoding_shape)).reshape(self.encoding_shape)
        columns = np.arange(COLUMNS)
        return [(cells.ravel(), columns), (cells[:, ::-1].ravel(), columns[::-1])]

    def evaluate(self, state: ConnectFourState, player: int) -> float:
        """The lead in lines that can still be completed, as a share of all lines."""
        mine, theirs = state.discs[player], state.discs[1 - player]
        return (room_for_four(FULL ^ theirs) - room_for_four(FULL ^ mine)) / room_for_four(FULL)

    def kernels(self) -> Kernels:
        from arena.plugins.games.connect_four.kernels import KERNELS

        return KERNELS

    def draw(self, state: ConnectFourState, viewer: int | None = None) -> str:
        rows = [" ".join(map(state.mark, row)) for row in reversed(BITS)]
        return "\n".join([*rows, " ".join(NAMES)])

    def draw_svg(self, state: ConnectFourState, viewer: int | None = None) -> str:
        shapes = [svg.label(38 + 56 * i, 358, name, fill=svg.PAPER) for i, name in enumerate(NAMES)]
        for row, bits in enumerate(BITS):
            for column, bit in enumerate(bits):
                shapes.append(draw_disc(38 + 56 * column, 318 - 56 * row, 23, state.mark(bit)))
        for player, mark in enumerate("XO"):
            x = 116 + 120 * player
            shapes.append(draw_disc(x, 386, 9, mark))
            shapes.append(svg.label(x + 42, 386, f"Player {player}", fill=svg.PAPER))
        return svg.document(412, 406, svg.BLUE, shapes)


def draw_disc(x: float, y: float, radius: float, mark: str) -> str:
    fill = {"X": svg.INK, "O": svg.AMBER, ".": svg.PAPER}[mark]
    disc = svg.shape("circle", cx=x, cy=y, r=radius, fill=fill)
    ring = svg.shape("circle", cx=x, cy=y, r=0.6 * radius, fill="none", stroke=svg.DARK_WOOD)
    return disc + ring if mark == "O" else disc
