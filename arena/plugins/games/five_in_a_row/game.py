"""What Gomoku and Renju share as games: notation, encoding, evaluation and drawings."""

from __future__ import annotations

import re
from dataclasses import replace
from math import tanh
from string import ascii_lowercase
from typing import TYPE_CHECKING

from arena.core.errors import InputError
from arena.core.game import Game, State
from arena.plugins.games.five_in_a_row.board import (
    BLACK,
    EMPTY,
    FIVE,
    LARGE_LEAD,
    MAX_EVALUATION,
    MAX_SIZE,
    PLANES,
    STONES,
    BoardState,
    black_lead,
    whole_lines,
)
from arena.plugins.games.grid import grid
from arena.plugins.games.grid.move_order import find_move_order
from arena.plugins.games.grid.parse import game_over, read_grid
from arena.plugins.games.render import svg

if TYPE_CHECKING:
    from arena.core.arrays import Float32Array, IntpArray

CELL = 28
"""The distance between the lines of a drawing."""

_OFFSET = re.compile(r"[-+]?[0-9]{1,9}")
_POINT_BOUNDARY = re.compile(r"(?<=[0-9])(?=[A-Za-z])")


class BoardGame(Game):
    """Two players take turns to put a stone on a square board."""

    colours = ("black", "white")
    actions_are_cells = True
    zero_sum = True

    def __init__(self, size: int) -> None:
        if not FIVE <= size <= MAX_SIZE:
            raise InputError(f"size should be from {FIVE} to {MAX_SIZE}, not {size}")
        self.size = size
        self.action_count = size * size
        self.encoding_shape = (size, size, PLANES)
        self._points = {self.format_action(point): point for point in range(self.action_count)}

    def _describe_board(self) -> str:
        return (
            "Player 0 is Black (X) and moves first, and player 1 is White (O). In turn, each puts "
            f"a stone on an empty point of a board of {self.size} by {self.size}. A line runs "
            "across, down or diagonally, and a full board with no winner is a draw. A move is a "
            "column's letter and a row's number, from a1 at the bottom left to "
            f"{self.format_action(self.action_count - 1)} at the top right."
        )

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

    def parse_board(self, text: str, player: int | None = None) -> list[int]:
        board, start = read_grid(text, self.size, self.size), self.start()
        assert isinstance(start, BoardState)
        state = replace(start, board=board)
        for side, stone in enumerate(STONES):
            if any(state.makes_five(side, point) for point, at in enumerate(board) if at == stone):
                raise game_over(stone)
        return find_move_order(start, board)

    def encode(self, observation: BoardState, player: int) -> Float32Array:
        """The stones, and what a stone on each gap would make for either side."""
        from arena.plugins.games.five_in_a_row.encoding import encode

        return encode(observation, player)

    def symmetries(self) -> list[tuple[IntpArray, IntpArray]]:
        return grid.square_symmetries(self.size, PLANES)

    def evaluate(self, state: BoardState, player: int) -> float:
        """The lead in fives that can still be made, the nearly finished ones counting most."""
        lead = sum([black_lead(state.board[line]) for line in whole_lines(self.size)])
        return MAX_EVALUATION * tanh((-lead if player else lead) / LARGE_LEAD)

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
                shapes.append(_stone(*self._centre(point), stone, 12.5))
        if state.last is not None:
            shapes.append(svg.last_move(*self._centre(state.last), 13))
        shapes += [svg.winning_line(*map(self._centre, ends)) for ends in state.winning_rows()]
        return shapes

    def _centre(self, point: int) -> tuple[float, float]:
        row, column = divmod(point, self.size)
        return CELL * (column + 1.5), CELL * (self.size - row + 0.5)


def _stone(x: float, y: float, stone: str, radius: float) -> str:
    fill = svg.INK if stone == BLACK else svg.PAPER
    return svg.shape("circle", cx=x, cy=y, r=radius, fill=fill, stroke=svg.INK)
