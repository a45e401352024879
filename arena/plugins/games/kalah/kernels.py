"""Kalah's kernels.

A position is [the mover, the pie's stage, the seeds in player 0's holes, in player 1's, then
player 0's holes and store, then player 1's].
The options are [holes, seeds in all, then the table of nth holes, then the sowing table].

A playout holds each side in one word, a byte a pit with the store after the holes, so that a
sowing is two additions. The table has a row for each hole and count of seeds: what to add to the
mover's word, what to add to the opponent's, and the pit that gets the last seed.
"""

from functools import cache

import numpy as np

from arena.core.arrays import Float32Array, Float64Array, Int64Array
from arena.core.kernels import RandomState
from arena.plugins.games.kalah.board import KalahState, Pie
from arena.search import OVER, Kernels, count_bits, kernel, lowest_bit, random_below
from arena.search.jit.decorators import inner_kernel

MOVER, PIE, IN_PLAY, PITS = 0, 1, 2, 4
HOLES, SEEDS, NTH_HOLES = range(3)
OWN_GAIN, OTHER_GAIN, LAST_PIT = range(3)
ROW_LENGTH = 4  # A power of two, so that a row is found by shifts.
DONE, OFFERED, OPENING = int(Pie.DONE), int(Pie.OFFERED), int(Pie.OPENING)

# A side must fit in a word, and no pit may reach the word's sign bit.
PACKED_HOLES = 7
PACKED_SEEDS = 127
BYTE = 0xFF
SOWINGS = NTH_HOLES + 2**PACKED_HOLES
LOW_BITS = 0x0101010101010101
GATHER = 0x0102040810204080
"""Multiplying by this moves the low bit of each byte into the top byte."""


def pack(state: KalahState) -> Int64Array:
    in_play = [sum(state.side(player)[:-1]) for player in range(2)]
    return np.array([state.actors == (1,), state.pie, *in_play, *state.pits], np.int64)


def nth_holes() -> list[int]:
    """For each set of holes, a word with a byte for each member in turn."""
    sets = ([hole for hole in range(PACKED_HOLES) if n >> hole & 1] for n in range(2**PACKED_HOLES))
    return [int.from_bytes(bytes(members), "little") for members in sets]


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
def first_pit(options: Int64Array, player: int) -> int:
    return int(PITS + player * (options[HOLES] + 1))


@kernel
def lead_in_stores(position: Int64Array, options: Int64Array, player: int) -> int:
    mine, theirs, store = first_pit(options, player), first_pit(options, 1 - player), options[HOLES]
    return int(position[mine + store] - position[theirs + store])


@kernel
def legal_actions(position: Int64Array, options: Int64Array, out: Int64Array) -> int:
    first, count = first_pit(options, position[MOVER]), 0
    for hole in range(options[HOLES]):
        out[count] = hole
        count += position[first + hole] != 0
    if position[PIE] == OFFERED:
        out[count] = options[HOLES]
        count += 1
    return count


@kernel
def apply(position: Int64Array, options: Int64Array, action: int) -> int:
    mover: int = position[MOVER]
    store, opening = options[HOLES], position[PIE] == OPENING
    mine, theirs = first_pit(options, mover), first_pit(options, 1 - mover)
    position[PIE] = OFFERED if opening else DONE
    if action == store:
        for pit in range(store + 1):
            own, other = mine + pit, theirs + pit
            position[own], position[other] = position[other], position[own]
        position[IN_PLAY], position[IN_PLAY + 1] = position[IN_PLAY + 1], position[IN_PLAY]
        position[MOVER] = 0
        return 0

    # Pits are counted from the mover's first hole, so the last is the store that sowing skips.
    last, seeds, position[mine + action] = action, position[mine + action], 0
    kept = given = 0
    for _ in range(seeds):
        last = last + 1 if last < 2 * store else 0
        position[mine + last + (last > store) * (theirs - mine - store - 1)] += 1
        kept, given = kept + (last < store), given + (last > store)
    opposite = theirs + store - 1 - last
    if last < store and position[mine + last] == 1 and position[opposite]:
        position[mine + store] += 1 + position[opposite]
        kept, given = kept - 1, given - position[opposite]
        position[mine + last] = position[opposite] = 0
    position[IN_PLAY + mover] += kept - seeds
    position[IN_PLAY + 1 - mover] += given

    if not (position[IN_PLAY] and position[IN_PLAY + 1]):
        bank(position, options)
        return OVER
    mover ^= int((last != store) | opening)
    position[MOVER] = mover
    return mover


