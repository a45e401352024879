"""Searching a compiled Gomoku or Renju board for the points that decide a game."""

from arena.core.arrays import Int64Array
from arena.plugins.games.five_in_a_row.kernels.bitboard import (
    ANYWHERE,
    LINES,
    NOWHERE,
    SIZE,
    finishers_on,
    gaps_on,
    is_exact,
    point_at,
    stones_on,
    straighteners,
)
from arena.plugins.games.five_in_a_row.kernels.forbidden import (
    FORBIDDEN,
    UNDECIDED,
    allows,
    classify,
    is_restricted,
)
from arena.search import count_bits, lowest_bit
from arena.search.jit.decorators import inner_kernel, lean_kernel


@lean_kernel
def find_allowed(position: Int64Array, options: Int64Array, player: int) -> int:
    """The first point that the player may play, or NOWHERE."""
    for row in range(options[SIZE]):
        gaps = gaps_on(position, options, row)
        while gaps:
            point = point_at(options, row, lowest_bit(gaps))
            if allows(position, options, player, point):
                return point
            gaps &= gaps - 1
    return NOWHERE


@lean_kernel
def find_five(position: Int64Array, options: Int64Array, player: int) -> int:
    """A point at which the player would win, or NOWHERE."""
    for line in range(len(position) - LINES):
        gaps = finishers_on(position, options, line, player)
        if gaps:
            return point_at(options, line, lowest_bit(gaps))
    return NOWHERE


@inner_kernel
def sure_straighteners(position: Int64Array, options: Int64Array, line: int, player: int) -> int:
    """Where on this line the player can make a straight four, whatever is played off the line.

    That leaves out Black's UNDECIDED points in Renju, on which a distant stone can have a say.
    """
    own = stones_on(position, line, player)
    if count_bits(own) < 3:
        return 0
    sure = straighteners(own, gaps_on(position, options, line), is_exact(options, player), ANYWHERE)
    untried = sure if is_restricted(options, player) else 0
    while untried:
        bit = lowest_bit(untried)
        if classify(position, options, point_at(options, line, bit)) in (FORBIDDEN, UNDECIDED):
            sure ^= 1 << bit
        untried &= untried - 1
    return sure


@lean_kernel
def find_open_three(position: Int64Array, options: Int64Array, player: int) -> tuple[int, int]:
    """A line on which the player has `sure_straighteners`, and those; or no bits."""
    for line in range(len(position) - LINES):
        gaps = sure_straighteners(position, options, line, player)
        if gaps:
            return line, gaps
    return 0, 0
