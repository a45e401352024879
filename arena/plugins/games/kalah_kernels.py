"""Kalah's kernels.

A position is [the mover, the pie's stage, player 0's holes and store, player 1's].
The options are [holes, seeds in all, then the sowing table].

A playout holds each side in one word, a byte a pit with the store after the holes, so that a
sowing is two additions. The table has a row for each hole and count of seeds: what to add to the
mover's word, what to add to the opponent's, and the pit that gets the last seed.
"""

from functools import cache

import numpy as np

from arena.core.kernels import Encoding, Floats, Integers, RandomState
from arena.plugins.games.kalah import KalahState, Pie
from arena.search import OVER, Kernels, count_bits, kernel, random_below

MOVER, PIE, PITS = range(3)
HOLES, SEEDS, SOWINGS = range(3)
OWN_GAIN, OTHER_GAIN, LAST_PIT = range(3)
ROW_LENGTH = 4  # A power of two, so that a row is found by shifts.
DONE, OFFERED, OPENING = int(Pie.DONE), int(Pie.OFFERED), int(Pie.OPENING)

# A side must fit in a word, and leave the top bit of every byte free for comparisons.
PACKED_HOLES = 7
PACKED_SEEDS = 127
BYTE = 0xFF
ONES = 0x01010101010101
TOP_BITS = 0x80 * ONES


def pack(state: KalahState) -> Integers:
    return np.array([state.actors == (1,), state.pie, *state.pits], np.int64)


def sowing_table(holes: int) -> list[int]:
    table = []
    for hole in range(holes):
        gains, last = [0, 0], hole
        for _ in range(PACKED_SEEDS + 1):
            table += [*gains, last, 0]
            last = (last + 1) % (2 * holes + 1)
            side, pit = divmod(last, holes + 1)
            gains[side] += 1 << 8 * pit
    return table


@kernel
def first_pit(options: Integers, player: int) -> int:
    return int(PITS + player * (options[HOLES] + 1))


@kernel
def seeds_in_play(position: Integers, options: Integers, player: int) -> int:
    first, seeds = first_pit(options, player), 0
    for hole in range(options[HOLES]):
        seeds += position[first + hole]
    return seeds


@kernel
def lead_in_stores(position: Integers, options: Integers, player: int) -> int:
    mine, theirs, store = first_pit(options, player), first_pit(options, 1 - player), options[HOLES]
    return int(position[mine + store] - position[theirs + store])


@kernel
def legal_actions(position: Integers, options: Integers, out: Integers) -> int:
    first, count = first_pit(options, position[MOVER]), 0
    for hole in range(options[HOLES]):
        out[count] = hole
        count += position[first + hole] != 0
    if position[PIE] == OFFERED:
        out[count] = options[HOLES]
        count += 1
    return count


@kernel
def apply(position: Integers, options: Integers, action: int) -> int:
    mover: int = position[MOVER]
    store, opening = options[HOLES], position[PIE] == OPENING
    mine, theirs = first_pit(options, mover), first_pit(options, 1 - mover)
    position[PIE] = OFFERED if opening else DONE
    if action == store:
        for pit in range(store + 1):
            own, other = mine + pit, theirs + pit
            position[own], position[other] = position[other], position[own]
        position[MOVER] = 0
        return 0

    # Pits are counted from the mover's first hole, so the last is the store that sowing skips.
    last, seeds, position[mine + action] = action, position[mine + action], 0
    for _ in range(seeds):
        last = last + 1 if last < 2 * store else 0
        position[mine + last if last <= store else theirs + last - store - 1] += 1
    opposite = theirs + store - 1 - last
    if last < store and position[mine + last] == 1 and position[opposite]:
        position[mine + store] += 1 + position[opposite]
        position[mine + last] = position[opposite] = 0

    if not (seeds_in_play(position, options, 0) and seeds_in_play(position, options, 1)):
        bank(position, options)
        return OVER
    if last != store or opening:
        position[MOVER] = mover = 1 - mover
    return mover


@kernel
def bank(position: Integers, options: Integers) -> None:
    for player in range(2):
        first = first_pit(options, player)
        position[first + options[HOLES]] += seeds_in_play(position, options, player)
        for hole in range(options[HOLES]):
            position[first + hole] = 0


