"""The compiled search's tree: its memory, and the steps that UCT and PUCT share.

The nodes are one array, with the root at 0 and each node's children side by side, so that a
choice reads a few cache lines. No node stores a position: each descent replays its moves.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.core.arrays import Float64Array, Int64Array
from arena.core.game import Game
from arena.core.game_properties import half_range
from arena.core.kernels import RandomState
from arena.search.jit.arrays import copy_array
from arena.search.jit.decorators import inner_kernel, lean_kernel, random_below
from arena.search.jit.game_calls import CompiledRules, candidates, returns
from arena.search.mcts import MctsConfig

NODE = np.dtype(
    [
        ("mean", np.float64),  # The return of `chooser`: the average, or exact once SOLVED.
        ("inverse_sqrt_visits", np.float32),  # Kept to make UCT's choice one multiply-add.
        ("prior", np.float32),
        ("visits", np.int32),
        ("first", np.int32),  # The index of the first child.
        ("count", np.int16),  # How many children there are: 0 until it is expanded.
        ("action", np.int16),
        ("pending", np.int16),  # PUCT's descents through here that await the network.
        ("chooser", np.int8),  # The player whose `action` leads here.
        ("flags", np.uint8),
    ],
    align=True,
)
SOLVED = 1
COMPLETE = 2  # No action without a child can be better than those with one.
AWAITED = 4  # Its children's priors are being computed.
HAS_FALLBACK = 8  # A child is solved, and is better than a loss.
VALUED = 16  # A leaf that the network has valued, and that has yet to get children.

# The values of `inverse_sqrt_visits` that put a child first and last in UCT's choice.
UNTRIED, NEVER = 1e30, -1e30

MAX_ACTIONS = 2**15 - 1
MAX_PLAYERS = 2**7 - 1
MAX_VISITS = 2**31 - 1
MAX_DEPTH = 1_000

USED, DEEPEST = range(2)


class Tree(NamedTuple):
    """One thread's tree."""

    nodes: NDArray[Any]
    outcomes: Float64Array
    """(nodes, players): every player's return at the nodes that are SOLVED. The row of a node that
    is VALUED begins with the network's value."""
    counters: Int64Array
    """At USED, the number of nodes. At DEEPEST, the length of the longest descent."""


class Workspace(NamedTuple):
    """All that one thread searches with but its tree: the game, scratch arrays and settings."""

    rules: CompiledRules
    root: Int64Array
    position: Int64Array
    path: Int64Array
    actions: Int64Array
    returns: Float64Array
    rng: RandomState
    exploration: float
    """This and the rest are `MctsConfig`'s. This one is scaled to the game's returns."""
    solver: bool
    rollout_weight: float
    expansion_threshold: int
    virtual_loss: int


def private_zeros(length: int, dtype: Any = np.int64) -> NDArray[Any]:
    """Zeros that share no cache line with another array, as that would stall two threads."""
    return np.zeros(length + 32, dtype)[16 : 16 + length]


def make_workspace(game: Game, rules: CompiledRules, settings: MctsConfig) -> Workspace:
    start = game.kernels().pack(game.start())
    return Workspace(
        rules=rules,
        root=start.copy(),
        position=private_zeros(len(start)),
        path=private_zeros(MAX_DEPTH + 1),
        actions=private_zeros(game.action_count + 1),
        returns=private_zeros(game.players, np.float64),
        rng=private_zeros(1, np.uint64),
        exploration=settings.exploration * half_range(game),
        solver=settings.solver,
        rollout_weight=float(settings.rollout_weight),
        expansion_threshold=settings.expansion_threshold,
        virtual_loss=settings.virtual_loss,
    )


def make_tree(capacity: int, players: int) -> Tree:
    """Room for a tree. Pages that no node reaches are never touched, and cost no memory."""
    return Tree(np.empty(capacity, NODE), np.empty((capacity, players)), private_zeros(2))


@inner_kernel
def reset_node(node: Any, action: int, chooser: int) -> None:
    node.mean, node.inverse_sqrt_visits, node.prior = 0.0, UNTRIED, 0.0
    node.visits = node.first = node.count = node.pending = node.flags = 0
    node.action, node.chooser = action, chooser


