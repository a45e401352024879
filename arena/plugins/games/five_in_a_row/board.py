"""What Gomoku and Renju share: the board, its lines and a position.

A board is a string with one character a point, row by row from the bottom left, and an action is
an index into it. Black is player 0.

    3 | 30 31 32 ...
    2 | 15 16 17 ...
    1 |  0  1  2 ...
         a  b  c
"""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from math import isqrt
from string import ascii_lowercase
from typing import NamedTuple, Self

from arena.core.game import State

BLACK, WHITE, EMPTY = "XO."
STONES = (BLACK, WHITE)
FIVE = 5
MAX_SIZE = len(ascii_lowercase)
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
STONE_PLANES = 4
GRADES = 6
PLANES = STONE_PLANES + 2 * GRADES
"""`encoding` says what each holds."""

WINDOW_SCORES = (0, 1, 6, 30, 120, 120)
"""The worth of five points in a row that hold this many of one player's stones, and no others."""
LARGE_LEAD = 400
MAX_EVALUATION = 0.9
"""Clear of 1, so that no guess is taken for a win."""


class Segment(NamedTuple):
    """The points within five steps of one, in one direction: all that bears on a five there."""

    points: slice
    centre: int
    """Where that one point comes among them."""


@cache
def lines_through(size: int) -> list[list[Segment]]:
    """The four lines through each point."""

    def line(row: int, column: int, up: int, right: int) -> Segment:
        places = ((row + step * up, column + step * right) for step in range(-FIVE, FIVE + 1))
        points = [y * size + x for y, x in places if 0 <= y < size and 0 <= x < size]
        stretch = slice(points[0], points[-1] + 1, up * size + right)
        return Segment(stretch, points.index(row * size + column))

    places = (divmod(point, size) for point in range(size * size))
    return [[line(*place, *direction) for direction in DIRECTIONS] for place in places]


@cache
def whole_lines(size: int) -> list[slice]:
    """The rows, then the columns and diagonals, each from edge to edge."""
    ends: dict[tuple[int, int], list[int]] = {}
    for up, right in DIRECTIONS:
        for point in range(size * size):
            row, column = divmod(point, size)
            ends.setdefault((up * size + right, row * right - column * up), []).append(point)
    return [slice(points[0], points[-1] + 1, step) for (step, _), points in ends.items()]


def gaps(stones: str) -> list[int]:
    return [index for index, stone in enumerate(stones) if stone == EMPTY]


def place(stones: str, index: int, stone: str) -> str:
    return stones[:index] + stone + stones[index + 1 :]


def run_length(stones: str, index: int) -> int:
    """How many like stones stand unbroken through this one."""
    stone = stones[index]
    return len(stones) - len(stones[:index].rstrip(stone)) - len(stones[index:].lstrip(stone))


@lru_cache(maxsize=1 << 16)
def black_lead(stones: str) -> int:
    """How much more this line promises Black than White."""
    lead = 0
    for start in range(len(stones) - FIVE + 1):
        black, white = (stones.count(stone, start, start + FIVE) for stone in STONES)
        if not (black and white):
            lead += WINDOW_SCORES[black] - WINDOW_SCORES[white]
    return lead


@dataclass(frozen=True, slots=True)
class BoardState(State):
    board: str
    actors: tuple[int, ...] = (0,)
    returns: tuple[int, int] = (0, 0)
    last: int | None = field(default=None, compare=False)
    """The newest stone, which a drawing marks."""

    @property
    def size(self) -> int:
        return isqrt(len(self.board))

    @abstractmethod
    def wins(self, player: int, length: int) -> bool:
        """Whether an unbroken row of this length wins for this player."""

    def can_move(self) -> bool:
        return EMPTY in self.board

    def legal_actions(self, player: int) -> tuple[int, ...]:
        return tuple(gaps(self.board)) if player in self.actors else ()

    def apply(self, *actions: int) -> Self:
        (mover,), (point,) = self.actors, actions
        board = place(self.board, point, STONES[mover])
        after = replace(self, board=board, actors=(1 - mover,), last=point)
        won = self.makes_five(mover, point)
        if not won:
            if after.can_move():
                return after
            # The rival has no allowed point, and so cannot stop a four.
            won = any(after.makes_five(mover, gap) for gap in gaps(board))
        lead = -won if mover else +won
        return replace(after, actors=(), returns=(lead, -lead))

    def winning_rows(self) -> list[tuple[int, int]]:
        """The first and last point of each row that the newest stone has won with."""
        if self.last is None:
            return []
        stone, rows = self.board[self.last], []
        for line in lines_through(self.size)[self.last]:
            stones, points = self.board[line.points], range(len(self.board))[line.points]
            length = run_length(stones, line.centre)
            if self.wins(STONES.index(stone), length):
                first = len(stones[: line.centre].rstrip(stone))
                rows.append((points[first], points[first + length - 1]))
        return rows

    def makes_five(self, player: int, point: int) -> bool:
        """Whether the player would win on this empty point."""
        board = place(self.board, point, STONES[player])
        return any(
            self.wins(player, run_length(board[line.points], line.centre))
            for line in lines_through(self.size)[point]
        )
