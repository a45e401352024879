"""The compiled half of MuZero's search: one tree a game, each growing by one node a simulation.

Simulation n makes node n in every tree, and the root is node 0. No rules are consulted. The model
gives its values and rewards by seat, counting on from a mover, and says how many seats on the next
mover is. The tree counts every seat from the root's mover, so an extra turn is no special case.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arena.search.jit.decorators import inner_kernel, lean_kernel
from arena.search.mcts import FIRST_PLAY_PENALTY

Floats: TypeAlias = NDArray[np.float32]
Numbers: TypeAlias = NDArray[np.int32]

ROOT = 0
UNTRIED = 0
"""In `children`. The root is nobody's child."""
BY_PUCT = -1
"""In place of the visits that sequential halving asks of the root's next action."""
LOW, HIGH = 0, 1
EXPLORATION_BASE = 19_652
VISIT_OFFSET = 50
"""The papers' c2 and c_visit."""


class Trees(NamedTuple):
    """Every array starts with the axes (games, nodes), unless it says otherwise."""

    hidden_states: Floats
    priors: Floats
    """By action. Only at the root is an illegal action's prior 0."""
    children: Numbers
    parents: Numbers
    movers: Numbers
    visits: Numbers
    rewards: Floats
    """By seat: what the move into the node paid."""
    totals: Floats
    """By seat: the sum, over the node's visits, of the return from the node on."""
    bounds: Floats
    """(games, seats, 2): the lowest and highest value that an action has had for its mover."""
    depths: Numbers
    """(games,): of the deepest node."""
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
def choose_by_puct(trees: Trees, game: int, node: int, exploration: float) -> int:
    seat, visits = trees.movers[game, node], trees.visits[game, node]
    scale = 1 / spread(trees, game, seat)
    untried = scale * trees.totals[game, node, seat] / visits - FIRST_PLAY_PENALTY
    weight = np.sqrt(visits) * (exploration + np.log1p((visits + 1) / EXPLORATION_BASE))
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


@inner_kernel
def choose_by_halving(
    trees: Trees, game: int, noisy_logits: Floats, wanted_visits: int, value_scale: float
) -> int:
    """The best of the root's actions that are still in the running: those with these visits."""
    scale = (VISIT_OFFSET + wanted_visits) * value_scale / spread(trees, game, 0)
    best, best_score = 0, -np.inf
    for action in range(trees.priors.shape[2]):
        child, score, visits = trees.children[game, ROOT, action], noisy_logits[game, action], 0
        if child != UNTRIED:
            score += scale * action_value(trees, game, child, 0)
            visits = trees.visits[game, child]
        if visits == wanted_visits and score > best_score:
            best, best_score = action, score
    return best


@lean_kernel
def descend(
    trees: Trees,
    leaf: int,
    exploration: float,
    noisy_logits: Floats,
    wanted_visits: Numbers,
    value_scale: float,
    hidden_states: Floats,
    actions: Floats,
) -> None:
    """Hang the node `leaf` on an untried action of each tree, and write the model's inputs."""
    for game in range(len(wanted_visits)):
        if wanted_visits[game] == BY_PUCT:
            action = choose_by_puct(trees, game, ROOT, exploration)
        else:
            action = choose_by_halving(trees, game, noisy_logits, wanted_visits[game], value_scale)
        node, depth = ROOT, 1
        while trees.children[game, node, action] != UNTRIED:
            node, depth = trees.children[game, node, action], depth + 1
            action = choose_by_puct(trees, game, node, exploration)
        trees.children[game, node, action], trees.parents[game, leaf] = leaf, node
        trees.depths[game] = max(trees.depths[game], depth)
        for unit in range(hidden_states.shape[1]):
            hidden_states[game, unit] = trees.hidden_states[game, node, unit]
        for each in range(actions.shape[1]):
            actions[game, each] = each == action


@inner_kernel
def set_priors(trees: Trees, game: int, node: int, logits: Floats) -> None:
    highest, total = -np.inf, 0.0
    for action in range(logits.shape[1]):
        highest = max(highest, logits[game, action])
    for action in range(logits.shape[1]):
        trees.priors[game, node, action] = np.exp(logits[game, action] - highest)
        total += trees.priors[game, node, action]
    for action in range(logits.shape[1]):
        trees.priors[game, node, action] /= total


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
    hidden_states: Floats,
    policy_logits: Floats,
    mover_logits: Floats,
    rewards: Floats,
    values: Floats,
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
        for unit in range(hidden_states.shape[1]):
            trees.hidden_states[game, leaf, unit] = hidden_states[game, unit]
        set_priors(trees, game, leaf, policy_logits)
        node = leaf
        trees.visits[game, node] = 1
        while node != ROOT:
            node = trees.parents[game, node]
            trees.visits[game, node] += 1
        for offset in range(seats):
            back_up(trees, game, leaf, (mover + offset) % seats, values[game, offset])
