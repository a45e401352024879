"""Gomoku: any empty point may be played, and the first five in a row wins."""

from __future__ import annotations

from dataclasses import dataclass

from arena.core.kernels import Kernels
from arena.plugins.games.five_in_a_row.board import EMPTY, FIVE, BoardState
from arena.plugins.games.five_in_a_row.game import BoardGame


@dataclass(frozen=True, slots=True)
class GomokuState(BoardState):
    exact: bool = False

    def wins(self, player: int, length: int) -> bool:
        return length == FIVE if self.exact else length >= FIVE


class Gomoku(BoardGame):
    """Five or more in a row wins; with `exact`, six or more do not. A full board is a draw."""

    def __init__(self, size: int = 15, exact: bool = False) -> None:
        super().__init__(size)
        self.exact = exact

    def describe(self) -> str:
        line = "exactly five stones" if self.exact else "five or more stones"
        return f"The game is Gomoku: an unbroken line of {line} wins. {self._describe_board()}"

    def start(self) -> GomokuState:
        return GomokuState(EMPTY * self.action_count, exact=self.exact)

    def kernels(self) -> Kernels:
        from arena.plugins.games.five_in_a_row.kernels import kernels

        return kernels(self.size, exact=(self.exact, self.exact), restricted=False)
