"""Playouts for Gomoku and Renju: random moves beside the stones, but no win is ever missed."""

import numpy as np

from arena.core.arrays import Float64Array, Int64Array
from arena.core.kernels import RandomState
from arena.plugins.games.five_in_a_row.kernels.bitboard import (
    BITS,
    MOVER,
    NOWHERE,
    SIZE,
    WAYS,
    finishers_on,
    gaps_on,
    locate,
    point_at,
    toggle,
)
from arena.plugins.games.five_in_a_row.kernels.forbidden import allows
from arena.plugins.games.five_in_a_row.kernels.threats import (
    find_allowed,
    find_five,
    find_open_three,
)
from arena.search import kernel, lowest_bit, random_below
from arena.search.jit.decorators import inner_kernel

WIN, DRAW, LOSS = 1, 0, -1
SEVERAL = -2
TRIES = 24
"""How often to look beside a random stone before taking the first allowed point."""


@kernel
def playout(position: Int64Array, options: Int64Array, rng: RandomState, out: Float64Array) -> None:
    mover = position[MOVER]
    stones = np.empty(options[SIZE] * options[SIZE], np.int64)
    result = WIN
    if find_five(position, options, mover) == NOWHERE:
        threat = find_five(position, options, 1 - mover)
        if threat != NOWHERE or not find_open_three(position, options, mover)[1]:
            result = play_out(position, options, rng, stones, threat)
    out[mover], out[1 - mover] = result, -result


@inner_kernel
def play_out(
    position: Int64Array, options: Int64Array, rng: RandomState, stones: Int64Array, threat: int
) -> int:
    """The result for the mover, who cannot win at once, and whose rival would win at `threat`.

    Every threat is blocked at once, so a new one can lie only on the lines of the last stone.
    """
    first = mover = position[MOVER]
    count = list_stones(position, options, stones)
    # With one threat blocked, the rival may have had a second from the start.
    recheck = threat != NOWHERE
    while True:
        if threat == NOWHERE:
            point = random_point(position, options, rng, mover, stones, count)
            if point == NOWHERE:
                return DRAW
        elif threat != SEVERAL and allows(position, options, mover, threat):
            point = threat
        else:
            break
        toggle(position, options, point, mover)
        stones[count] = point
        count += 1
        if recheck and find_five(position, options, 1 - mover) != NOWHERE:
            break
        recheck = False
        threat = new_threat(position, options, mover, point)
        mover = 1 - mover
    return LOSS if mover == first else WIN


@inner_kernel
def list_stones(position: Int64Array, options: Int64Array, out: Int64Array) -> int:
    count = 0
    for row in range(options[SIZE]):
        taken = options[BITS + row] ^ gaps_on(position, options, row)
        while taken:
            out[count] = point_at(options, row, lowest_bit(taken))
            count += 1
            taken &= taken - 1
    return count


@inner_kernel
def random_point(
    position: Int64Array,
    options: Int64Array,
    rng: RandomState,
    mover: int,
    stones: Int64Array,
    count: int,
) -> int:
    """A random neighbour of a random stone, so that a point counts once for each stone beside it.

    Only the point drawn is tested against Renju's restrictions.
    """
    if not count:
        return random_below(rng, len(stones))
    for _ in range(TRIES):
        choice = random_below(rng, count * WAYS * 2)
        line, bit = locate(options, stones[np.uint64(choice >> 3)], choice >> 1 & 3)
        beside = gaps_on(position, options, line) & (1 << bit + 2 * (choice & 1)) >> 1
        if beside:
            point = point_at(options, line, lowest_bit(beside))
            if allows(position, options, mover, point):
                return point
    return find_allowed(position, options, mover)


@inner_kernel
def new_threat(position: Int64Array, options: Int64Array, player: int, point: int) -> int:
    """Where the player would now win on the lines through a point: NOWHERE, a point or SEVERAL."""
    threat = NOWHERE
    for way in range(WAYS):
        line = locate(options, point, way)[0]
        gaps = finishers_on(position, options, line, player)
        if gaps:
            if threat != NOWHERE or gaps & gaps - 1:
                return SEVERAL
            threat = point_at(options, line, lowest_bit(gaps))
    return threat