@kernel
def returns(position: Integers, options: Integers, out: Floats) -> None:
    lead = np.sign(lead_in_stores(position, options, 0))
    out[0], out[1] = lead, -lead


@kernel
def pack_side(position: Integers, options: Integers, player: int) -> int:
    first, word = first_pit(options, player), 0
    for pit in range(options[HOLES] + 1):
        word |= position[first + pit] << 8 * pit
    return word


@kernel
def random_hole(holes: int, rng: RandomState) -> int:
    """The index of a random byte that is not zero, without a branch."""
    filled = (holes + TOP_BITS - ONES & TOP_BITS) >> 7
    filled_up_to = filled * ONES
    skipped = random_below(rng, count_bits(filled))
    return count_bits((skipped * ONES | TOP_BITS) - filled_up_to & TOP_BITS)


@kernel
def playout(position: Integers, options: Integers, rng: RandomState, out: Floats) -> None:
    """Uniformly random play, until a side is empty or a store holds most of the seeds."""
    store, total = options[HOLES], options[SEEDS]
    while position[PIE] != DONE:
        action = random_below(rng, store + (position[PIE] == OFFERED))
        legal = action == store or position[first_pit(options, position[MOVER]) + action]
        if legal and apply(position, options, action) == OVER:
            returns(position, options, out)
            return

    mover, store_shift = position[MOVER], 8 * store
    mine, theirs = pack_side(position, options, mover), pack_side(position, options, 1 - mover)
    holes = (1 << store_shift) - 1
    while mine & holes and theirs & holes and 2 * (max(mine, theirs) >> store_shift) <= total:
        hole = random_hole(mine & holes, rng)
        seeds = mine >> 8 * hole & BYTE
        row = SOWINGS + (hole * (PACKED_SEEDS + 1) + seeds) * ROW_LENGTH
        mine += options[row + OWN_GAIN] - (seeds << 8 * hole)
        theirs += options[row + OTHER_GAIN]
        last = options[row + LAST_PIT]
        opposite = theirs >> (8 * (store - 1 - last) & 63) & BYTE
        # One rarely true test, and none to pass the turn, as each would be a coin toss to the CPU.
        if (last < store) & (mine >> (8 * last & 63) & BYTE == 1) & (opposite != 0):
            mine += (1 + opposite << store_shift) - (1 << 8 * last)
            theirs -= opposite << 8 * (store - 1 - last)
        exchange = (mine ^ theirs) * (last != store)
        mine, theirs, mover = mine ^ exchange, theirs ^ exchange, mover ^ (last != store)
    # A word's bytes sum to less than 255, so their sum is its remainder.
    lead = np.sign(2 * (mine % BYTE) - total)
    out[mover], out[1 - mover] = lead, -lead


@kernel
def encode(position: Integers, options: Integers, player: int, out: Encoding) -> None:
    holes, scale = options[HOLES], options[SEEDS] / 2
    counts = 2 * holes + 3
    amounts = 2 * holes * counts
    for side in range(2):
        first = first_pit(options, player ^ side)
        for hole in range(holes):
            out[(side * holes + hole) * counts + min(position[first + hole], counts - 1)] = 1
        for pit in range(holes + 1):
            out[amounts + side * (holes + 1) + pit] = position[first + pit] / scale
    out[-3] = lead_in_stores(position, options, player) / scale
    out[-2] = position[PIE] == OFFERED
    out[-1] = position[PIE] == OPENING


@kernel
def evaluate(position: Integers, options: Integers, player: int) -> float:
    lead = 4 * lead_in_stores(position, options, player)
    lead += seeds_in_play(position, options, player) - seeds_in_play(position, options, 1 - player)
    return float(lead / (4 * options[SEEDS]))


@cache
def kernels(holes: int, seeds: int) -> Kernels:
    total = 2 * holes * seeds
    packs = holes <= PACKED_HOLES and total <= PACKED_SEEDS
    return Kernels(
        seam=1,
        options=np.array([holes, total, *(sowing_table(holes) if packs else ())], np.int64),
        pack=pack,
        legal_actions=legal_actions,
        apply=apply,
        returns=returns,
        playout=playout if packs else None,
        encode=encode,
        evaluate=evaluate,
    )
