"""The compiled half of MuZero's search: one tree a game, each growing by one node a simulation.

Simulation n makes node n in every tree, and the root is node 0. No rules are consulted. The model
gives its values and rewards by seat, counting on from a mover, and says how many seats on the next
mover is. The tree counts every seat from the root's mover, so an extra turn is no special case.
"""

from typing import NamedTuple

import numpy as np

from arena.core.arrays import BoolArray, Float32Array, Int32Array
from arena.search import sequential_halving
from arena.search.jit.arrays import copy_array, softmax
from arena.search.jit.decorators import inner_kernel, kernel, lean_kernel
from arena.search.mcts import FIRST_PLAY_PENALTY
from arena.search.sequential_halving import VISIT_OFFSET

ROOT = 0
UNTRIED = 0
"""In `children`. The root is nobody's child."""
BY_PUCT = -1
"""In place of a root's next action, when PUCT is to choose it."""
LOW, HIGH = 0, 1
EXPLORATION_BASE = 19_652
"""The MuZero paper's c2."""


class Trees(NamedTuple):
    """Every array starts with the axes (games, nodes), unless it says otherwise."""

    hidden_states: Float32Array
    priors: Float32Array
    """By action. Only at the root is an illegal action's prior 0."""
    children: Int32Array
    parents: Int32Array
    movers: Int32Array
    visits: Int32Array
    rewards: Float32Array
    """By seat: what the move into the node paid."""
    totals: Float32Array
    """By seat: the sum, over the node's visits, of the return from the node on."""
    bounds: Float32Array
    """(games, seats, 2): the lowest and highest value that an action has had for its mover."""
    depths: Int32Array
    """(games,): of the deepest node."""
    next_states: Float32Array
    next_actions: Float32Array
    """(games, units) and (games, actions), one-hot: the model's inputs, which `descend` writes."""
    exploration: float
    discount: float
    least_spread: float
    """Bounds that are closer than this are not stretched, as that would only magnify noise."""


@inner_kernel
def action_value(trees: Trees, game: int, child: int, seat: int) -> float:
    ahead = trees.totals[game, child, seat] / trees.visits[game, child]
    return float(trees.rewards[game, child, seat] + trees.discount * ahead)


@inner_kernel
def spread(trees: Trees, game: int, seat: int) -> float:
    """What min-max scaling divides by. Scores are only compared, so nothing is subtracted."""
    low, high = trees.bounds[game, seat, LOW], trees.bounds[game, seat, HIGH]
    return float(max(high - low, trees.least_spread))


@inner_kernel
def choose_by_puct(trees: Trees, game: int, node: int) -> int:
    seat, visits = trees.movers[game, node], trees.visits[game, node]
    scale = 1 / spread(trees, game, seat)
    untried = scale * trees.totals[game, node, seat] / visits - FIRST_PLAY_PENALTY
    weight = np.sqrt(visits) * (trees.exploration + np.log1p((visits + 1) / EXPLORATION_BASE))
    best, best_score = 0, -np.inf
    for action in range(trees.priors.shape[2]):
        child, prior = trees.children[game, node, action], trees.priors[game, node, action]
        if child == UNTRIED:
            score = untried + weight * prior
        else:
            bonus = weight * prior / (1 + trees.visits[game, child])
            score = scale * action_value(trees, game, child, seat) + bonus
        if prior > 0 and score > best_score:
            best, best_score = action, score
    return best


@kernel
def choose_by_halving(
    trees: Trees,
    noisy_logits: Float32Array,
    value_scale: float,
    contenders: Int32Array,
    dropped: BoolArray,
    out: Int32Array,
) -> None:
    """Write each root's next action to `out`. `contenders` and `out` are (games,)."""
    scores, visits = np.empty(dropped.shape[1]), np.empty(dropped.shape[1], np.int32)
    for game in range(len(out)):
        children = trees.children[game, ROOT]
        for action, child in enumerate(children):
            visits[action] = 0 if child == UNTRIED else trees.visits[game, child]
        scale = (VISIT_OFFSET + visits.max()) * value_scale / spread(trees, game, 0)
        for action, child in enumerate(children):
            value = 0.0 if child == UNTRIED else action_value(trees, game, child, 0)
            scores[action] = noisy_logits[game, action] + scale * value
        out[game] = sequential_halving.choose(scores, visits, dropped[game], contenders[game], True)


@lean_kernel
def descend(trees: Trees, leaf: int, root_actions: Int32Array) -> None:
    """Attach the node `leaf` to an untried action of each tree, and write the model's inputs."""
    for game, action in enumerate(root_actions):
        if action == BY_PUCT:
            action = choose_by_puct(trees, game, ROOT)
        node, depth = ROOT, 1
        while trees.children[game, node, action] != UNTRIED:
            node, depth = trees.children[game, node, action], depth + 1
            action = choose_by_puct(trees, game, node)
        trees.children[game, node, action], trees.parents[game, leaf] = leaf, node
        trees.depths[game] = max(trees.depths[game], depth)
        copy_array(trees.hidden_states[game, node], trees.next_states[game])
        for each in range(trees.next_actions.shape[1]):
            trees.next_actions[game, each] = each == action


@inner_kernel
def back_up(trees: Trees, game: int, node: int, seat: int, value: float) -> None:
    """Add one seat's return to a node and its ancestors, whose visits are already counted."""
    trees.totals[game, node, seat] += value
    while node != ROOT:
        parent = trees.parents[game, node]
        if trees.movers[game, parent] == seat:
            mean = action_value(trees, game, node, seat)
            trees.bounds[game, seat, LOW] = min(trees.bounds[game, seat, LOW], mean)
            trees.bounds[game, seat, HIGH] = max(trees.bounds[game, seat, HIGH], mean)
        value = trees.rewards[game, node, seat] + trees.discount * value
        node = parent
        trees.totals[game, node, seat] += value


@lean_kernel
def expand(
    trees: Trees,
    leaf: int,
    hidden_states: Float32Array,
    policy_logits: Float32Array,
    mover_logits: Float32Array,
    rewards: Float32Array,
    values: Float32Array,
) -> None:
    """Fill the node `leaf` of each tree with the model's outputs, and back its values up."""
    seats = values.shape[1]
    for game in range(len(values)):
        actor, onward = trees.movers[game, trees.parents[game, leaf]], 0
        for offset in range(seats):
            if mover_logits[game, offset] > mover_logits[game, onward]:
                onward = offset
            trees.rewards[game, leaf, (actor + offset) % seats] = rewards[game, offset]
        trees.movers[game, leaf] = mover = (actor + onward) % seats
        copy_array(hidden_states[game], trees.hidden_states[game, leaf])
        copy_array(policy_logits[game], trees.priors[game, leaf])
        softmax(trees.priors[game, leaf])
        node = leaf
        trees.visits[game, node] = 1
        while node != ROOT:
            node = trees.parents[game, node]
            trees.visits[game, node] += 1
        for offset in range(seats):
            back_up(trees, game, leaf, (mover + offset) % seats, values[game, offset])
