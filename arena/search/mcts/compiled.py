"""Running the compiled search from Python: the clock, tree reuse, threads and the network."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import inf, prod
from operator import itemgetter
from time import perf_counter

import numpy as np

from arena.core.agent import Turn
from arena.core.arrays import Int64Array
from arena.core.game import Game, Step
from arena.search.jit.game_calls import CompiledRules, link
from arena.search.mcts import MctsConfig, RootAction, SearchResult, puct, uct
from arena.search.mcts.evaluation_cache import make_cache
from arena.search.mcts.principal_variation import follow
from arena.search.mcts.tree import (
    DEEPEST,
    MAX_ACTIONS,
    MAX_DEPTH,
    MAX_PLAYERS,
    MAX_VISITS,
    NODE,
    SOLVED,
    USED,
    copy_subtree,
    find_node,
    make_tree,
    make_workspace,
)
from arena.search.time_control import next_slice

FIRST_SLICE = 8
"""The simulations run before the clock is first read, and all that a forced move gets."""

CACHE_BYTES = 2**19

KEPT_NODES_A_SECOND = 5e6
"""Copying a kept subtree takes time, so a short move keeps fewer nodes."""

_FIRST, _COUNT, _PRIOR, _FLAGS, *_REST = map(
    (NODE.names or ()).index, ("first", "count", "prior", "flags", "action", "visits", "mean")
)
_STATISTICS = itemgetter(*_REST)
_as_floats = partial(np.ascontiguousarray, dtype=np.float32)
_new_tuple = tuple.__new__


def fits_a_node(game: Game) -> bool:
    """Whether the tree's narrow fields can hold the game's actions and players."""
    return game.action_count <= MAX_ACTIONS and game.players <= MAX_PLAYERS


class CompiledSearch:
    """Root-parallel search: each thread grows its own tree, and their roots are added up."""

    def __init__(self, game: Game, settings: MctsConfig) -> None:
        rules = link(game)
        if not settings.game_playouts:
            rules = rules._replace(playout=0)
        if not settings.game_candidates:
            rules = rules._replace(candidates=0)
        self._settings = settings
        self._pack = game.kernels().pack
        self._history: tuple[Step, ...] | None = None
        self._threads = [SearchThread(game, rules, settings) for _ in range(settings.threads)]
        self._threads[0].warm_up(game.start().actors[0])

    def run(self, turn: Turn, simulations: int, deadline: float) -> SearchResult:
        played = self._played_since_last(turn) if self._settings.reuse else None
        position = self._pack(turn.state)
        threads = self._threads[:simulations]
        shares = [(simulations + i) // len(threads) for i in reversed(range(len(threads)))]
        for thread in threads:
            thread.work.root[:] = position
            thread.work.rng[0] = turn.rng.bit_generator.random_raw()
        stop = list[bool]()  # Any thread adds to it. It is far quicker to make than an `Event`.

        def run_simulations(thread: SearchThread, share: int) -> int:
            thread.reuse_subtree(played, share, deadline)
            done = thread.run_simulations(turn.player, share, deadline, stop)
            # Under a budget in simulations every tree runs its course, so that the move repeats.
            if thread.solved and share > MAX_VISITS:
                stop.append(True)
            return done

        if len(threads) == 1:
            done = run_simulations(threads[0], simulations)
        else:
            with ThreadPoolExecutor(len(threads) - 1) as pool:
                try:
                    others = pool.map(run_simulations, threads[1:], shares[1:])
                    done = run_simulations(threads[0], shares[0]) + sum(others)
                finally:
                    stop.append(True)
        solver = next((thread for thread in threads if thread.solved), None)
        actions = _merge([thread.root_actions() for thread in threads])
        depth = max([int(thread.tree.counters[DEEPEST]) for thread in threads])
        found = actions, done, depth, solver is not None
        best = SearchResult(*found).best(turn.game.return_bounds)
        return SearchResult(*found, (solver or threads[0]).principal_variation(best.action))

    def _played_since_last(self, turn: Turn) -> Int64Array | None:
        """The actions that lead here from the last search's root, if this turn follows it."""
        before, self._history = self._history, turn.history
        if before is None or self._history[: len(before)] != before:
            return None
        actions = [step.actions[0] for step in self._history[len(before) :]]
        return np.array(actions, np.int64) if actions else None


