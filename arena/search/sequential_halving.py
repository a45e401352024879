"""Sequential halving at a search's root, from "Policy improvement by planning with Gumbel".

The simulations are split into rounds. Each round visits the remaining actions, the contenders, in
turn, and the better half of them go on to the next (Danihelka and others, 2022). A schedule gives
the number of contenders at each simulation.
"""

from functools import cache
from math import ceil, log2

import numpy as np

from arena.core.arrays import BoolArray, Float64Array, Int32Array
from arena.search.jit.decorators import inner_kernel

VISIT_OFFSET = 50
"""The paper's c_visit. A value's weight against the prior is this plus the most visits."""


@inner_kernel
def equal_rounds(spent: int, simulations: int, actions: int) -> int:
    """The contenders after `spent` simulations, if all rounds are of one length."""
    rounds = int(np.ceil(np.log2(actions)))
    return max(2, -(-actions >> spent * rounds // simulations))


@cache
def whole_rounds(simulations: int, actions: int) -> Int32Array:
    """The contenders at each simulation, if a round visits each of its own at least once.

    It is the paper's schedule. With few simulations, the later rounds are never reached.
    """
    rounds = max(1, ceil(log2(actions)))
    schedule: list[int] = []
    while len(schedule) < simulations:
        schedule += [actions] * actions * max(1, simulations // (rounds * actions))
        actions = min(actions, max(2, actions // 2))
    return np.array(schedule[:simulations], np.int32)


@inner_kernel
def choose(
    scores: Float64Array, visits: Int32Array, dropped: BoolArray, contenders: int, best_first: bool
) -> int:
    """Mark the worst actions as `dropped` down to `contenders`, and return the least visited left.

    Each array is (actions,). An action that cannot be searched has the score -inf. Between equally
    visited ones it takes the best if `best_first`, and otherwise the first.
    """
    while True:
        count, worst, choice, best = 0, -1, -1, -1
        for index in range(len(visits)):
            score = scores[index]
            if score == -np.inf:
                continue
            if best < 0 or score > scores[best]:
                best = index
            if dropped[index]:
                continue
            count += 1
            if worst < 0 or score < scores[worst]:
                worst = index
            wins_tie = best_first and visits[index] == visits[choice] and score > scores[choice]
            if choice < 0 or visits[index] < visits[choice] or wins_tie:
                choice = index
        if count > contenders:
            dropped[worst] = True
        elif count or best < 0:
            return max(choice, 0)
        else:  # Every contender has been solved, so the best of the dropped actions returns.
            dropped[best] = False
            return best
