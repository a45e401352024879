"""Connect Four as a game: its notation, encoding, evaluation and drawings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from arena.core.game import Game, State
from arena.core.kernels import Kernels
from arena.plugins.games.connect_four.board import (
    BITS,
    BOTTOM,
    COLUMN_CELLS,
    COLUMNS,
    FULL,
    NAMES,
    PLANES,
    ROWS,
    STRIDE,
    ConnectFourState,
    fours,
    room_for_four,
    winning_cells,
)
from arena.plugins.games.connect_four.parse_board import read_moves
from arena.plugins.games.grid import grid
from arena.plugins.games.render import svg

if TYPE_CHECKING:
    from arena.core.arrays import Float32Array, IntpArray


class ConnectFour(Game):
    """Drop discs into seven columns of six; four in a row wins."""

    action_count = COLUMNS
    encoding_shape = (ROWS, COLUMNS, PLANES)
    actions_are_cells = False
    zero_sum = True

    def describe(self) -> str:
        return (
            "The game is Connect Four. Player 0 is X and moves first, and player 1 is O. In turn, "
            "each drops a disc into one of seven columns, where it falls to the lowest empty cell "
            "of six. Four in a row, across, down or diagonally, wins, and a full board otherwise "
            "is a draw. A move is a column's number, from 1 on the left to 7 on the right."
        )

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

    def parse_board(self, text: str, player: int | None = None) -> list[int]:
        return read_moves(text)

    def encode(self, observation: ConnectFourState, player: int) -> Float32Array:
        """Each side's discs, the empty cells that would give each a four, and the playable cells.

        A small network takes minutes to learn the last three from the first two.
        """
        sides = observation.discs[player], observation.discs[1 - player]
        taken = sides[0] | sides[1]
        threats = [winning_cells(discs) & ~taken for discs in sides]
        return grid.planes([*sides, *threats, taken + BOTTOM & FULL], BITS)

    def symmetries(self) -> list[tuple[IntpArray, IntpArray]]:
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
        shapes = [svg.label(38 + 56 * i, 358, name, fill=svg.INK) for i, name in enumerate(NAMES)]
        shapes += [draw_disc(*_centre(bit), 23, state.mark(bit)) for row in BITS for bit in row]
        if state.last is not None:
            column = sum(state.discs) & COLUMN_CELLS[state.last]
            shapes.append(svg.last_move(*_centre(column.bit_length() - 1), 26.5))
        for discs in state.discs:
            shapes += [svg.winning_line(*map(_centre, ends)) for ends in fours(discs)]
        for player, mark in enumerate("XO"):
            x = 116 + 120 * player
            shapes.append(draw_disc(x, 386, 9, mark))
            shapes.append(svg.label(x + 42, 386, f"Player {player}", fill=svg.INK))
        return svg.document(412, 406, svg.SLATE, shapes)


def draw_disc(x: float, y: float, radius: float, mark: str) -> str:
    fill = {"X": svg.SEATS[0], "O": svg.SEATS[1], ".": svg.PAPER}[mark]
    disc = svg.shape("circle", cx=x, cy=y, r=radius, fill=fill)
    ring = svg.shape("circle", cx=x, cy=y, r=0.6 * radius, fill="none", stroke=svg.PAPER)
    return disc + ring if mark == "O" else disc


def _centre(bit: int) -> tuple[int, int]:
    column, row = divmod(bit, STRIDE)
    return 38 + 56 * column, 318 - 56 * row
