"""Chomp. A move eats a square of chocolate with all those above it and to its right.

The bottom left square, `a1`, is poisoned: whoever eats it loses.
"""

from dataclasses import dataclass
from string import ascii_lowercase

import arena


@dataclass(frozen=True)
class ChompState(arena.State):
    heights: tuple[int, ...]
    """How many squares remain in each column."""
    mover: int = 0

    @property
    def actors(self) -> tuple[int, ...]:
        return (self.mover,) if self.heights[0] else ()

    @property
    def returns(self) -> tuple[int, int]:
        """The player who is left to move has not eaten the poison."""
        return (-1, 1) if self.mover else (1, -1)

    def legal_actions(self, player: int) -> list[int]:
        if player not in self.actors:
            return []
        columns = len(self.heights)
        return [y * columns + x for x, height in enumerate(self.heights) for y in range(height)]

    def apply(self, *actions: int) -> "ChompState":
        row, column = divmod(actions[0], len(self.heights))
        bitten = (min(height, row) for height in self.heights[column:])
        return ChompState((*self.heights[:column], *bitten), 1 - self.mover)


class Chomp(arena.Game):
    """Bite into a bar of chocolate, and leave the poisoned square to the rival."""

    version = 1

    def __init__(self, rows: int = 4, columns: int = 7) -> None:
        if not (1 <= rows <= 26 and 1 <= columns <= 26):
            raise arena.InputError("chomp: rows and columns should be from 1 to 26")
        self.rows, self.columns = rows, columns
        self.action_count = rows * columns

    def start(self) -> ChompState:
        return ChompState((self.rows,) * self.columns)

    def format_action(
        self, action: int, state: arena.State | None = None, player: int | None = None
    ) -> str:
        row, column = divmod(action, self.columns)
        return f"{ascii_lowercase[column]}{row + 1}"

    def draw(self, state: ChompState, viewer: int | None = None) -> str:
        lines = [
            f"{row + 1:>2} " + " ".join("#" if row < height else "." for height in state.heights)
            for row in reversed(range(self.rows))
        ]
        return "\n".join([*lines, "   " + " ".join(ascii_lowercase[: self.columns])])
