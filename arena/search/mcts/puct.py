"""PUCT (Silver and others, 2017), compiled, in two halves with the network between them.

`gather` descends to a batch of leaves. Each descent counts as some losses (virtual loss) until
`back_up_leaves` brings its value, which steers the next ones elsewhere.

Under an expansion threshold (Silver and others, 2016) several simulations end at one leaf. The
network values it once, each of them brings a playout, and only then does it get children.
"""

from typing import NamedTuple

import numpy as np

from arena.core.arrays import BoolArray, Float32Array, Float64Array, Int64Array
from arena.core.kernels import OVER
from arena.search.jit.arrays import copy_array, softmax
from arena.search.jit.decorators import inner_kernel, lean_kernel
from arena.search.jit.game_calls import apply, encode, same_team
from arena.search.mcts import FIRST_PLAY_PENALTY
from arena.search.mcts.evaluation_cache import EvaluationCache, hash_position, slot_of, store
from arena.search.mcts.rollout_policy import PatternPolicy, play_out_leaf
from arena.search.mcts.tree import (
    AWAITED,
    MAX_DEPTH,
    NEVER,
    SOLVED,
    VALUED,
    Tree,
    Workspace,
    back_up,
    expand,
    read_outcome,
)


class Leaves(NamedTuple):
    """Positions that await the network, one a row."""

    encodings: Float32Array
    paths: Int64Array
    depths: Int64Array
    actors: Int64Array
    rollouts: Float64Array
    needs_priors: BoolArray
    """Whether it has just got its children, which need priors."""
    needs_value: BoolArray
    """Whether it needs a value."""
    keys: Int64Array
    """Its key in the cache, or 0 if it is not to be cached."""
    cache: EvaluationCache
    """Outlives a batch. It may have no slots, and must have none if there are playouts."""


def make_leaves(batch: int, features: int, players: int, cache: EvaluationCache) -> Leaves:
    return Leaves(
        encodings=np.zeros((batch, features), np.float32),
        paths=np.zeros((batch, MAX_DEPTH + 1), np.int64),
        depths=np.zeros(batch, np.int64),
        actors=np.zeros(batch, np.int64),
        rollouts=np.zeros((batch, players)),
        needs_priors=np.zeros(batch, np.bool_),
        needs_value=np.zeros(batch, np.bool_),
        keys=np.zeros(batch, np.int64),
        cache=cache,
    )


@inner_kernel
def select_child(tree: Tree, work: Workspace, index: int) -> int:
    """The unsolved child with the highest value plus a bonus for its prior."""
    rules, node = work.rules, tree.nodes[index]
    children = tree.nodes[node.first : node.first + node.count]
    total, visits = 0.0, 0
    for child in children:
        total += child.mean * child.visits
        visits += child.visits
    untried = total / max(visits, 1) - FIRST_PLAY_PENALTY * (rules.best_return - rules.worst_return)
    weight = work.exploration * np.sqrt(visits + node.pending + 1)
    best, best_score = 0, -np.inf
    for offset, child in enumerate(children):
        tries = child.visits + child.pending
        if child.flags & SOLVED:
            score = NEVER
        else:
            value = child.mean * child.visits + rules.worst_return * child.pending
            score = value / tries if tries else max(untried, rules.worst_return)
            score += weight * child.prior / (1 + tries)
        if score > best_score:
            best, best_score = offset, score
    return int(node.first + best)


@inner_kernel
def descend(
    tree: Tree, work: Workspace, path: Int64Array, actor: int, root_choice: int
) -> tuple[int, int, bool, bool]:
    """Go from the root to a leaf, writing the nodes to `path` and moving in `work.position`.

    The first step is to the node `root_choice`, unless that is 0. Returns the leaf's actor and
    depth, whether it has just been expanded, and whether the network had valued it before.
    """
    index = depth = 0
    expanded = has_value = False
    while actor != OVER and not tree.nodes[index].flags & (SOLVED | AWAITED):
        node = tree.nodes[index]
        if not node.count:
            has_value = node.flags & VALUED != 0
            due = (node.visits >= work.expansion_threshold or depth == 0) and depth < MAX_DEPTH
            expanded = due and expand(tree, work, index, actor)
            if node.count != 1 or depth == 0:  # A forced move needs no priors.
                break
        index = root_choice if root_choice and not depth else select_child(tree, work, index)
        actor = apply(work.rules, work.position, tree.nodes[index].action)
        depth += 1
        path[depth] = index
    return actor, depth, expanded, has_value