class SearchThread:
    """One thread's tree, and a spare into which the reused subtree is copied for each move."""

    def __init__(self, game: Game, rules: CompiledRules, settings: MctsConfig) -> None:
        self.rules, self.settings = rules, settings
        node_bytes = NODE.itemsize + 8 * game.players
        affordable = settings.memory_mb * 2**20 / (2 * settings.threads * node_bytes)
        self.max_nodes = int(min(max(affordable, 4 * (game.action_count + 1)), MAX_VISITS))
        self.tree, self.spare = make_tree(1, game.players), make_tree(1, game.players)
        self.work = make_workspace(game, rules, settings)
        self.patterns = settings.make_patterns() if settings.make_patterns else None
        if settings.evaluator:
            cache = make_cache(game.action_count, CACHE_BYTES if settings.cache else 0)
            features = prod(game.encoding_shape)
            self.leaves = puct.make_leaves(settings.batch, features, game.players, cache)
        # Cached positions take no row, so it takes more simulations to fill a batch.
        self.batch_simulations = settings.batch * (2 if settings.cache else 1)

    @property
    def solved(self) -> bool:
        return bool(self.tree.nodes["flags"][0] & SOLVED)

    def warm_up(self, player: int) -> None:
        """Call every compiled function once, so that none is loaded on the move clock."""
        self.reuse_subtree(None, 1, inf)
        self.simulate(player, 1)
        find_node(self.tree, self.work.path[:0])
        self.principal_variation(0)

    def reuse_subtree(self, played: Int64Array | None, simulations: int, deadline: float) -> None:
        """Make room for a search, and keep what is known below the moves that have been played."""
        root = -1 if played is None else find_node(self.tree, played)
        keep = 0 if root < 0 else min(int(self.tree.counters[USED]), self.max_nodes // 2)
        keep = int(min(keep, max(0.0, deadline - perf_counter()) * KEPT_NODES_A_SECOND))
        capacity = min(keep + (simulations + 1) * self.rules.action_count + 1, self.max_nodes)
        if len(self.spare.nodes) < capacity:
            self.spare = make_tree(min(2 * capacity, self.max_nodes), self.rules.players)
        copy_subtree(self.spare, self.tree, root, keep)
        self.tree, self.spare = self.spare, self.tree

    def run_simulations(
        self, player: int, simulations: int, deadline: float, stop: list[bool]
    ) -> int:
        simulations = min(simulations, MAX_VISITS - int(self.tree.nodes["visits"][0]))
        began = perf_counter()
        done = self.simulate(player, min(simulations, FIRST_SLICE))
        if self.tree.nodes["count"][0] == 1:
            return done
        flags, batch = self.tree.nodes["flags"], self.settings.evaluator and self.batch_simulations
        while done < simulations and not flags[0] & SOLVED and not stop:
            # A batch is never cut to fit a slice, or the search would depend on the clock.
            count = (
                batch * (perf_counter() < deadline) if batch else next_slice(done, began, deadline)
            )
            if not count:
                break
            done += self.simulate(player, min(count, simulations - done))
        return done

    def simulate(self, player: int, count: int) -> int:
        settings, tree, work = self.settings, self.tree, self.work
        if settings.evaluator is None:
            return uct.simulate(tree, work, self.patterns, player, count)
        leaves, count = self.leaves, min(count, self.batch_simulations)
        done, rows = puct.gather(tree, work, self.patterns, leaves, player, count)
        if rows:
            wanted = leaves.encodings[:rows], leaves.needs_priors[:rows], leaves.needs_value[:rows]
            logits, values = settings.evaluate_leaves(*wanted, self.rules.action_count)
            logits, values = _as_floats(logits), _as_floats(values)
            puct.back_up_leaves(tree, work, leaves, logits, values)
        return done

    def principal_variation(self, action: int) -> tuple[int, ...]:
        line = np.empty(MAX_DEPTH, np.int64)
        length = follow(self.tree, action, self.rules.worst_return, line)
        return tuple(line[:length].tolist())

    def root_actions(self) -> list[RootAction]:
        """The root's children, with the likeliest first."""
        nodes = self.tree.nodes
        root = nodes[0].item()
        rows = nodes[root[_FIRST] :][: root[_COUNT]].tolist()
        if self.settings.evaluator:
            rows.sort(key=lambda row: -row[_PRIOR])
        return [
            _new_tuple(RootAction, (*_STATISTICS(row), row[_FLAGS] & SOLVED != 0)) for row in rows
        ]


def _merge(trees: Sequence[Sequence[RootAction]]) -> Sequence[RootAction]:
    """Add up the trees' visits. A proof in any tree outweighs the others' averages."""
    if len(trees) == 1:
        return trees[0]
    merged: dict[int, RootAction] = {}
    for choice in (choice for root_actions in trees for choice in root_actions):
        if (known := merged.setdefault(choice.action, choice)) is not choice:
            visits = known.visits + choice.visits
            value = (known.value * known.visits + choice.value * choice.visits) / max(visits, 1)
            value = known.value if known.proven else choice.value if choice.proven else value
            merged[choice.action] = RootAction(
                choice.action, visits, value, known.proven or choice.proven
            )
    return list(merged.values())