@kernel
def bank(position: Int64Array, options: Int64Array) -> None:
    for player in range(2):
        first = first_pit(options, player)
        position[first + options[HOLES]] += position[IN_PLAY + player]
        position[IN_PLAY + player] = 0
        for hole in range(options[HOLES]):
            position[first + hole] = 0


@kernel
def returns(position: Int64Array, options: Int64Array, out: Float64Array) -> None:
    lead = np.sign(lead_in_stores(position, options, 0))
    out[0], out[1] = lead, -lead


@kernel
def pack_side(position: Int64Array, options: Int64Array, player: int) -> int:
    first, word = first_pit(options, player), 0
    for pit in range(options[HOLES], -1, -1):
        word = word << 8 | position[first + pit]
    return word


@kernel
def random_hole(seeds: int, holes: int, rng: RandomState) -> int:
    """The first hole with seeds from a random one on, wrapping round: quicker than a fair draw."""
    onwards = seeds & -1 << 8 * random_below(rng, holes)
    return lowest_bit(onwards if onwards else seeds) >> 3


@kernel
def uniform_hole(seeds: int, options: Int64Array, rng: RandomState) -> int:
    # No pit has more than 127 seeds, so adding that sets a byte's top bit if it has any.
    members = ((seeds + PACKED_SEEDS * LOW_BITS) >> 7 & LOW_BITS) * GATHER >> 56 & PACKED_SEEDS
    nth = random_below(rng, count_bits(members))
    return int(options[NTH_HOLES + members] >> 8 * nth & PACKED_HOLES)


@kernel
def playout(position: Int64Array, options: Int64Array, rng: RandomState, out: Float64Array) -> None:
    """Nearly random play, until a side is empty or a store holds most of the seeds."""
    play_packed(position, options, rng, out, False)


@kernel
def random_playout(
    position: Int64Array, options: Int64Array, rng: RandomState, _: Int64Array, out: Float64Array
) -> None:
    play_packed(position, options, rng, out, True)


@inner_kernel
def play_packed(
    position: Int64Array, options: Int64Array, rng: RandomState, out: Float64Array, uniform: bool
) -> None:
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
    while mine & holes and theirs & holes:
        if uniform:
            hole = uniform_hole(mine & holes, options, rng)
        elif 2 * (max(mine, theirs) >> store_shift) <= total:
            hole = random_hole(mine & holes, store, rng)
        else:
            break
        seeds = mine >> 8 * hole & BYTE
        row = SOWINGS + (hole * (PACKED_SEEDS + 1) + seeds) * ROW_LENGTH
        mine += options[row + OWN_GAIN] - (seeds << 8 * hole)
        theirs += options[row + OTHER_GAIN]
        last = options[row + LAST_PIT]
        facing = store - 1 - last
        landed, opposite = mine >> (8 * last & 63) & BYTE, theirs >> (8 * facing & 63) & BYTE
        # Each part of the test for a capture is a coin toss to the CPU, so the three are made one:
        # the shift gives -1 if the seed is outside the mover's holes or faces an empty one.
        if landed - 1 + BYTE * ((facing | opposite - 1) >> 63) == 0:
            mine += (1 + opposite << store_shift) - (1 << 8 * last)
            theirs -= opposite << 8 * facing
        # The turn passes without a branch, for the same reason.
        exchange = (mine ^ theirs) * (last != store)
        mine, theirs, mover = mine ^ exchange, theirs ^ exchange, mover ^ (last != store)
    # A word's bytes sum to less than 255, so their sum is its remainder.
    lead = np.sign(2 * (mine % BYTE) - total)
    out[mover], out[1 - mover] = lead, -lead


@kernel
def encode(position: Int64Array, options: Int64Array, player: int, out: Float32Array) -> None:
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
def evaluate(position: Int64Array, options: Int64Array, player: int) -> float:
    lead = 4 * lead_in_stores(position, options, player)
    lead += position[IN_PLAY + player] - position[IN_PLAY + 1 - player]
    return float(lead / (4 * options[SEEDS]))


@cache
def kernels(holes: int, seeds: int) -> Kernels:
    total = 2 * holes * seeds
    packs = holes <= PACKED_HOLES and total <= PACKED_SEEDS
    return Kernels(
        seam=1,
        options=np.array(
            [holes, total, *nth_holes(), *(sowing_table(holes) if packs else ())], np.int64
        ),
        pack=pack,
        legal_actions=legal_actions,
        apply=apply,
        returns=returns,
        playout=playout if packs else None,
        random_playout=random_playout if packs else None,
        encode=encode,
        evaluate=evaluate,
    )
