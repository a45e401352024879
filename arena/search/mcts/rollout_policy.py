"""A pattern policy for compiled playouts, like AlphaGo's rollout policy (Silver and others, 2016).

It is a softmax over the game's candidates. An action's logit is the sum of its features' weights,
and the features come from the encoding and the last two moves alone, so they suit any game.

    where actions are cells   the four lines through the cell; the cell's planes, one by one and
                              together; its offset from each of the last two moves
    elsewhere                 the action with each entry of the encoding that is on, and with each
                              of the last two moves

A feature's weight is found by hashing it with the mover, so one table fits every game. A change to
the features or to the hash spoils every trained table, and must raise `FEATURES_VERSION`.
"""

from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.core.arrays import Float32Array, Float64Array, Int64Array
from arena.core.errors import GameError, InputError
from arena.core.game import Game
from arena.core.game_properties import can_run_compiled
from arena.core.kernels import OVER, RandomState
from arena.search.jit.arrays import softmax
from arena.search.jit.decorators import inner_kernel, lean_kernel, random_below
from arena.search.jit.game_calls import CompiledRules, apply, candidates, encode, playout, returns
from arena.search.mcts.tree import Tree, Workspace

FEATURES_VERSION = 1
TABLE_BITS = 17
TABLE_SIZE = 1 << TABLE_BITS
NO_MOVE = -1

ACTION, LINE, PLANE, PLANES, ENTRY, LAST, BEFORE_LAST = range(7)
KINDS = 8
GOLDEN = 0x61C8864680B583EB
"""2**64 over the golden ratio, negated: multiplying by it spreads nearby keys far apart."""

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
REACH = 3
"""How many cells a line holds on each side. A cell is two bits: its first two planes."""
OFF_THE_BOARD = 3
FAR = 5
"""Offsets from a move count alike from this distance on."""
ON = 0.5
FIXED_FEATURES = 8
DRAW_STEPS = 1 << 30


class PatternPolicy(NamedTuple):
    """The policy, and the arrays in which one thread works it out."""

    weights: NDArray[np.float32]
    rows: int
    columns: int
    """The board's size, or 0 and 0 where actions are not cells."""
    encoding: Float32Array
    entries: Int64Array
    """Where actions are not cells: how many of the encoding's entries are on, and then which."""
    slots: Int64Array
    """Where in `weights` one action's features are."""
    actions: Int64Array
    odds: Float64Array
    """The candidates, and the probability of each."""


def check_game(game: Game) -> None:
    if not can_run_compiled(game, "encode"):
        raise InputError(
            f"a rollout policy runs in compiled playouts, and {game} has no kernels with `encode`. "
            "Search it with mcts(model=...) alone."
        )


def make_patterns(game: Game, weights: NDArray[np.float32], on_cells: bool) -> PatternPolicy:
    size = prod(game.encoding_shape)
    rows, columns = game.encoding_shape[:2] if on_cells else (0, 0)
    return PatternPolicy(
        weights,
        rows,
        columns,
        encoding=np.zeros(size, np.float32),
        entries=np.zeros(size + 1, np.int64),
        slots=np.zeros(size + FIXED_FEATURES, np.int64),
        actions=np.zeros(game.action_count + 1, np.int64),
        odds=np.zeros(game.action_count),
    )


@inner_kernel
def slot(kind: int, key: int, mover: int) -> int:
    mixed = ((key * KINDS + kind) * 131 + mover) * GOLDEN
    return (mixed ^ mixed >> 29) * GOLDEN >> 64 - TABLE_BITS & TABLE_SIZE - 1


@inner_kernel
def line_key(
    patterns: PatternPolicy, planes: int, row: int, column: int, up: int, right: int
) -> int:
    """The cells on both sides of one, the same whichever end they are read from."""
    forward = backward = 0
    for step in range(1, REACH + 1):
        forward = forward << 2 | stone(patterns, planes, row + step * up, column + step * right)
        backward = backward << 2 | stone(patterns, planes, row - step * up, column - step * right)
    return max(forward, backward) << 2 * REACH | min(forward, backward)


@inner_kernel
def stone(patterns: PatternPolicy, planes: int, row: int, column: int) -> int:
    if not (0 <= row < patterns.rows and 0 <= column < patterns.columns):
        return OFF_THE_BOARD
    first = (row * patterns.columns + column) * planes
    second = planes > 1 and patterns.encoding[first + 1] > ON
    return int(patterns.encoding[first] > ON) + 2 * int(second)


