"""A Go position. Black is player 0.

A set of points is an integer with one bit a point, row by row from the bottom left. An action is
a point's bit number, or `size * size` to pass.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

from arena.core.game import State
from arena.records.go_notation import read_setup

Stones = tuple[int, int]
"""Black's points and White's."""


class Grid:
    """Which points touch, on a board of one size."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.everywhere = (1 << size * size) - 1
        left_edge = sum(1 << row * size for row in range(size))
        self._has_left = self.everywhere ^ left_edge
        self._has_right = self.everywhere ^ (left_edge << size - 1)

    def beside(self, points: int) -> int:
        """The points next to any of these."""
        across = (points & self._has_left) >> 1 | (points & self._has_right) << 1
        return across | (points << self.size | points >> self.size) & self.everywhere

    def flood(self, seeds: int, within: int) -> int:
        """The points of `within` that are among `seeds`, or joined to them through `within`."""
        reached = seeds & within
        while (more := reached | self.beside(reached) & within) != reached:
            reached = more
        return reached

    def groups(self, stones: int) -> Iterator[int]:
        while stones:
            yield (group := self.flood(stones & -stones, stones))
            stones ^= group

    def without_liberties(self, stones: int, others: int) -> int:
        return stones ^ self.flood(self.beside(self.everywhere ^ stones ^ others), stones)


grid_of = cache(Grid)


def points_in(points: int) -> list[int]:
    return [point for point, bit in enumerate(reversed(f"{points:b}")) if bit == "1"]


def as_bits(points: Iterable[int]) -> int:
    return sum({1 << point for point in points})


@dataclass(frozen=True)
class GoState(State):
    size: int
    komi: float
    setup: Stones = (0, 0)
    """The stones that stood on the board before the first move, such as a handicap."""
    first_player: int = 0
    moves: tuple[int, ...] = ()
    stones: Stones = field(default=(0, 0), compare=False)
    earlier: frozenset[Stones] = field(default=frozenset(), compare=False, repr=False)
    """Every position before this one."""

    @property
    def pass_action(self) -> int:
        return self.size * self.size

    @property
    def mover(self) -> int:
        return (self.first_player + len(self.moves)) % 2

    @property
    def actors(self) -> tuple[int, ...]:
        return () if self.moves[-2:] == (self.pass_action,) * 2 else (self.mover,)

    @property
    def returns(self) -> tuple[int, int]:
        lead = self.score()
        black = (lead > 0) - (lead < 0)
        return black, -black

    @property
    def board(self) -> str:
        """One character a point: `X` is Black, `O` White and `.` empty."""
        black, white = self.stones
        return "".join(
            ".XO"[(black >> point & 1) + 2 * (white >> point & 1)]
            for point in range(self.pass_action)
        )

    def score(self) -> float:
        """Black's lead in area after komi. Every stone on the board counts as alive."""
        grid, (black, white) = grid_of(self.size), self.stones
        empty = grid.everywhere ^ black ^ white
        # An empty point that reaches both colours counts for both, and so cancels out.
        areas = [(own | grid.flood(grid.beside(own), empty)).bit_count() for own in (black, white)]
        return areas[0] - areas[1] - self.komi

    def legal_actions(self, player: int) -> tuple[int, ...]:
        return self._legal if player in self.actors else ()

    def apply(self, *actions: Any) -> GoState:
        (action,) = actions
        if isinstance(action, str):
            black, white, player = read_setup(action, self.size)
            stones = as_bits(black), as_bits(white)
            return replace(self, setup=stones, stones=stones, first_player=player)
        moves = (*self.moves, action)
        if action == self.pass_action:
            return replace(self, moves=moves)
        earlier = self.earlier | {self.stones}
        return replace(self, moves=moves, stones=self._after(action), earlier=earlier)

    def _after(self, point: int) -> Stones:
        own, rivals = self.stones[self.mover] | 1 << point, self.stones[1 - self.mover]
        rivals ^= grid_of(self.size).without_liberties(rivals, own)
        return (rivals, own) if self.mover else (own, rivals)

    @cached_property
    def _legal(self) -> tuple[int, ...]:
        grid, mover = grid_of(self.size), self.mover
        own, rivals = self.stones[mover], self.stones[1 - mover]
        empty = grid.everywhere ^ own ^ rivals
        captures, keeps_liberty = 0, grid.beside(empty) & empty
        for group in grid.groups(rivals):
            if (liberties := grid.beside(group) & empty).bit_count() == 1:
                captures |= liberties
        for group in grid.groups(own):
            if (liberties := grid.beside(group) & empty).bit_count() > 1:
                keeps_liberty |= liberties
        repeats = as_bits(p for p in points_in(captures) if self._after(p) in self.earlier)
        for stones in self.earlier:
            if stones[1 - mover] == rivals and (added := stones[mover] ^ own).bit_count() == 1:
                repeats |= added & ~captures
        return (*points_in((keeps_liberty | captures) & ~repeats), self.pass_action)
