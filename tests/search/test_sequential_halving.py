import numpy as np
import pytest

from arena.search.sequential_halving import choose, equal_rounds, whole_rounds


def test_equal_rounds_keep_half_of_the_actions_each():
    def schedule(simulations, actions):
        return [equal_rounds.py_func(spent, simulations, actions) for spent in range(simulations)]

    assert schedule(32, 16) == [16] * 8 + [8] * 8 + [4] * 8 + [2] * 8
    assert schedule(6, 7) == [7, 7, 4, 4, 2, 2]


def test_whole_rounds_visit_every_contender():
    assert whole_rounds(16, 4).tolist() == [4] * 8 + [2] * 8
    assert whole_rounds(10, 7).tolist() == [7] * 7 + [3] * 3
    assert whole_rounds(3, 1).tolist() == [1, 1, 1]


@pytest.mark.parametrize(("best_first", "first"), [(True, 3), (False, 1)])
def test_the_worst_are_dropped_and_the_rest_visited_in_turn(best_first, first):
    scores, visits, dropped = [0.0, 2.0, 1.0, 3.0], [0] * 4, [False] * 4
    order = []
    for contenders in whole_rounds(8, 4):
        order.append(choose.py_func(scores, visits, dropped, contenders, best_first))
        visits[order[-1]] += 1
    assert (visits, dropped, order[4]) == ([1, 3, 1, 3], [True, False, True, False], first)


def test_the_best_dropped_action_returns_once_no_contender_can_be_searched():
    dropped = [True, False, True]
    assert choose.py_func([1.0, -np.inf, 2.0], [1, 5, 1], dropped, 2, False) == 2
    assert dropped == [True, False, False]
