"""Connect Four's kernels, on the bitboards of the Python rules.

A position is [player 0's discs, player 1's discs, the mover].
"""

import numpy as np

from arena.core.arrays import Float32Array, Float64Array, Int64Array
from arena.core.kernels import RandomState
from arena.plugins.games.connect_four.board import (
    BOTTOM,
    COLUMNS,
    DIRECTIONS,
    FULL,
    PLANES,
    ROWS,
    STRIDE,
    TOP,
    ConnectFourState,
)
from arena.search import OVER, Kernels, count_bits, kernel, lowest_bit, random_below

MOVER = 2
FIRST_COLUMN = (1 << ROWS) - 1
CENTRE_FIRST = (3, 2, 4, 1, 5, 0, 6)
LINE_COUNT = 69


def pack(state: ConnectFourState) -> Int64Array:
    return np.array([*state.discs, state.actors == (1,)], np.int64)


@kernel
def count_fours(cells: int) -> int:
    count = 0
    for step in DIRECTIONS:
        pairs = cells & cells >> step
        count += count_bits(pairs & pairs >> 2 * step)
    return count


@kernel
def has_four(cells: int) -> bool:
    fours = 0
    for step in DIRECTIONS:
        pairs = cells & cells >> step
        fours |= pairs & pairs >> 2 * step
    return fours != 0


@kernel
def playable_cells(taken: int) -> int:
    return taken + BOTTOM & FULL


@kernel
def completing_cells(discs: int, step: int) -> int:
    """The cells that would make a four with these discs, along one direction."""
    before, after = discs << step, discs >> step
    pairs = discs & after
    two_before, two_after = pairs << 2 * step, pairs >> step
    return two_before & (discs << 3 * step | after) | two_after & (discs >> 3 * step | before)


@kernel
def winning_cells(discs: int) -> int:
    """The cells that would make a four. Some may be taken, or off the board."""
    return (
        discs << 1 & discs << 2 & discs << 3
        | completing_cells(discs, STRIDE - 1)
        | completing_cells(discs, STRIDE)
        | completing_cells(discs, STRIDE + 1)
    )


@kernel
def safe_cells(playable: int, threats: int) -> int:
    """The moves after which an opponent with these winning cells cannot win at once."""
    forced = playable & threats
    if forced & (forced - 1):
        return 0
    return (forced if forced else playable) & ~((threats & FULL) >> 1)


@kernel
def legal_actions(position: Int64Array, options: Int64Array, out: Int64Array) -> int:
    playable = playable_cells(position[0] | position[1])
    count = 0
    for column in range(COLUMNS):
        out[count] = column
        count += playable & FIRST_COLUMN << column * STRIDE != 0
    return count


@kernel
def apply(position: Int64Array, options: Int64Array, action: int) -> int:
    mover: int = position[MOVER]
    taken = position[0] | position[1]
    cell = taken + BOTTOM & FIRST_COLUMN << action * STRIDE
    position[mover] |= cell
    position[MOVER] = 1 - mover
    return OVER if has_four(position[mover]) or taken | cell == FULL else 1 - mover


@kernel
def returns(position: Int64Array, options: Int64Array, out: Float64Array) -> None:
    lead = int(has_four(position[0])) - int(has_four(position[1]))
    out[0], out[1] = lead, -lead


@kernel
def candidates(position: Int64Array, options: Int64Array, out: Int64Array) -> tuple[int, bool]:
    """A win if there is one; else the moves that do not lose at once; else one that does."""
    mover = position[MOVER]
    playable = playable_cells(position[0] | position[1])
    threats = winning_cells(position[1 - mover])
    cells = playable & winning_cells(position[mover])
    one_will_do = True
    if not cells:
        cells = safe_cells(playable, threats)
        one_will_do = not cells
    if not cells:  # Lost, but an opponent may miss the second threat.
        cells = playable & threats or playable
    count = 0
    for column in CENTRE_FIRST:
        out[count] = column
        count += cells & FIRST_COLUMN << column * STRIDE != 0
    return 1 if one_will_do else count, True


@kernel
def playout(position: Int64Array, options: Int64Array, rng: RandomState, out: Float64Array) -> None:
    """Random play, except that both sides take a win and never allow one that they can stop."""
    mover = position[MOVER]
    mine, theirs = position[mover], position[1 - mover]
    playable = playable_cells(mine | theirs)
    # After a safe move there is no win to take, so only the first mover can have one.
    won = playable & winning_cells(mine) != 0
    while not won:
        cells = safe_cells(playable, winning_cells(theirs))
        if not cells:
            break
        # The first safe cell from a random column on, wrapping round: near enough to uniform.
        rightwards = cells & -1 << random_below(rng, COLUMNS) * STRIDE
        cells = rightwards if rightwards else cells
        mine, theirs, mover = theirs, mine | cells & -cells, 1 - mover
        playable = playable_cells(mine | theirs)
    result = 1 if won else -1 if playable else 0
    out[mover], out[1 - mover] = result, -result


@kernel
def random_playout(
    position: Int64Array, options: Int64Array, rng: RandomState, _: Int64Array, out: Float64Array
) -> None:
    """The open columns are listed in one word: a byte each, which holds its lowest bit's index."""
    mover = position[MOVER]
    mine, taken = position[mover], position[0] | position[1]
    columns = count = 0
    for column in range(COLUMNS):
        is_open = ~taken >> column * STRIDE + ROWS - 1 & 1
        columns |= is_open * column * STRIDE << 8 * count
        count += is_open
    result = 0
    while count:
        place = 8 * random_below(rng, count)
        cell = taken + BOTTOM & FIRST_COLUMN << (columns >> place & 63)
        mine, taken = mine | cell, taken | cell
        if has_four(mine):
            result = 1
            break
        if cell & TOP:
            before = (1 << place) - 1
            columns, count = columns & before | columns >> 8 & ~before, count - 1
        mine, mover = taken ^ mine, 1 - mover
    out[mover], out[1 - mover] = result, -result


@kernel
def encode(position: Int64Array, options: Int64Array, player: int, out: Float32Array) -> None:
    mine, theirs = position[player], position[1 - player]
    empty = FULL ^ mine ^ theirs
    threats = winning_cells(mine) & empty, winning_cells(theirs) & empty
    for plane, cells in enumerate((mine, theirs, *threats, playable_cells(mine | theirs))):
        while cells:
            column, row = divmod(lowest_bit(cells), STRIDE)
            out[(row * COLUMNS + column) * PLANES + plane] = 1
            cells &= cells - 1


@kernel
def evaluate(position: Int64Array, options: Int64Array, player: int) -> float:
    mine, theirs = position[player], position[1 - player]
    return (count_fours(FULL ^ theirs) - count_fours(FULL ^ mine)) / LINE_COUNT


KERNELS = Kernels(
    seam=1,
    options=np.zeros(0, np.int64),
    pack=pack,
    legal_actions=legal_actions,
    apply=apply,
    returns=returns,
    playout=playout,
    random_playout=random_playout,
    candidates=candidates,
    encode=encode,
    evaluate=evaluate,
)
