"""What Gomoku and Renju share: the board, its lines, and all but the rules.

A board is a string with one character a point, row by row from the bottom left, and an action is
an index into it. Black is player 0.

    3 | 30 31 32 ...
    2 | 15 16 17 ...
    1 |  0  1  2 ...
         a  b  c
"""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from math import isqrt, tanh
from string import ascii_lowercase
from typing import TYPE_CHECKING, NamedTuple, Self

from arena.core.errors import InputError
from arena.core.game import Game, State
from arena.plugins.games.grid import grid
from arena.plugins.games.render import svg

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

BLACK, WHITE, EMPTY = "XO."
STONES = (BLACK, WHITE)
FIVE = 5
MAX_SIZE = len(ascii_lowercase)
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
STONE_PLANES = 4
GRADES = 6
PLANES = STONE_PLANES + 2 * GRADES
"""`gomoku_planes` says what each holds."""

PROMISE = (0, 1, 6, 30, 120, 120)
"""The worth of five points in a row that hold this many of one player's stones, and no others."""
LARGE_LEAD = 400
BEST_GUESS = 0.9
"""Clear of 1, so that no guess is taken for a win."""
CELL = 28
"""The distance between the lines of a drawing."""

_OFFSET = re.compile(r"[-+]?[0-9]{1,9}")
_POINT_BOUNDARY = re.compile(r"(?<=[0-9])(?=[A-Za-z])")


class Line(NamedTuple):
    """The points within five steps of one, in one direction: all that bears on a five there."""

    points: slice
    centre: int
    """Where that one point comes among them."""


@cache
def lines_through(size: int) -> list[list[Line]]:
    """The four lines through each point."""

    def line(row: int, column: int, up: int, right: int) -> Line:
        places = ((row + step * up, column + step * right) for step in range(-FIVE, FIVE + 1))
        points = [y * size + x for y, x in places if 0 <= y < size and 0 <= x < size]
        stretch = slice(points[0], points[-1] + 1, up * size + right)
        return Line(stretch, points.index(row * size + column))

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
            lead += PROMISE[black] - PROMISE[white]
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

    def makes_five(self, player: int, point: int) -> bool:
        """Whether the player would win on this empty point."""
        board = place(self.board, point, STONES[player])
        return any(
            self.wins(player, run_length(board[line.points], line.centre))
            for line in lines_through(self.size)[point]
        )


class BoardGame(Game):
    """Two players take turns to put a stone on a square board."""

    actions_are_cells = True
    zero_sum = True

    def __init__(self, size: int) -> None:
        if not FIVE <= size <= MAX_SIZE:
            raise InputError(f"size should be from {FIVE} to {MAX_SIZE}, not {size}")
        self.size = size
        self.action_count = size * size
        self.encoding_shape = (size, size, PLANES)
        self._points = {self.format_action(point): point for point in range(self.action_count)}

    def format_action(
        self, action: int, state: State | None = None, player: int | None = None
    ) -> str:
        return grid.point_name(action, self.size)

    def parse_action(self, text: str, state: State | None = None, player: int | None = None) -> int:
        if (point := self._points.get(text.strip().lower())) is None:
            corner = self.format_action(self.action_count - 1)
            raise InputError(f'"{text}" is not a move in {self}: name a point from a1 to {corner}')
        return point

    def split_moves(self, text: str) -> list[str]:
        """Also reads Gomocup's openings: `d3e5f6`, or offsets from the centre as `0,0, 1,-2`."""
        words = super().split_moves(text)
        if not all(_OFFSET.fullmatch(word) for word in words):
            return [move for word in words for move in _POINT_BOUNDARY.split(word)]
        if len(words) % 2:
            raise InputError(f"offsets come in pairs, x then y, and there are {len(words)}")
        moves = []
        for x, y in zip(words[::2], words[1::2], strict=True):
            column, row = self.size // 2 + int(x), self.size // 2 + int(y)
            if not (0 <= column < self.size and 0 <= row < self.size):
                raise InputError(f"the offset {x},{y} is off the board of {self}: check its size")
            moves.append(self.format_action(row * self.size + column))
        return moves

    def encode(self, observation: BoardState, player: int) -> NDArray[np.float32]:
        """The stones, and what a stone on each gap would make for either side."""
        from arena.plugins.games.five_in_a_row.encoding import encode

        return encode(observation, player)

    def symmetries(self) -> Sequence[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        return grid.square_symmetries(self.size, PLANES)

    def evaluate(self, state: BoardState, player: int) -> float:
        """The lead in fives that can still be made, the nearly finished ones counting most."""
        lead = sum([black_lead(state.board[line]) for line in whole_lines(self.size)])
        return BEST_GUESS * tanh((-lead if player else lead) / LARGE_LEAD)

    def draw(self, state: BoardState, viewer: int | None = None) -> str:
        return grid.draw_square(self.size, state.board.__getitem__)

    def draw_svg(self, state: BoardState, viewer: int | None = None) -> str:
        side = CELL * (self.size + 2)
        shapes = self._shapes(state)
        for player, stone in enumerate(STONES):
            x, y = side / 2 + (3.2 * player - 2.7) * CELL, side + 0.4 * CELL
            shapes += [
                _stone(x, y, stone, 8),
                svg.label(x + 42, y, f"Player {player}", fill=svg.INK),
            ]
        return svg.document(side, side + CELL, svg.WOOD, shapes)

    def _shapes(self, state: BoardState) -> list[str]:
        edge, span = 1.5 * CELL, CELL * (self.size - 1)
        shapes = []
        for index in range(self.size):
            x, y = self._centre(index * (self.size + 1))
            lines = f"M{x:g} {edge:g}v{span}M{edge:g} {y:g}h{span}"
            shapes.append(svg.shape("path", d=lines, stroke=svg.DARK_WOOD))
            shapes.append(svg.label(x, edge + span + CELL, ascii_lowercase[index], fill=svg.INK))
            shapes.append(svg.label(edge - CELL, y, index + 1, fill=svg.INK))
        for point, stone in enumerate(state.board):
            if stone != EMPTY:
                x, y = self._centre(point)
                shapes.append(_stone(x, y, stone, 12.5))
                if point == state.last:
                    shapes.append(svg.shape("circle", cx=x, cy=y, r=4, fill=svg.HIGHLIGHT))
        return shapes

    def _centre(self, point: int) -> tuple[float, float]:
        row, column = divmod(point, self.size)
        return CELL * (column + 1.5), CELL * (self.size - row + 0.5)


def _stone(x: float, y: float, stone: str, radius: float) -> str:
    fill = svg.INK if stone == BLACK else svg.PAPER
    return svg.shape("circle", cx=x, cy=y, r=radius, fill=fill, stroke=svg.INK)
