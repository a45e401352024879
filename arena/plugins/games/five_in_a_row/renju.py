"""Renju: Gomoku in which Black, who starts, may not make an overline or a double threat.

A *four* is one stone short of exactly five. A *straight four* can be finished at either end,
and a *three* is one stone short of that. Black's stones, with the new one as `x`:

    X X x X X X       an overline
    X . X x X . X     two fours on one line
    . X X x X .       a straight four, which counts as one four
    . X . x X .       a three, if Black may play the gap and makes no five by it
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from math import isqrt
from typing import NamedTuple

from arena.core.kernels import Kernels
from arena.plugins.games.five_in_a_row.board import (
    BLACK,
    EMPTY,
    FIVE,
    BoardState,
    Segment,
    gaps,
    lines_through,
    place,
    run_length,
)
from arena.plugins.games.five_in_a_row.game import BoardGame
from arena.plugins.games.render import svg


class Shape(NamedTuple):
    """What a new black stone makes on one line."""

    length: int
    fours: int
    straighteners: tuple[int, ...]
    """The steps along the line from that stone to the points that would make a straight four."""


def is_forbidden(board: str, point: int) -> bool:
    """Whether Black may not play this empty point."""
    lines = lines_through(isqrt(len(board)))[point]
    shapes = [shape_of(board[line.points], line.centre) for line in lines]
    lengths, fours, straighteners = zip(*shapes, strict=True)
    if FIVE in lengths:
        return False
    if max(lengths) > FIVE or sum(fours) > 1:
        return True
    if sum(map(bool, straighteners)) < 2:
        return False
    after = place(board, point, BLACK)

    def is_three(line: Segment, steps: tuple[int, ...]) -> bool:
        ends = (point + step * line.points.step for step in steps)
        return any(not (black_wins(after, end) or is_forbidden(after, end)) for end in ends)

    return sum(map(is_three, lines, straighteners)) > 1


def black_wins(board: str, point: int) -> bool:
    """Whether a black stone on this empty point makes exactly five."""
    lines = lines_through(isqrt(len(board)))[point]
    return any(shape_of(board[line.points], line.centre).length == FIVE for line in lines)


@lru_cache(maxsize=1 << 16)
def shape_of(stones: str, index: int) -> Shape:
    stones = place(stones, index, BLACK)
    fours = 1 if is_straight_four(stones, index) else len(finishers(stones, index))
    straighteners = tuple(
        gap - index
        for gap in gaps(stones)
        if not fours and is_straight_four(place(stones, gap, BLACK), index)
    )
    return Shape(run_length(stones, index), fours, straighteners)


def is_straight_four(stones: str, index: int) -> bool:
    return run_length(stones, index) == FIVE - 1 and len(finishers(stones, index)) == 2


def finishers(stones: str, index: int) -> list[int]:
    """The gaps that would give the black stone at `index` a row of exactly five."""
    return [gap for gap in gaps(stones) if run_length(place(stones, gap, BLACK), index) == FIVE]


@dataclass(frozen=True, slots=True)
class RenjuState(BoardState):
    def wins(self, player: int, length: int) -> bool:
        return length >= FIVE if player else length == FIVE

    def allows(self, point: int) -> bool:
        """Whether the mover may play this empty point."""
        return self.actors != (0,) or not is_forbidden(self.board, point)

    def can_move(self) -> bool:
        return any(stone == EMPTY and self.allows(point) for point, stone in enumerate(self.board))

    def legal_actions(self, player: int) -> tuple[int, ...]:
        return tuple(filter(self.allows, gaps(self.board))) if player in self.actors else ()

    def once_legal_actions(self, player: int) -> list[int]:
        """Every empty point, as Arena 0.1.0 allowed a few double threes that are forbidden."""
        return gaps(self.board)


class Renju(BoardGame):
    """Five in a row, in which Black may not make an overline, two fours or two open threes.

    White wins with five or more, and Black with exactly five, which no restriction overrules.
    Forbidden points are not legal actions. Nobody passes: if Black has no allowed point, the
    game ends, won by White if White has a four, and otherwise drawn. There is no opening protocol.
    """

    def __init__(self, size: int = 15) -> None:
        super().__init__(size)

    def describe(self) -> str:
        return (
            "The game is Renju. White wins with an unbroken line of five or more stones, and Black "
            "with one of exactly five. Unless the move wins, Black may not make a line of six or "
            f"more, two fours at once, or two open threes at once. {self._describe_board()}"
        )

    def start(self) -> RenjuState:
        return RenjuState(EMPTY * self.action_count)

    def kernels(self) -> Kernels:
        from arena.plugins.games.five_in_a_row.kernels import kernels

        return kernels(self.size, exact=(True, False), restricted=True)

    def _shapes(self, state: BoardState) -> list[str]:
        """The board, with a cross on each forbidden point when Black is to move."""
        shapes = super()._shapes(state)
        if state.actors == (0,):
            for point in sorted(set(gaps(state.board)) - set(state.legal_actions(0))):
                x, y = self._centre(point)
                cross = f"M{x - 6:g} {y - 6:g}l12 12m0 -12l-12 12"
                shapes.append(svg.shape("path", d=cross, stroke=svg.HIGHLIGHT, stroke_width=3))
        return shapes
