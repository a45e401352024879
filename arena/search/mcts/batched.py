"""One PUCT search in each of many positions at once, so that the network sees large batches.

In each round every tree descends until it needs the network. A tree has one leaf waiting at a
time, so nothing is lost to virtual loss. Trees are not kept between moves; the cache of
evaluations gives the same saving, and catches transpositions as well.
"""

from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.core.arrays import Float32Array, Float64Array, Int64Array
from arena.core.game import Game
from arena.core.kernels import OVER
from arena.search import sequential_halving
from arena.search.jit.arrays import copy_array
from arena.search.jit.decorators import inner_kernel, lean_kernel, random_state
from arena.search.jit.game_calls import encode, link
from arena.search.mcts import Evaluator, MctsConfig, root_policy
from arena.search.mcts.evaluation_cache import EvaluationCache, hash_position, make_cache, slot_of
from arena.search.mcts.puct import descend, fill_returns, set_priors
from arena.search.mcts.tree import (
    MAX_DEPTH,
    NODE,
    SOLVED,
    USED,
    Tree,
    Workspace,
    back_up,
    make_workspace,
    read_outcome,
    reset_node,
)

CACHE_BYTES = 1 << 24
CHUNK = 64
"""Rows evaluated at once: enough to run at full speed, and few enough to waste little padding."""
MOST_CONTENDERS = 16
"""How many of the root's actions sequential halving starts with."""
DIRICHLET_TOTAL = 10.0
"""The noise's concentration, summed over all of the game's actions, legal or not."""

ACTOR, DEPTH, KEY = range(3)


class BatchResult(NamedTuple):
    """The searches' results, with a row for each position."""

    actions: Int64Array
    policies: Float32Array
    """(positions, actions): the policy target."""
    values: Float64Array
    """The mover's return under that policy."""
    solved: NDArray[np.bool_]


class TreeBatch(NamedTuple):
    """The searches: what they share, and then a row for each, whose first three are its `Tree`."""

    work: Workspace
    simulations: int
    gumbel: bool
    scores: Float64Array
    """(actions,): scratch for one root's logits."""
    cache: EvaluationCache

    nodes: NDArray[Any]
    outcomes: Float64Array
    counters: Int64Array
    positions: Int64Array
    movers: Int64Array
    paths: Int64Array
    leaves: Int64Array
    """The ACTOR, DEPTH and cache KEY of the leaf that waits."""
    root_values: Float64Array
    """The network's value for the root."""
    gumbels: Float64Array
    gammas: Float64Array
    dropped: NDArray[np.bool_]


class BatchedSearch:
    """Searches `count` positions at once, with Gumbel or Dirichlet exploration at the roots."""

    def __init__(
        self,
        game: Game,
        count: int,
        simulations: int,
        exploration: float,
        gumbel: bool,
        rng: np.random.Generator,
    ) -> None:
        self.simulations_run = 0
        self._rng = rng
        start, actions = game.kernels().pack(game.start()), game.action_count
        capacity = (simulations + 2) * (actions + 1)
        self._trees = TreeBatch(
            work=make_workspace(game, link(game), MctsConfig(exploration=exploration)),
            simulations=simulations,
            gumbel=gumbel,
            scores=np.zeros(actions),
            cache=make_cache(actions, CACHE_BYTES),
            nodes=np.empty((count, capacity), NODE),
            outcomes=np.empty((count, capacity, game.players)),
            counters=np.zeros((count, 2), np.int64),
            positions=np.tile(start, (count, 1)),
            movers=np.zeros(count, np.int64),
            paths=np.zeros((count, MAX_DEPTH + 1), np.int64),
            leaves=np.zeros((count, 3), np.int64),
            root_values=np.zeros(count),
            gumbels=np.zeros((count, actions)),
            gammas=np.zeros((count, actions)),
            dropped=np.zeros((count, actions), np.bool_),
        )
        self._trees.work.rng[:] = random_state(rng)
        self._encodings = np.zeros((count, prod(game.encoding_shape)), np.float32)
        self._answers = np.zeros((count, actions + 1), np.float32)

    def use(self, evaluator: Evaluator) -> None:
        """Search with this network from now on."""
        self._evaluator = evaluator
        self._trees.cache.keys[:] = 0

    def run(self, positions: Int64Array, movers: Int64Array) -> BatchResult:
        trees, (count, actions) = self._trees, self._trees.gumbels.shape
        trees.positions[:], trees.movers[:], trees.dropped[:] = positions, movers, False
        trees.gumbels[:] = self._rng.gumbel(size=(count, actions))
        if not trees.gumbel:
            trees.gammas[:] = self._rng.gamma(DIRICHLET_TOTAL / actions, size=(count, actions))
        waiting, answers = np.arange(count), self._answers[:0]
        while rows := _advance(trees, waiting, answers, self._encodings):
            waiting, answers = waiting[:rows], self._answers[:rows]
            for first in range(0, rows, CHUNK):
                chunk = slice(first, min(first + CHUNK, rows))
                answers[chunk, :-1], answers[chunk, -1] = self._evaluator(self._encodings[chunk])
        self.simulations_run += int(trees.nodes["visits"][:, 0].sum())
        result = BatchResult(
            np.zeros(count, np.int64),
            np.zeros((count, actions), np.float32),
            np.zeros(count),
            np.zeros(count, np.bool_),
        )
        _read_roots(trees, result)
        return result


