"""Alpha-beta with a transposition table and the history heuristic, on a game's kernels."""

from concurrent.futures import ThreadPoolExecutor, wait
from math import inf
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.core.agent import Turn
from arena.core.arrays import Float64Array, Int64Array
from arena.core.game import Game
from arena.core.kernels import OVER
from arena.search.alphabeta import GUESS_MARGIN, PROVEN_DEPTH, Iteration, SearchLimit, deepen
from arena.search.jit.arrays import copy_array
from arena.search.jit.decorators import inner_kernel, lean_kernel
from arena.search.jit.game_calls import (
    CompiledRules,
    apply,
    candidates,
    evaluate,
    link,
    returns,
    same_team,
)

ENTRY = np.dtype(
    [
        ("key", np.int64),
        ("lower", np.float64),
        ("upper", np.float64),
        ("depth", np.int32),  # 0 in an empty slot.
        ("action", np.int32),
    ]
)
MAX_TABLE_BITS = 19
HASH_MULTIPLIER = 0x2545F4914F6CDD1D

PLAYER, SALT, NODES, GUESSES, ROOT_ACTION, STOP = range(6)
"""Indices of `SearchArrays.registers`. GUESSES counts heuristic values: a proof uses none."""


class SearchArrays(NamedTuple):
    """One move's search. `positions` and `actions` have a row for each depth that remains."""

    positions: Int64Array
    actions: Int64Array
    cutoffs: Int64Array
    """(players, actions): the history heuristic's score for each action."""
    table: NDArray[Any]
    returns: Float64Array
    registers: Int64Array


class CompiledAlphaBeta:
    def __init__(self, game: Game) -> None:
        self.game, self.rules, self.pack = game, link(game), game.kernels().pack
        self.table, self.searches = np.zeros(0, ENTRY), 0
        # One call now, so that nothing is loaded on the move clock.
        start = game.start()
        self.iterate(self.allocate(self.pack(start), start.actors[0], 1), 1)

    def run(self, turn: Turn, limit: SearchLimit, deadline: float) -> Iteration | None:
        arrays = self.allocate(self.pack(turn.state), turn.player, limit.depth)
        # Compiled code reads no clock and heeds no Ctrl-C, so this thread does both for it.
        with ThreadPoolExecutor(1) as pool:
            try:
                work = pool.submit(deepen, self.game, lambda d: self.iterate(arrays, d), limit)
                wait([work], None if deadline == inf else min(deadline - perf_counter(), 1e6))
            finally:
                arrays.registers[STOP] = 1
        return work.result()

    def allocate(self, position: Int64Array, player: int, depth: int) -> SearchArrays:
        game, slots = self.game, 1 << min(2 * depth + 2, MAX_TABLE_BITS)
        if len(self.table) != slots:
            self.table = np.zeros(slots, ENTRY)
        arrays = SearchArrays(
            positions=np.empty((depth + 2, len(position)), np.int64),
            actions=np.empty((depth + 1, game.action_count + 1), np.int64),
            cutoffs=np.zeros((game.players, game.action_count), np.int64),
            table=self.table,
            returns=np.zeros(game.players),
            registers=np.zeros(STOP + 1, np.int64),
        )
        arrays.positions[-1], arrays.registers[PLAYER] = position, player
        # A new salt in the keys empties the table, without the time that clearing it would take.
        arrays.registers[SALT] = self.searches = self.searches + 1
        return arrays

    def iterate(self, arrays: SearchArrays, depth: int) -> Iteration | None:
        rules, registers = self.rules, arrays.registers
        arrays.positions[depth], registers[GUESSES] = arrays.positions[-1], 0
        player = int(registers[PLAYER])
        value = search(rules, arrays, player, depth, rules.worst_return, rules.best_return)
        if registers[STOP]:
            return None
        action, nodes = int(registers[ROOT_ACTION]), int(registers[NODES])
        return Iteration(action, value, depth, nodes, not registers[GUESSES])


@inner_kernel
def hash_position(position: Int64Array) -> int:
    key = 1
    for word in position:
        key = (key ^ word) * HASH_MULTIPLIER
        key = (key ^ np.int64(np.uint64(key) >> np.uint64(29))) * HASH_MULTIPLIER
    return key


@inner_kernel
def as_guess(rules: CompiledRules, arrays: SearchArrays, value: float) -> float:
    arrays.registers[GUESSES] += 1
    return min(max(value, rules.worst_return + GUESS_MARGIN), rules.best_return - GUESS_MARGIN)


@inner_kernel
def leaf_value(
    rules: CompiledRules, arrays: SearchArrays, position: Int64Array, actor: int
) -> float:
    player = arrays.registers[PLAYER]
    if actor == OVER:
        returns(rules, position, arrays.returns)
        return float(arrays.returns[player])
    if rules.evaluate:
        return as_guess(rules, arrays, evaluate(rules, position, player))
    return as_guess(rules, arrays, (rules.worst_return + rules.best_return) / 2)


@inner_kernel
def sort_actions(actions: Int64Array, count: int, first: int, cutoffs: Int64Array) -> None:
    """An insertion sort: `first`, and then by cutoffs. Ties stay in the game's order."""
    for end in range(1, count):
        action, place = actions[end], end
        while place and actions[place - 1] != first:
            if action != first and cutoffs[action] <= cutoffs[actions[place - 1]]:
                break
            actions[place] = actions[place - 1]
            place -= 1
        actions[place] = action


@lean_kernel
def search(
    rules: CompiledRules, arrays: SearchArrays, mover: int, depth: int, alpha: float, beta: float
) -> float:
    """The value of `positions[depth]` if it lies between alpha and beta, or a bound beyond them."""
    registers, position = arrays.registers, arrays.positions[depth]
    registers[NODES] += 1
    if mover == OVER or depth == 0:
        return leaf_value(rules, arrays, position, mover)
    key = hash_position(position)
    entry = arrays.table[key >> 32 & len(arrays.table) - 1]
    key += registers[SALT]
    known = entry.key == key and entry.depth > 0
    if known and entry.depth >= depth:
        exact = entry.lower == entry.upper
        if exact or entry.lower >= beta or entry.upper <= alpha:
            registers[GUESSES] += entry.depth != PROVEN_DEPTH
            return float(entry.lower if entry.lower >= beta else entry.upper)

    actions, child, guesses = arrays.actions[depth], arrays.positions[depth - 1], registers[GUESSES]
    count, complete = candidates(rules, position, actions)
    sort_actions(actions, count, entry.action if known else -1, arrays.cutoffs[mover])
    sign = 1 if same_team(rules.teams, mover, registers[PLAYER]) else -1
    low, high, best, best_action = alpha, beta, -sign * np.inf, actions[0]
    for action in actions[:count]:
        copy_array(position, child)
        value = search(rules, arrays, apply(rules, child, action), depth - 1, low, high)
        if registers[STOP]:
            return 0.0
        if sign * value > sign * best:
            best, best_action = value, action
            low, high = (max(low, value), high) if sign > 0 else (low, min(high, value))
        if low >= high:
            arrays.cutoffs[mover, action] += depth * depth
            break
    if not complete and best != (rules.best_return if sign > 0 else rules.worst_return):
        best = as_guess(rules, arrays, best)  # An action that was left out might be better.

    entry.key, entry.action = key, best_action
    entry.lower = best if best > alpha else -np.inf
    entry.upper = best if best < beta else np.inf
    entry.depth = depth if registers[GUESSES] > guesses else PROVEN_DEPTH
    registers[ROOT_ACTION] = best_action  # The root is the last to finish.
    return float(best)
