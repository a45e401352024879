"""What a network sees of Gomoku and Renju: the stones, and what each gap would make.

Planes 0 to 3 are the player's stones, the rival's, ones if the player is Black, and the gaps. Six
planes for the player and six for the rival follow. Each counts the directions in which a stone on
the gap would have one grade. A shape is open if it can become five in more than one way.

    1  . X x . . .    an open two         4  O X X X x .    a four
    2  O X X x . .    a three             5  . X X X x .    an open four
    3  . X X x . .    an open three       6    X X x X X    five

Grades take no account of overlines or forbidden points. They spare a small network the minutes
that it would take to learn them.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from arena.plugins.games.five_in_a_row.board import (
    DIRECTIONS,
    EMPTY,
    FIVE,
    GRADES,
    STONES,
    BoardState,
)

SIDE = FIVE - 1
OWN, BLOCKED = 1, 2
"""The digits of a pattern, which is the `SIDE` points on each side of a gap, in base three."""
POWERS = 3 ** np.arange(2 * SIDE)


def fives_through() -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """For each pattern and each five points through its gap: the own stones, and if none blocks."""
    digits = np.arange(3 ** (2 * SIDE))[:, None] // POWERS % 3
    windows = np.lib.stride_tricks.sliding_window_view(digits, SIDE, axis=1)
    return (windows == OWN).sum(axis=2), np.all(windows != BLOCKED, axis=2)


@cache
def grades() -> NDArray[np.int64]:
    """Each pattern's grade, or 0."""
    own, free = fives_through()
    most = (own * free).max(axis=1)
    is_open = (free & (own == most[:, None])).sum(axis=1) > 1
    return np.clip(2 * most - 2 + is_open, 0, GRADES)  # type: ignore[no-any-return]


def encode(state: BoardState, player: int) -> NDArray[np.float32]:
    board = np.frombuffer(state.board.encode(), np.uint8)
    own, rival, gaps = (board == ord(mark) for mark in (STONES[player], STONES[1 - player], EMPTY))
    planes = [own, rival, np.full_like(own, player == 0), gaps]
    for stones, blocks in (own, rival), (rival, own):
        digits = np.append(OWN * stones + BLOCKED * blocks, BLOCKED)
        found = grades()[digits[_surroundings(state.size)] @ POWERS] * gaps
        planes += list((found == np.arange(1, GRADES + 1)[:, None, None]).sum(axis=1))
    return np.stack(planes, axis=-1, dtype=np.float32).reshape(state.size, state.size, -1)


@cache
def _surroundings(size: int) -> NDArray[np.intp]:
    """(directions, points, 2 * SIDE): each pattern's points, with size * size for the edge."""
    points = np.arange(size * size)
    padded = np.pad(points.reshape(size, size), SIDE, constant_values=size * size)
    rows, columns = np.divmod(points[:, None], size)
    steps = np.array([*range(-SIDE, 0), *range(1, SIDE + 1)])
    return np.array(
        [padded[SIDE + rows + steps * up, SIDE + columns + steps * on] for up, on in DIRECTIONS]
    )
