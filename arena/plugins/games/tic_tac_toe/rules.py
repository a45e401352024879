"""Tic-tac-toe as a game: its notation, encoding, evaluation and drawings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from arena.core.game import Game, State
from arena.core.kernels import Kernels
from arena.plugins.games.grid import grid
from arena.plugins.games.grid.move_order import find_move_order
from arena.plugins.games.grid.parse import game_over, read_grid
from arena.plugins.games.render import svg
from arena.plugins.games.tic_tac_toe.board import BITS, LINES, SIZE, TicTacToeState, has_line

if TYPE_CHECKING:
    from arena.core.arrays import Float32Array, IntpArray


class TicTacToe(Game):
    """Three in a row on a board of three by three."""

    action_count = SIZE * SIZE
    encoding_shape = (SIZE, SIZE, 2)
    actions_are_cells = True
    zero_sum = True

    def describe(self) -> str:
        return (
            "The game is tic-tac-toe. Player 0 is X and moves first, and player 1 is O. In turn, "
            "each marks an empty cell of a board of three by three. Three in a row, across, down "
            "or diagonally, wins, and a full board otherwise is a draw. A move is a column's "
            "letter and a row's number, from a1 at the bottom left to c3 at the top right."
        )

    def start(self) -> TicTacToeState:
        return TicTacToeState()

    def format_action(
        self, action: int, state: State | None = None, player: int | None = None
    ) -> str:
        return grid.point_name(action, SIZE)

    def parse_board(self, text: str, player: int | None = None) -> list[int]:
        board = read_grid(text, SIZE, SIZE)
        for mark in "XO":
            if has_line(sum(1 << point for point, each in enumerate(board) if each == mark)):
                raise game_over(mark)
        return find_move_order(self.start(), board)

    def encode(self, observation: TicTacToeState, player: int) -> Float32Array:
        return grid.planes([observation.marks[player], observation.marks[1 - player]], BITS)

    def symmetries(self) -> list[tuple[IntpArray, IntpArray]]:
        return grid.square_symmetries(SIZE, 2)

    def evaluate(self, state: TicTacToeState, player: int) -> float:
        """The lead in lines that can still be completed."""
        mine, theirs = state.marks[player], state.marks[1 - player]
        return sum((not theirs & line) - (not mine & line) for line in LINES) / (2 * len(LINES))

    def kernels(self) -> Kernels:
        from arena.plugins.games.tic_tac_toe.kernels import KERNELS

        return KERNELS

    def draw(self, state: TicTacToeState, viewer: int | None = None) -> str:
        return grid.draw_square(SIZE, state.mark)

    def draw_svg(self, state: TicTacToeState, viewer: int | None = None) -> str:
        lines = "M120 30v270M210 30v270M30 120h270M30 210h270"
        shapes = [svg.shape("path", d=lines, stroke=svg.FAINT, stroke_width=3)]
        for index in range(SIZE):
            shapes.append(svg.label(75 + 90 * index, 315, "abc"[index]))
            shapes.append(svg.label(15, 255 - 90 * index, index + 1))
        for point in range(self.action_count):
            if state.mark(point) != ".":
                shapes.append(draw_mark(*_centre(point), 25, state.mark(point)))
        if state.last is not None:
            shapes.append(svg.last_move(*_centre(state.last), 41))
        for line in LINES:
            if any(marks & line == line for marks in state.marks):
                first, last = (line & -line).bit_length() - 1, line.bit_length() - 1
                shapes.append(svg.winning_line(_centre(first), _centre(last)))
        for player, mark in enumerate("XO"):
            x = 75 + 120 * player
            shapes += [draw_mark(x, 342, 6, mark), svg.label(x + 42, 342, f"Player {player}")]
        return svg.document(330, 362, svg.PAPER, shapes)


def draw_mark(x: int, y: int, radius: int, mark: str) -> str:
    width, side = 0.4 * radius, 2 * radius
    if mark == "X":
        cross = f"M{x - radius} {y - radius}l{side} {side}m0 -{side}l-{side} {side}"
        return svg.shape("path", d=cross, stroke=svg.SEATS[0], stroke_width=width)
    return svg.shape(
        "circle", cx=x, cy=y, r=radius, fill="none", stroke=svg.SEATS[1], stroke_width=width
    )


def _centre(point: int) -> tuple[int, int]:
    return 75 + 90 * (point % SIZE), 255 - 90 * (point // SIZE)