@inner_kernel
def offset_key(patterns: PatternPolicy, action: int, other: int) -> int:
    if not 0 <= other < patterns.rows * patterns.columns:
        return NO_MOVE
    up = min(abs(action // patterns.columns - other // patterns.columns), FAR)
    across = min(abs(action % patterns.columns - other % patterns.columns), FAR)
    return max(up, across) * (FAR + 1) + min(up, across)


@inner_kernel
def cell_features(patterns: PatternPolicy, mover: int, action: int, last: int, before: int) -> int:
    slots, planes = patterns.slots, len(patterns.encoding) // (patterns.rows * patterns.columns)
    row, column = divmod(action, patterns.columns)
    slots[0] = slot(LAST, offset_key(patterns, action, last), mover)
    slots[1] = slot(BEFORE_LAST, offset_key(patterns, action, before), mover)
    count, together = 2, 0
    for up, right in DIRECTIONS:
        slots[count] = slot(LINE, line_key(patterns, planes, row, column, up, right), mover)
        count += 1
    for plane in range(planes):
        amount = patterns.encoding[action * planes + plane]
        level = int(amount > ON) + int(amount > 1 + ON)  # None, one or several.
        together = 3 * together + level
        if level:
            slots[count] = slot(PLANE, 3 * plane + level, mover)
            count += 1
    slots[count] = slot(PLANES, together, mover)
    return count + 1


@lean_kernel
def features(patterns: PatternPolicy, mover: int, action: int, last: int, before: int) -> int:
    """Write the action's features in the position last encoded to `slots`, and return how many."""
    if action < patterns.rows * patterns.columns:
        return cell_features(patterns, mover, action, last, before)
    slots, actions, count = patterns.slots, len(patterns.odds), patterns.entries[0]
    for index in range(count):
        slots[index] = slot(ENTRY, patterns.entries[index + 1] * actions + action, mover)
    slots[count] = slot(ACTION, action, mover)
    slots[count + 1] = slot(LAST, (last + 1) * actions + action + (FAR + 1) ** 2, mover)
    slots[count + 2] = slot(BEFORE_LAST, (before + 1) * actions + action + (FAR + 1) ** 2, mover)
    return int(count + 3)


@lean_kernel
def fill_probabilities(
    rules: CompiledRules,
    patterns: PatternPolicy,
    position: Int64Array,
    mover: int,
    last: int,
    before: int,
) -> int:
    """Fill `actions` and `odds` for a position, given its last two moves. Returns how many."""
    count, odds = candidates(rules, position, patterns.actions)[0], patterns.odds
    if count == 1:
        odds[0] = 1.0
        return 1
    encode(rules, position, mover, patterns.encoding)
    if not patterns.rows:
        on = 0
        for entry in range(len(patterns.encoding)):
            patterns.entries[on + 1] = entry
            on += int(patterns.encoding[entry] > ON)
        patterns.entries[0] = on
    for index in range(count):
        logit = 0.0
        for feature in range(features(patterns, mover, patterns.actions[index], last, before)):
            logit += patterns.weights[patterns.slots[feature]]
        odds[index] = logit
    softmax(odds[:count])
    return count


@lean_kernel
def play_out(
    rules: CompiledRules,
    patterns: PatternPolicy,
    position: Int64Array,
    mover: int,
    last: int,
    before: int,
    rng: RandomState,
    out: Float64Array,
) -> None:
    """Play to the end with moves drawn from the policy, and write each player's return."""
    for _ in range(rules.max_steps):
        index = fill_probabilities(rules, patterns, position, mover, last, before) - 1
        draw = random_below(rng, DRAW_STEPS) / DRAW_STEPS
        while index and draw >= patterns.odds[index]:
            draw -= patterns.odds[index]
            index -= 1
        last, before = patterns.actions[index], last
        mover = apply(rules, position, last)
        if mover == OVER:
            returns(rules, position, out)
            return
    raise GameError("a playout did not end within the game's `max_steps`")


@inner_kernel
def play_out_leaf(
    tree: Tree,
    work: Workspace,
    patterns: PatternPolicy | None,
    path: Int64Array,
    mover: int,
    out: Float64Array,
) -> None:
    """A playout from the end of a path. Without patterns, Numba compiles the usual one alone."""
    if patterns is None:
        playout(work.rules, work.position, work.rng, work.actions, out)
    else:
        last = tree.nodes[path[-1]].action if len(path) > 1 else NO_MOVE
        before = tree.nodes[path[-2]].action if len(path) > 2 else NO_MOVE
        play_out(work.rules, patterns, work.position, mover, last, before, work.rng, out)
