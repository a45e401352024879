"""Tic-tac-toe. Each player's marks are a bitboard, and an action is a bit:

3 | 6 7 8
2 | 3 4 5
1 | 0 1 2
    a b c
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from arena.core.game import Game, State
from arena.plugins.games.grid import grid
from arena.plugins.games.render import svg

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from arena.core.kernels import Kernels

SIZE = 3
FULL = 0o777
LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)
BITS = ((0, 1, 2), (3, 4, 5), (6, 7, 8))


def has_line(marks: int) -> bool:
    return any(marks & line == line for line in LINES)


@dataclass(frozen=True, slots=True)
class TicTacToeState(State):
    marks: tuple[int, int] = (0, 0)
    actors: tuple[int, ...] = (0,)

    @property
    def returns(self) -> tuple[int, int]:
        lead = has_line(self.marks[0]) - has_line(self.marks[1])
        return lead, -lead

    @property
    def board(self) -> str:
        """One character a point, in the order of the actions."""
        return "".join(map(self.mark, range(SIZE * SIZE)))

    def legal_actions(self, player: int) -> tuple[int, ...]:
        taken = self.marks[0] | self.marks[1] if player in self.actors else FULL
        return tuple(point for point in range(SIZE * SIZE) if not taken >> point & 1)

    def apply(self, *actions: int) -> TicTacToeState:
        (mover,), (point,) = self.actors, actions
        mine, theirs = self.marks[mover] | 1 << point, self.marks[1 - mover]
        over = has_line(mine) or mine | theirs == FULL
        marks = (theirs, mine) if mover else (mine, theirs)
        return TicTacToeState(marks, () if over else (1 - mover,))

    def mark(self, point: int) -> str:
        return "X" if self.marks[0] >> point & 1 else "O" if self.marks[1] >> point & 1 else "."


class TicTacToe(Game):
    """Three in a row on a board of three by three."""

    action_count = SIZE * SIZE
    encoding_shape = (SIZE, SIZE, 2)
    actions_are_cells = True
    zero_sum = True

    def start(self) -> TicTacToeState:
        return TicTacToeState()

    def format_action(
        self, action: int, state: State | None = None, player: int | None = None
    ) -> str:
        return grid.point_name(action, SIZE)

    def encode(self, observation: TicTacToeState, player: int) -> NDArray[np.float32]:
        return grid.planes([observation.marks[player], observation.marks[1 - player]], BITS)

    def symmetries(self) -> Sequence[tuple[NDArray[np.intp], NDArray[np.intp]]]:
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
            x, y = 75 + 90 * (point % SIZE), 255 - 90 * (point // SIZE)
            if state.mark(point) != ".":
                shapes.append(draw_mark(x, y, 25, state.mark(point)))
        for player, mark in enumerate("XO"):
            x = 75 + 120 * player
            shapes += [draw_mark(x, 342, 6, mark), svg.label(x + 42, 342, f"Player {player}")]
        return svg.document(330, 362, svg.PAPER, shapes)


def draw_mark(x: int, y: int, radius: int, mark: str) -> str:
    width, side = 0.4 * radius, 2 * radius
    if mark == "X":
        cross = f"M{x - radius} {y - radius}l{side} {side}m0 -{side}l-{side} {side}"
        return svg.shape("path", d=cross, stroke=svg.BLUE, stroke_width=width)
    return svg.shape(
        "circle", cx=x, cy=y, r=radius, fill="none", stroke=svg.AMBER, stroke_width=width
    )
