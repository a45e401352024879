"""The kernels of Gomoku and Renju, which differ in their options alone."""

from functools import cache
from math import tanh

import numpy as np

from arena.core.arrays import Float32Array, Float64Array, Int64Array
from arena.core.kernels import RandomState
from arena.plugins.games.five_in_a_row.board import (
    FIVE,
    GRADES,
    LARGE_LEAD,
    MAX_EVALUATION,
    PLANES,
    STONE_PLANES,
    WINDOW_SCORES,
)
from arena.plugins.games.five_in_a_row.encoding import SIDE, grades
from arena.plugins.games.five_in_a_row.kernels.bitboard import (
    BITS,
    BLACK_RETURN,
    BYTE,
    LINES,
    MOVER,
    NOWHERE,
    SIZE,
    STONE_COUNT,
    WAYS,
    fives,
    gaps_on,
    is_exact,
    line_options,
    locate,
    pack,
    point_at,
    stones_on,
    toggle,
)
from arena.plugins.games.five_in_a_row.kernels.candidates import (
    TERNARY,
    WORTH_END,
    candidates,
    digits_around,
    worth_tables,
)
from arena.plugins.games.five_in_a_row.kernels.forbidden import allows
from arena.plugins.games.five_in_a_row.kernels.playout import playout
from arena.plugins.games.five_in_a_row.kernels.threats import find_allowed, find_five
from arena.search import OVER, Kernels, count_bits, lowest_bit, random_below
from arena.search.jit.decorators import inner_kernel, lean_kernel

WINDOW = (1 << FIVE) - 1
GRADE = WORTH_END
"""Where the options hold the table of `encoding.grades`."""


@cache
def kernels(size: int, exact: tuple[bool, bool], restricted: bool) -> Kernels:
    return Kernels(
        seam=1,
        options=np.concatenate([line_options(size, exact, restricted), worth_tables(), grades()]),
        pack=pack,
        legal_actions=legal_actions,
        apply=apply,
        returns=returns,
        playout=playout,
        random_playout=None if restricted else random_playout,
        candidates=candidates,
        encode=encode,
        evaluate=evaluate,
    )


@lean_kernel
def legal_actions(position: Int64Array, options: Int64Array, out: Int64Array) -> int:
    count = 0
    for row in range(options[SIZE]):  # The rows are the first lines.
        gaps = gaps_on(position, options, row)
        while gaps:
            point = row * options[SIZE] + lowest_bit(gaps)
            if allows(position, options, position[MOVER], point):
                out[count] = point
                count += 1
            gaps &= gaps - 1
    return count


@inner_kernel
def makes_five(position: Int64Array, options: Int64Array, point: int, player: int) -> bool:
    """Whether the player has a winning row on any line through this point."""
    starts = 0
    for way in range(WAYS):
        own = stones_on(position, locate(options, point, way)[0], player)
        starts |= fives(own, is_exact(options, player))
    return starts != 0


@lean_kernel
def apply(position: Int64Array, options: Int64Array, action: int) -> int:
    mover: int = position[MOVER]
    toggle(position, options, action, mover)
    position[MOVER] = 1 - mover
    position[STONE_COUNT] += 1
    won = makes_five(position, options, action, mover)
    if not won:
        if find_allowed(position, options, 1 - mover) != NOWHERE:
            return 1 - mover
        won = find_five(position, options, mover) != NOWHERE
    position[BLACK_RETURN] = won * (1 - 2 * mover)
    return OVER


@lean_kernel
def returns(position: Int64Array, options: Int64Array, out: Float64Array) -> None:
    out[0], out[1] = position[BLACK_RETURN], -position[BLACK_RETURN]


@lean_kernel
def random_playout(
    position: Int64Array, options: Int64Array, rng: RandomState, gaps: Int64Array, out: Float64Array
) -> None:
    """For Gomoku, where any gap is legal. The gaps are listed once, and drawn from the list."""
    mover, result = position[MOVER], 0
    for count in range(legal_actions(position, options, gaps), 0, -1):
        pick = np.uint64(random_below(rng, count))
        point, gaps[pick] = gaps[pick], gaps[count - 1]
        toggle(position, options, point, mover)
        if makes_five(position, options, point, mover):
            result = 1
            break
        mover = 1 - mover
    out[mover], out[1 - mover] = result, -result


@lean_kernel
def encode(position: Int64Array, options: Int64Array, player: int, out: Float32Array) -> None:
    size = options[SIZE]
    for row in range(size):
        own, rival = stones_on(position, row, player), stones_on(position, row, 1 - player)
        for column in range(size):
            cell = PLANES * (row * size + column)
            out[cell] = own >> column & 1
            out[cell + 1] = rival >> column & 1
            out[cell + 2] = player == 0
            out[cell + 3] = ~(own | rival) >> column & 1
    for line in range(len(position) - LINES):
        grade_line(position, options, line, player, STONE_PLANES, out)
        grade_line(position, options, line, 1 - player, STONE_PLANES + GRADES, out)


@inner_kernel
def grade_line(
    position: Int64Array,
    options: Int64Array,
    line: int,
    player: int,
    first_plane: int,
    out: Float32Array,
) -> None:
    own = stones_on(position, line, player)
    if not own:
        return
    free = options[BITS + line] ^ stones_on(position, line, 1 - player)
    near = own | own << 1 | own >> 1
    gaps = (near | near << SIDE - 1 | near >> SIDE - 1) & gaps_on(position, options, line)
    while gaps:
        bit = lowest_bit(gaps)
        blocked = options[TERNARY + BYTE] - digits_around(options, free, bit)
        grade = options[np.uint64(GRADE + digits_around(options, own, bit) + 2 * blocked)]
        if grade:
            out[PLANES * point_at(options, line, bit) + first_plane + grade - 1] += 1
        gaps &= gaps - 1


@lean_kernel
def evaluate(position: Int64Array, options: Int64Array, player: int) -> float:
    lead = 0
    for line in range(len(position) - LINES):
        own, rival = stones_on(position, line, player), stones_on(position, line, 1 - player)
        for start in range(count_bits(options[BITS + line]) - FIVE + 1 if own | rival else 0):
            mine, theirs = count_bits(own >> start & WINDOW), count_bits(rival >> start & WINDOW)
            if not (mine and theirs):
                lead += WINDOW_SCORES[mine] - WINDOW_SCORES[theirs]
    return MAX_EVALUATION * tanh(lead / LARGE_LEAD)