@inner_kernel
def add_virtual_loss(tree: Tree, path: Int64Array, depth: int, change: int) -> None:
    for step in range(depth + 1):
        tree.nodes[path[step]].pending += change


@lean_kernel
def gather(
    tree: Tree,
    work: Workspace,
    patterns: PatternPolicy | None,
    leaves: Leaves,
    player: int,
    count: int,
) -> tuple[int, int]:
    """Begin up to `count` simulations. Returns how many, and how many rows of `leaves` they fill.

    One that meets a known result or a cached position needs no row. One that meets a waiting leaf
    ends the batch.
    """
    row, rules, cache = 0, work.rules, leaves.cache
    for done in range(count):
        if tree.nodes[0].flags & SOLVED or row == len(leaves.keys):
            return done, row
        copy_array(work.root, work.position)
        path = leaves.paths[row]
        actor, depth, expanded, has_value = descend(tree, work, path, player, 0)
        index = path[depth]
        if tree.nodes[index].flags & AWAITED:
            return done, row
        if actor == OVER or tree.nodes[index].flags & SOLVED:
            read_outcome(tree, work, path, depth)
            back_up(tree, path, depth, work.returns)
            continue
        key = hash_position(work.position, actor) if expanded and len(cache.keys) else 0
        if key and cache.keys[slot_of(cache, key)] == key:
            outputs = cache.outputs[slot_of(cache, key)]
            set_priors(tree, index, outputs)
            worst, best = rules.worst_return, rules.best_return
            fill_returns(worst, best, rules.teams, actor, outputs[-1], work.returns)
            back_up(tree, path, depth, work.returns)
            continue
        leaves.keys[row], leaves.needs_priors[row] = key, expanded
        leaves.needs_value[row] = work.rollout_weight < 1 and not has_value
        tree.nodes[index].flags |= AWAITED
        add_virtual_loss(tree, path, depth, work.virtual_loss)
        encode(rules, work.position, actor, leaves.encodings[row])
        if work.rollout_weight:
            play_out_leaf(tree, work, patterns, path[: depth + 1], actor, leaves.rollouts[row])
        leaves.depths[row], leaves.actors[row] = depth, actor
        row += 1
    return count, row


@inner_kernel
def set_priors(tree: Tree, index: int, logits: Float32Array) -> None:
    """A softmax over the node's children alone."""
    node = tree.nodes[index]
    children = tree.nodes[node.first : node.first + node.count]
    for child in children:
        child.prior = logits[child.action]
    softmax(children["prior"])


@inner_kernel
def fill_returns(
    worst: float,
    best: float,
    teams: Int64Array | None,
    mover: int,
    value: float,
    returns: Float64Array,
) -> None:
    """Write every player's return, given the mover's team's. The others share its gain or loss."""
    middle, members = (worst + best) / 2, 0
    for player in range(len(returns)):
        members += same_team(teams, player, mover)
    others = middle - (value - middle) * members / max(len(returns) - members, 1)
    for player in range(len(returns)):
        returns[player] = value if same_team(teams, player, mover) else others


@lean_kernel
def back_up_leaves(
    tree: Tree, work: Workspace, leaves: Leaves, logits: Float32Array, values: Float32Array
) -> None:
    """Finish the gathered simulations with the network's (rows, actions) logits and values."""
    worst, best, teams = work.rules.worst_return, work.rules.best_return, work.rules.teams
    for row in range(len(values)):
        path, depth = leaves.paths[row], leaves.depths[row]
        leaf, raw_value = path[depth], (worst + best) / 2
        tree.nodes[leaf].flags ^= AWAITED
        set_priors(tree, leaf, logits[row])
        if leaves.keys[row]:
            store(leaves.cache, leaves.keys[row], logits[row], values[row])
        if leaves.needs_value[row]:
            raw_value = values[row]
            if not leaves.needs_priors[row]:
                tree.nodes[leaf].flags |= VALUED
                tree.outcomes[leaf, 0] = raw_value
        elif work.rollout_weight < 1:
            raw_value = tree.outcomes[leaf, 0]
        fill_returns(worst, best, teams, leaves.actors[row], raw_value, work.returns)
        for player, value in enumerate(work.returns):
            work.returns[player] += work.rollout_weight * (leaves.rollouts[row, player] - value)
        add_virtual_loss(tree, path, depth, -work.virtual_loss)
        back_up(tree, path, depth, work.returns)
