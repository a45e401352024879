"""Tic-tac-toe's kernels. A position is [player 0's marks, player 1's marks, the mover]."""

import numpy as np

from arena.core.arrays import Float32Array, Float64Array, Int64Array
from arena.plugins.games.tic_tac_toe.board import FULL, LINES, SIZE, TicTacToeState
from arena.search import OVER, Kernels, kernel

MOVER = 2


def pack(state: TicTacToeState) -> Int64Array:
    return np.array([*state.marks, state.actors == (1,)], np.int64)


@kernel
def has_line(marks: int) -> bool:
    found = False
    for line in LINES:
        found |= marks & line == line
    return found


@kernel
def legal_actions(position: Int64Array, options: Int64Array, out: Int64Array) -> int:
    count = 0
    for point in range(SIZE * SIZE):
        if not (position[0] | position[1]) >> point & 1:
            out[count] = point
            count += 1
    return count


@kernel
def apply(position: Int64Array, options: Int64Array, action: int) -> int:
    mover: int = position[MOVER]
    position[mover] |= 1 << action
    position[MOVER] = 1 - mover
    over = has_line(position[mover]) or position[0] | position[1] == FULL
    return OVER if over else 1 - mover


@kernel
def returns(position: Int64Array, options: Int64Array, out: Float64Array) -> None:
    lead = int(has_line(position[0])) - int(has_line(position[1]))
    out[0], out[1] = lead, -lead


@kernel
def encode(position: Int64Array, options: Int64Array, player: int, out: Float32Array) -> None:
    for point in range(SIZE * SIZE):
        out[2 * point] = position[player] >> point & 1
        out[2 * point + 1] = position[1 - player] >> point & 1


@kernel
def evaluate(position: Int64Array, options: Int64Array, player: int) -> float:
    lead = 0
    for line in LINES:
        lead += int(not position[1 - player] & line) - int(not position[player] & line)
    return lead / (2 * len(LINES))


KERNELS = Kernels(
    seam=1,
    options=np.zeros(0, np.int64),
    pack=pack,
    legal_actions=legal_actions,
    apply=apply,
    returns=returns,
    encode=encode,
    evaluate=evaluate,
)
