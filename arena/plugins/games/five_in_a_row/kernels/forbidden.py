"""Renju's forbidden points, compiled. The rule is spelt out in `renju`."""

from arena.core.arrays import Int64Array
from arena.plugins.games.five_in_a_row.board import FIVE
from arena.plugins.games.five_in_a_row.kernels.bitboard import (
    RESTRICTED,
    WAYS,
    covering,
    finishers,
    fives,
    gaps_on,
    locate,
    point_at,
    stones_on,
    straighteners,
    toggle,
)
from arena.search import count_bits, lowest_bit
from arena.search.jit.decorators import inner_kernel, lean_kernel

WINS, ALLOWED, FORBIDDEN, UNDECIDED = range(4)
"""A point that WINS is legal too, but a three that it would straighten does not count."""
BLACK = 0


@inner_kernel
def shape_at(position: Int64Array, options: Int64Array, line: int, bit: int) -> tuple[int, int]:
    """How many fours a black stone there makes on the line; if none, its straighteners."""
    own = stones_on(position, line, BLACK) | 1 << bit
    gaps = gaps_on(position, options, line) & ~own
    ends = finishers(own, gaps, True, covering(bit, FIVE))
    if ends:
        return 1 if ends & ends >> FIVE else count_bits(ends), 0
    return 0, straighteners(own, gaps, True, covering(bit, FIVE - 1))


@lean_kernel
def classify(position: Int64Array, options: Int64Array, point: int) -> int:
    """The verdict on an empty point, which is UNDECIDED if it turns on whether threes are real."""
    fours = threes = 0
    overline = False
    for way in range(WAYS):
        line, bit = locate(options, point, way)
        own = stones_on(position, line, BLACK) | 1 << bit
        if count_bits(own & covering(bit + FIVE - 1, 2 * FIVE - 1)) < 3:
            continue
        if fives(own, True) & covering(bit, FIVE):
            return WINS
        overline |= fives(own, False) & covering(bit, FIVE) != 0
        line_fours, gaps = shape_at(position, options, line, bit)
        fours += line_fours
        threes += gaps != 0
    return FORBIDDEN if overline or fours > 1 else UNDECIDED if threes > 1 else ALLOWED


@lean_kernel
def has_two_real_threes(position: Int64Array, options: Int64Array, point: int) -> bool:
    """It tries stones on `position`, and takes them off again."""
    threes = 0
    toggle(position, options, point, BLACK)
    for way in range(WAYS):
        line, bit = locate(options, point, way)
        gaps = shape_at(position, options, line, bit)[1]
        while gaps:
            gap = point_at(options, line, lowest_bit(gaps))
            verdict = classify(position, options, gap)
            if verdict == UNDECIDED and not has_two_real_threes(position, options, gap):
                verdict = ALLOWED
            threes += verdict == ALLOWED
            gaps = 0 if verdict == ALLOWED else gaps & gaps - 1
    toggle(position, options, point, BLACK)
    return threes > 1


@inner_kernel
def is_restricted(options: Int64Array, player: int) -> bool:
    return bool(options[RESTRICTED]) and player == BLACK


@inner_kernel
def allows(position: Int64Array, options: Int64Array, player: int, point: int) -> bool:
    """Whether the player may play this empty point. In Gomoku, always."""
    if not is_restricted(options, player):
        return True
    verdict = classify(position, options, point)
    if verdict == UNDECIDED:
        return not has_two_real_threes(position, options, point)
    return verdict != FORBIDDEN
