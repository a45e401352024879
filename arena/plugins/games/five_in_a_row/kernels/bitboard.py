"""The compiled board of Gomoku and Renju, and the patterns that bit arithmetic finds on it.

A position is the mover, the result and the number of stones, then one word for each row, column
and diagonal: Black's stones in its low half and White's in its high half. So a stone is stored
four times, and a pattern is a few shifts of one word. The options hold the rules, then tables:

    BITS    for each line, the bits that lie on the board
    ORIGINS, STEPS   for each line, the point of bit 0 and the distance from one bit to the next
    PLACES  for each point and direction, its line and its bit in that line
"""

import numpy as np

from arena.core.arrays import Int64Array
from arena.plugins.games.five_in_a_row.board import (
    DIRECTIONS,
    EMPTY,
    FIVE,
    MAX_SIZE,
    STONES,
    BoardState,
    whole_lines,
)
from arena.search import count_bits
from arena.search.jit.decorators import inner_kernel

MOVER, BLACK_RETURN, STONE_COUNT, LINES = range(4)

WAYS = len(DIRECTIONS)
MAX_LINES = 6 * MAX_SIZE
MAX_POINTS = MAX_SIZE * MAX_SIZE
SIZE, RESTRICTED, BLACK_EXACT, WHITE_EXACT, BITS = range(5)
ORIGINS = BITS + MAX_LINES
STEPS = ORIGINS + MAX_LINES
PLACES = STEPS + MAX_LINES
TABLES_END = PLACES + WAYS * MAX_POINTS

HALF = 32
BYTE = 0xFF
ANYWHERE = -1
NOWHERE = -1


def line_options(size: int, exact: tuple[bool, bool], restricted: bool) -> Int64Array:
    """`exact` says for each player whether an overline fails to win."""
    options = np.zeros(TABLES_END, np.int64)
    options[:BITS] = size, restricted, *exact
    ways = [up * size + right for up, right in DIRECTIONS]
    for line, stretch in enumerate(whole_lines(size)):
        points = np.arange(size * size)[stretch]
        options[BITS + line] = (1 << len(points)) - 1
        options[ORIGINS + line], options[STEPS + line] = stretch.start, stretch.step
        places = PLACES + WAYS * points + ways.index(stretch.step)
        options[places] = line << 8 | np.arange(len(points))
    return options


def pack(state: BoardState) -> Int64Array:
    def word(stones: str) -> int:
        return sum(
            1 << bit + HALF * STONES.index(stone)
            for bit, stone in enumerate(stones)
            if stone != EMPTY
        )

    board = state.board
    header = state.actors == (1,), state.returns[0], len(board) - board.count(EMPTY)
    return np.array([*header, *(word(board[line]) for line in whole_lines(state.size))], np.int64)


@inner_kernel
def locate(options: Int64Array, point: int, way: int) -> tuple[int, int]:
    """A point's line in one direction, and its bit there."""
    # The casts and masks tell the compiler that no index is negative.
    place: int = options[np.uint64(PLACES + WAYS * point + way)]
    return place >> 8 & BYTE, place & HALF - 1


@inner_kernel
def point_at(options: Int64Array, line: int, bit: int) -> int:
    return int(options[ORIGINS + line] + bit * options[STEPS + line])


@inner_kernel
def stones_on(position: Int64Array, line: int, player: int) -> int:
    word: int = position[LINES + line]
    return word >> HALF * player & (1 << HALF) - 1


@inner_kernel
def gaps_on(position: Int64Array, options: Int64Array, line: int) -> int:
    word: int = position[LINES + line]
    return int(options[BITS + line] & ~(word | word >> HALF))


@inner_kernel
def is_exact(options: Int64Array, player: int) -> bool:
    return bool(options[BLACK_EXACT + (player & 1)])


@inner_kernel
def toggle(position: Int64Array, options: Int64Array, point: int, player: int) -> None:
    """Put a stone on its four lines, or take it off them."""
    for way in range(WAYS):
        line, bit = locate(options, point, way)
        position[LINES + line] ^= 1 << bit + HALF * player


@inner_kernel
def covering(bit: int, length: int) -> int:
    """Where a stretch of this length may start if it is to cover this bit."""
    return (1 << length) - 1 << bit >> length - 1


@inner_kernel
def five_starts(own: int, exact: bool) -> int:
    """Where five of a player's points could start without making an overline that fails."""
    return ~(own << 1 | own >> FIVE) if exact else ANYWHERE


@inner_kernel
def fives(own: int, exact: bool) -> int:
    """Where a winning row starts."""
    return own & own >> 1 & own >> 2 & own >> 3 & own >> 4 & five_starts(own, exact)


@inner_kernel
def finishers(own: int, gaps: int, exact: bool, starts: int) -> int:
    """The gaps that would complete a five which begins at one of `starts`."""
    starts &= five_starts(own, exact)
    a, b, c, d, e = own, own >> 1, own >> 2, own >> 3, own >> 4
    return gaps & (
        (starts & b & c & d & e)
        | (starts & a & c & d & e) << 1
        | (starts & a & b & d & e) << 2
        | (starts & a & b & c & e) << 3
        | (starts & a & b & c & d) << 4
    )


@inner_kernel
def straighteners(own: int, gaps: int, exact: bool, starts: int) -> int:
    """The gaps that would complete a straight four which begins at one of `starts`."""
    starts &= gaps << 1 & gaps >> 4
    if exact:
        starts &= ~(own << 2 | own >> FIVE)
    a, b, c, d = own, own >> 1, own >> 2, own >> 3
    return gaps & (
        (starts & b & c & d)
        | (starts & a & c & d) << 1
        | (starts & a & b & d) << 2
        | (starts & a & b & c) << 3
    )


@inner_kernel
def finishers_on(position: Int64Array, options: Int64Array, line: int, player: int) -> int:
    own = stones_on(position, line, player)
    if count_bits(own) < FIVE - 1:
        return 0
    return finishers(own, gaps_on(position, options, line), is_exact(options, player), ANYWHERE)