@lean_kernel
def _advance(
    trees: TreeBatch, waiting: Int64Array, answers: Float32Array, encodings: Float32Array
) -> int:
    """Give the `waiting` searches their `answers`, or start them if there are none.

    Each then runs until it needs the network again. Returns how many do, having moved them to the
    front of `waiting` and filled as many rows of `encodings`.
    """
    work, cache, rows = trees.work, trees.cache, 0
    for place, number in enumerate(waiting):
        tree = Tree(trees.nodes[number], trees.outcomes[number], trees.counters[number])
        leaf, root = trees.leaves[number], tree.nodes[0]
        if len(answers):
            slot = slot_of(cache, leaf[KEY])
            cache.keys[slot] = leaf[KEY]
            copy_array(answers[place], cache.outputs[slot])
        else:
            slot, tree.counters[USED] = -1, 1
            reset_node(root, 0, 0)
        while True:
            if slot >= 0:
                _back_up_leaf(trees, tree, number, cache.outputs[slot])
            forced = root.count == 1
            if forced or root.flags & SOLVED or root.visits > trees.simulations:
                break
            slot = -1
            if _start_simulation(trees, tree, number):
                slot = slot_of(cache, leaf[KEY])
                if cache.keys[slot] != leaf[KEY]:
                    encode(work.rules, work.position, leaf[ACTOR], encodings[rows])
                    waiting[rows] = number
                    rows += 1
                    break
    return rows


@inner_kernel
def _start_simulation(trees: TreeBatch, tree: Tree, number: int) -> bool:
    """Begin a simulation. True if its leaf needs a value, and false if its result was known."""
    work, scores = trees.work, trees.scores
    copy_array(trees.positions[number], work.position)
    path, root, choice = trees.paths[number], tree.nodes[0], 0
    if trees.gumbel and root.count:
        children, raw_value = tree.nodes[1 : 1 + root.count], trees.root_values[number]
        root_policy.improved_policy_logits(work.rules, children, raw_value, scores)
        for index, child in enumerate(children):
            scores[index] += -np.inf if child.flags & SOLVED else trees.gumbels[number, index]
        considered = min(root.count, MOST_CONTENDERS)
        wanted = sequential_halving.equal_rounds(root.visits - 1, trees.simulations, considered)
        dropped = trees.dropped[number]
        choice = 1 + sequential_halving.choose(scores, children["visits"], dropped, wanted, False)
    actor, depth, _, _ = descend(tree, work, path, trees.movers[number], choice)
    if actor == OVER or tree.nodes[path[depth]].flags & SOLVED:
        read_outcome(tree, work, path, depth)
        back_up(tree, path, depth, work.returns)
        return False
    leaf = trees.leaves[number]
    leaf[ACTOR], leaf[DEPTH], leaf[KEY] = actor, depth, hash_position(work.position, actor)
    return True


@inner_kernel
def _back_up_leaf(trees: TreeBatch, tree: Tree, number: int, answer: Float32Array) -> None:
    rules, returns = trees.work.rules, trees.work.returns
    path, leaf, value = trees.paths[number], trees.leaves[number], answer[-1]
    set_priors(tree, path[leaf[DEPTH]], answer)
    if not leaf[DEPTH]:
        trees.root_values[number] = value
        if not trees.gumbel:
            root_policy.add_noise(tree.nodes[1 : 1 + tree.nodes[0].count], trees.gammas[number])
    fill_returns(rules.worst_return, rules.best_return, rules.teams, leaf[ACTOR], value, returns)
    back_up(tree, path, leaf[DEPTH], returns)


@lean_kernel
def _read_roots(trees: TreeBatch, result: BatchResult) -> None:
    """Read each root. Its action is drawn from its policy, by the Gumbel-max trick."""
    rules, logits = trees.work.rules, trees.scores
    for number, mover in enumerate(trees.movers):
        root, raw_value = trees.nodes[number, 0], trees.root_values[number]
        children = trees.nodes[number, 1 : 1 + root.count]
        solved = result.solved[number] = root.flags & SOLVED != 0
        if solved:
            root_policy.follow_proof(children, trees.outcomes[number, 0, mover], logits)
        elif trees.gumbel:
            root_policy.improved_policy_logits(rules, children, raw_value, logits)
        else:
            root_policy.count_visits(rules, children, logits)
        highest = best = -np.inf
        for index, child in enumerate(children):
            highest = max(highest, logits[index])
            score = logits[index] + trees.gumbels[number, index]
            if trees.dropped[number, index] and not child.flags & SOLVED:
                score += root_policy.MIN_LOGIT / 2
            if score > best:
                best, result.actions[number] = score, child.action
        total, value, default = 0.0, 0.0, root_policy.mixed_value(children, raw_value)
        for index, child in enumerate(children):
            logits[index] = np.exp(logits[index] - highest)
            total += logits[index]
            value += logits[index] * root_policy.value_of(child, default)
        for index, child in enumerate(children):
            result.policies[number, child.action] = logits[index] / total
        result.values[number] = value / total
