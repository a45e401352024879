"""Tic-tac-toe. Each player's marks are a bitboard, and an action is a bit:

3 | 6 7 8
2 | 3 4 5
1 | 0 1 2
    a b c
"""

from __future__ import annotations

from dataclasses import dataclass, field

from arena.core.game import State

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
    last: int | None = field(default=None, compare=False)
    """The newest mark, which a drawing marks."""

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
        return TicTacToeState(marks, () if over else (1 - mover,), point)

    def mark(self, point: int) -> str:
        return "X" if self.marks[0] >> point & 1 else "O" if self.marks[1] >> point & 1 else "."
