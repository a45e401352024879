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

from dataclasses import dataclass, field
from functools import cache

from arena.core.game import State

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
    return (up & up >> 2 or down & down >> 12 or across & across >> 14 or rising & rising >> 16) > 0


def fours(discs: int) -> list[tuple[int, int]]:
    """The first and last bit of each line of four."""
    return [
        (bit, bit + 3 * step)
        for step in DIRECTIONS
        for bit in range(discs.bit_length())
        if all(discs >> bit + place * step & 1 for place in range(4))
    ]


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
    last: int | None = field(default=None, compare=False)
    """The column of the newest disc, which a drawing marks."""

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
        (mover,), (column,), (first, second) = self.actors, actions, self.discs
        taken = first | second
        # Adding the bottom row carries each column's bit up to its first empty cell.
        disc = taken + BOTTOM & COLUMN_CELLS[column]
        discs = (first, second | disc) if mover else (first | disc, second)
        after = _new_state(ConnectFourState)
        _set_discs(after, discs)
        _set_actors(after, () if has_four(discs[mover]) or taken | disc == FULL else _NEXT[mover])
        _set_last(after, column)
        return after

    def mark(self, bit: int) -> str:
        return "X" if self.discs[0] >> bit & 1 else "O" if self.discs[1] >> bit & 1 else "."


# A frozen dataclass's constructor would take a third of a move's time.
_new_state = object.__new__
_set_discs, _set_actors, _set_last = (
    vars(ConnectFourState)[name].__set__ for name in ("discs", "actors", "last")
)
_NEXT = (1,), (0,)
