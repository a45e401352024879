"""How self-play explores at a search's root, and the policy target that the search gives.

Gumbel exploration is from "Policy improvement by planning with Gumbel" (Danihelka and others,
2022), and improves the policy with only a few simulations. Dirichlet exploration is AlphaZero's.
Arrays here have one entry for each of the root's children.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.core.arrays import Float64Array
from arena.search.jit.decorators import inner_kernel
from arena.search.jit.game_calls import CompiledRules
from arena.search.mcts.tree import SOLVED
from arena.search.sequential_halving import VISIT_OFFSET

Nodes = NDArray[Any]

VALUE_SCALE = 0.25
"""The paper's c_scale, for values from 0 to 1."""
PRIOR_TEMPERATURE = 1.25
"""Softmax temperature for the root prior. Without it, training collapses the policy to one move."""
NOISE_SHARE = 0.25
LEAST_PRIOR = 1e-12
MIN_LOGIT = -1e4
"""The logit of an action that is proven to be worse than another."""


@inner_kernel
def value_of(child: Any, default: float) -> float:
    return child.mean if child.visits or child.flags & SOLVED else default


@inner_kernel
def mixed_value(children: Nodes, raw_value: float) -> float:
    """The paper's v_mix for untried actions: the network's value, mixed with the tried ones'."""
    visits, priors, total = 0, LEAST_PRIOR, 0.0
    for child in children:
        if child.visits:
            visits += child.visits
            priors += child.prior
            total += child.prior * child.mean
    return (raw_value + visits * total / priors) / (1 + visits)


@inner_kernel
def improved_policy_logits(
    rules: CompiledRules, children: Nodes, raw_value: float, logits: Float64Array
) -> None:
    """Write the improved policy's logits: the prior's, plus each value, scaled by the visits."""
    most = 0
    for child in children:
        most = max(most, child.visits)
    scale = (VISIT_OFFSET + most) * VALUE_SCALE / (rules.best_return - rules.worst_return)
    default = mixed_value(children, raw_value)
    for index, child in enumerate(children):
        prior = np.log(child.prior + LEAST_PRIOR) / PRIOR_TEMPERATURE
        lost = child.flags & SOLVED and child.mean <= rules.worst_return
        logits[index] = MIN_LOGIT if lost else prior + scale * value_of(child, default)


@inner_kernel
def add_noise(children: Nodes, gammas: Float64Array) -> None:
    """Mix the priors with a Dirichlet draw, which is what normalised gamma draws are."""
    total = LEAST_PRIOR
    for index in range(len(children)):
        total += gammas[index]
    for index, child in enumerate(children):
        child.prior += NOISE_SHARE * (gammas[index] / total - child.prior)


@inner_kernel
def count_visits(rules: CompiledRules, children: Nodes, logits: Float64Array) -> None:
    """Write the log of the visit counts. A good solved action counts as the most visited."""
    leader = 0
    for index, child in enumerate(children):
        if child.visits > children[leader].visits:
            leader = index
    for index, child in enumerate(children):
        visits = child.visits
        if child.flags & SOLVED and child.mean >= children[leader].mean:
            visits = children[leader].visits
        lost = child.flags & SOLVED and child.mean <= rules.worst_return
        logits[index] = MIN_LOGIT if lost else np.log(visits + LEAST_PRIOR)


@inner_kernel
def follow_proof(children: Nodes, value: float, logits: Float64Array) -> None:
    """Write a solved root's logits: the actions that attain its `value`, by their visits."""
    for index, child in enumerate(children):
        attains = child.flags & SOLVED and child.mean >= value
        logits[index] = np.log(child.visits + 1.0) if attains else MIN_LOGIT
