"""The moves worth searching in Gomoku and Renju: forced ones, or else the best near the stones.

Two tables follow those of `bitboard` in the options. TERNARY reads eight bits as digits in
base three. WORTH is indexed by the four points on each side of a gap, with the digit 1 for a
player's stone and 2 for the rival's or the edge, and holds what a stone in the gap would build.
"""

import numpy as np

from arena.core.arrays import Int64Array
from arena.plugins.games.five_in_a_row.encoding import SIDE, fives_through
from arena.plugins.games.five_in_a_row.kernels.bitboard import (
    ANYWHERE,
    BITS,
    BYTE,
    MOVER,
    NOWHERE,
    SIZE,
    STONE_COUNT,
    TABLES_END,
    WAYS,
    gaps_on,
    is_exact,
    locate,
    point_at,
    stones_on,
    straighteners,
)
from arena.plugins.games.five_in_a_row.kernels.forbidden import allows
from arena.plugins.games.five_in_a_row.kernels.threats import (
    find_allowed,
    find_five,
    find_open_three,
)
from arena.search import lowest_bit
from arena.search.jit.decorators import inner_kernel, lean_kernel

TERNARY = TABLES_END
WORTH = TERNARY + BYTE + 1
WORTH_END = WORTH + 3 ** (2 * SIDE)

WIDTH = 16
"""How many quiet moves are offered."""
BUILDS = (1, 6, 30, 45, 0)
"""The worth of adding a stone to five points that already hold this many, and none of the rival."""
MAKES_FOUR = 1 << 16
"""Added to a worth, above its other bits, when the stone would make a four."""
ATTACK, DEFENCE = 5, 4
POINT_BITS = 10
"""While the list is sorted, each entry is a score above a point."""


def worth_tables() -> Int64Array:
    powers = 3 ** np.arange(2 * SIDE)
    ternary = (np.arange(BYTE + 1)[:, None] >> np.arange(2 * SIDE) & 1) @ powers
    own, free = fives_through()
    worth = (np.array(BUILDS)[own] * free).sum(axis=1) + MAKES_FOUR * (free & (own == 3)).any(
        axis=1
    )
    return np.concatenate([ternary, worth])


@lean_kernel
def candidates(position: Int64Array, options: Int64Array, out: Int64Array) -> tuple[int, bool]:
    point = decisive_point(position, options)
    if point != NOWHERE:
        out[0] = point
        return 1, True
    if not position[STONE_COUNT]:
        out[0] = options[SIZE] // 2 * (options[SIZE] + 1)
        return 1, False
    line, gaps = find_open_three(position, options, 1 - position[MOVER])
    count = rank_points(position, options, line, gaps, out)
    if not count:  # Nothing stops the rival, or Renju forbids all that would.
        out[0] = find_allowed(position, options, position[MOVER])
    every_gap = count + position[STONE_COUNT] == options[SIZE] * options[SIZE]
    return max(count, 1), gaps != 0 or every_gap


@inner_kernel
def decisive_point(position: Int64Array, options: Int64Array) -> int:
    """A move that is certainly best: a five, the block of one, or a straight four."""
    mover = position[MOVER]
    point = find_five(position, options, mover)
    if point != NOWHERE:
        return point
    point = find_five(position, options, 1 - mover)
    if point != NOWHERE:
        blocks = allows(position, options, mover, point)
        return point if blocks else find_allowed(position, options, mover)
    line, gaps = find_open_three(position, options, mover)
    return point_at(options, line, lowest_bit(gaps)) if gaps else NOWHERE


@inner_kernel
def rank_points(
    position: Int64Array, options: Int64Array, threat_line: int, threats: int, out: Int64Array
) -> int:
    """Write the best points near the stones, best first, and return how many there are.

    If the rival threatens a straight four at the bits `threats` of `threat_line`, write every
    point that stops it or makes a four: all others lose.
    """
    mover = position[MOVER]
    width = len(out) if threats else WIDTH
    count = 0
    for row in range(options[SIZE]):
        near = near_stones(position, options, row)
        while near:
            point = point_at(options, row, lowest_bit(near))
            near &= near - 1
            own, rival = worths(position, options, point, mover)
            loses = threats and own < MAKES_FOUR
            if loses and not stops_three(position, options, point, threat_line, threats):
                continue
            score = ATTACK * (own & MAKES_FOUR - 1) + DEFENCE * (rival & MAKES_FOUR - 1)
            entry = score << POINT_BITS | point
            if (count < width or entry > out[count - 1]) and allows(
                position, options, mover, point
            ):
                count = min(count + 1, width)
                insert(out, count - 1, entry)
    for index in range(count):
        out[index] &= (1 << POINT_BITS) - 1
    return count


@inner_kernel
def near_stones(position: Int64Array, options: Int64Array, row: int) -> int:
    """The row's gaps that are within two rows and two columns of a stone."""
    taken = 0
    for other in range(max(row - 2, 0), min(row + 3, options[SIZE])):
        taken |= options[BITS + other] ^ gaps_on(position, options, other)
    taken |= taken << 1 | taken >> 1
    return (taken | taken << 1 | taken >> 1) & gaps_on(position, options, row)


@inner_kernel
def worths(position: Int64Array, options: Int64Array, point: int, player: int) -> tuple[int, int]:
    """What a stone on this point would build for the player, and what for the rival."""
    own_worth = rival_worth = 0
    for way in range(WAYS):
        line, bit = locate(options, point, way)
        own = digits_around(options, stones_on(position, line, player), bit)
        rival = digits_around(options, stones_on(position, line, 1 - player), bit)
        edge = options[TERNARY + BYTE] - digits_around(options, options[BITS + line], bit)
        own_worth += options[np.uint64(WORTH + own + 2 * (rival + edge))]
        rival_worth += options[np.uint64(WORTH + rival + 2 * (own + edge))]
    return own_worth, rival_worth


@inner_kernel
def digits_around(options: Int64Array, bits: int, bit: int) -> int:
    """The four bits on each side of one, as a number in base three."""
    around = bits << SIDE >> bit
    return int(options[TERNARY + (around & 0x0F | around >> 1 & 0xF0)])


@inner_kernel
def stops_three(
    position: Int64Array, options: Int64Array, point: int, line: int, threats: int
) -> bool:
    rival = 1 - position[MOVER]
    for way in range(WAYS):
        other, bit = locate(options, point, way)
        if other == line:
            own, gaps = stones_on(position, line, rival), gaps_on(position, options, line)
            left = straighteners(own, gaps ^ 1 << bit, is_exact(options, rival), ANYWHERE)
            return not left & threats
    return False


@inner_kernel
def insert(entries: Int64Array, last: int, entry: int) -> None:
    """Put an entry into a descending list, in place of the one at `last`."""
    while last > 0 and entries[last - 1] < entry:
        entries[last] = entries[last - 1]
        last -= 1
    entries[last] = entry
