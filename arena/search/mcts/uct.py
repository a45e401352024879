"""UCT (Kocsis and Szepesvári, 2006) with proofs (Winands, Björnsson and Saito, 2008), compiled."""

import numpy as np

from arena.core.kernels import OVER
from arena.search.jit.arrays import copy_array
from arena.search.jit.decorators import inner_kernel, lean_kernel
from arena.search.jit.game_calls import apply
from arena.search.mcts.rollout_policy import PatternPolicy, play_out_leaf
from arena.search.mcts.tree import MAX_DEPTH, SOLVED, Tree, Workspace, back_up, expand, read_outcome

# sqrt(log(visits + 1)) for the counts that most nodes have, which spares a call to `log`.
SQRT_LOG = np.sqrt(np.log(np.arange(2, 1026))).astype(np.float32)


@inner_kernel
def choose(tree: Tree, index: int, exploration: float) -> int:
    """The unsolved child with the highest upper confidence bound."""
    node = tree.nodes[index]
    if node.visits <= len(SQRT_LOG):
        weight = exploration * SQRT_LOG[max(node.visits - 1, 0)]
    else:
        weight = exploration * np.sqrt(np.log(node.visits + 1.0))
    best, best_bound = 0, -np.inf
    children = tree.nodes[node.first : node.first + node.count]
    for child in range(len(children)):
        bound = children[child].mean + weight * children[child].inverse_sqrt_visits
        if bound > best_bound:
            best, best_bound = child, bound
    return int(node.first + best)


@lean_kernel
def simulate(
    tree: Tree, work: Workspace, patterns: PatternPolicy | None, player: int, count: int
) -> int:
    """Run `count` simulations, or fewer if they solve the root, and return how many."""
    path = work.path
    for done in range(count):
        if tree.nodes[0].flags & SOLVED:
            return done
        copy_array(work.root, work.position)
        index, actor, depth = 0, player, 0
        while True:
            path[depth] = index
            node = tree.nodes[index]
            if actor == OVER or node.flags & SOLVED:
                read_outcome(tree, work, path, depth)
                break
            # Most leaves are met only once, so a node gets its children on its second visit.
            due = (node.visits > 0 or depth == 0) and depth < MAX_DEPTH
            if not (node.count or (due and expand(tree, work, index, actor))):
                play_out_leaf(tree, work, patterns, path[: depth + 1], actor, work.returns)
                break
            index = choose(tree, index, work.exploration)
            actor = apply(work.rules, work.position, tree.nodes[index].action)
            depth += 1
        back_up(tree, path, depth, work.returns)
    return count