@inner_kernel
def expand(tree: Tree, work: Workspace, index: int, actor: int) -> bool:
    """Give a node, whose position is `work.position`, its children. False if there is no room."""
    rules, first = work.rules, tree.counters[USED]
    if first + rules.action_count > len(tree.nodes):
        return False
    actions = work.actions
    count, complete = candidates(rules, work.position, actions)
    for child in range(count):
        # Children are first tried in order: the game's own if it has one, or else a random one.
        pick = child if rules.candidates else child + random_below(work.rng, count - child)
        reset_node(tree.nodes[first + child], actions[pick], actor)
        actions[pick] = actions[child]
    node = tree.nodes[index]
    node.first, node.count, node.flags = first, count, COMPLETE * complete
    tree.counters[USED] = first + count
    return True


@inner_kernel
def back_up(tree: Tree, path: Int64Array, depth: int, result: Float64Array) -> None:
    """Count one simulation's result at each node of a path, for the player who chose the node.

    Simulations go where nothing is proven, even if a proven choice looks better. The nodes above
    such a place count the proven outcome instead, since that is what its mover would play.
    """
    tree.counters[DEEPEST] = max(tree.counters[DEEPEST], depth)
    for step in range(depth, -1, -1):
        node = tree.nodes[path[step]]
        if node.flags & HAS_FALLBACK and step < depth:
            fallback, _ = best_solved_child(tree, path[step])
            if fallback and tree.nodes[fallback].mean >= tree.nodes[path[step + 1]].mean:
                copy_array(tree.outcomes[fallback], result)
        node.visits += 1
        if not node.flags & SOLVED:
            share = 1.0 / node.visits
            node.mean += (result[node.chooser] - node.mean) * share
            node.inverse_sqrt_visits = np.sqrt(np.float32(share))


@inner_kernel
def read_outcome(tree: Tree, work: Workspace, path: Int64Array, depth: int) -> None:
    """Set `work.returns` for a path that ends at a solved node or at the end of the game."""
    rules, leaf = work.rules, path[depth]
    if tree.nodes[leaf].flags & SOLVED:
        copy_array(tree.outcomes[leaf], work.returns)
        return
    returns(rules, work.position, work.returns)
    if not work.solver:
        return
    mark_solved(tree, leaf, work.returns)
    for step in range(depth - 1, -1, -1):
        node = tree.nodes[path[step]]
        child, all_solved = best_solved_child(tree, path[step])
        value = tree.nodes[child].mean
        if value < rules.best_return and not (all_solved and node.flags & COMPLETE):
            node.flags |= HAS_FALLBACK * (value > rules.worst_return)
            return
        mark_solved(tree, path[step], tree.outcomes[child])


@inner_kernel
def mark_solved(tree: Tree, index: int, outcome: Float64Array) -> None:
    node = tree.nodes[index]
    node.mean, node.inverse_sqrt_visits = outcome[node.chooser], NEVER
    node.flags |= SOLVED
    copy_array(outcome, tree.outcomes[index])


@inner_kernel
def best_solved_child(tree: Tree, index: int) -> tuple[int, bool]:
    """The best of a node's solved children, or 0, and whether all of its children are solved."""
    node = tree.nodes[index]
    best, all_solved = 0, True
    for child in range(node.first, node.first + node.count):
        if not tree.nodes[child].flags & SOLVED:
            all_solved = False
        elif not best or tree.nodes[child].mean > tree.nodes[best].mean:
            best = child
    return best, all_solved


@lean_kernel
def find_node(tree: Tree, actions: Int64Array) -> int:
    """The node that these actions lead to from the root, or -1."""
    index = 0
    for action in actions:
        node, index = tree.nodes[index], -1
        for child in range(node.first, node.first + node.count):
            if tree.nodes[child].action == action:
                index = child
        if index < 0:
            break
    return index


@lean_kernel
def copy_subtree(tree: Tree, source: Tree, root: int, limit: int) -> None:
    """Start `tree` as the subtree of `source` at `root`, or with a bare root if that is -1.

    It is copied breadth first, so a `limit` on nodes cuts off the deepest ones.
    """
    tree.counters[USED], tree.counters[DEEPEST] = 1, 0
    reset_node(tree.nodes[0], 0, 0)
    if root < 0 or not 0 < source.nodes[root].count < limit:
        return
    copy_node(source, root, tree, 0)
    index, used = 0, 1
    while index < used:
        node = tree.nodes[index]
        if used + node.count > limit:
            node.count = 0
        for child in range(node.count):
            copy_node(source, node.first + child, tree, used + child)
        node.first = used
        index, used = index + 1, used + node.count
    tree.counters[USED] = used


@inner_kernel
def copy_node(source: Tree, old: int, tree: Tree, new: int) -> None:
    tree.nodes[new] = source.nodes[old]
    if source.nodes[old].flags & (SOLVED | VALUED):
        copy_array(source.outcomes[old], tree.outcomes[new])
