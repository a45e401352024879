from math import inf

import pytest

from arena.search.budget import Clock


def spend(clock, seconds_left, wanted=inf):
    seconds = min(clock.allowance(seconds_left), wanted)
    clock.spent += seconds
    return seconds


def test_a_move_clock_is_mostly_used_and_never_overrun():
    clock = Clock()
    spent = [spend(clock, 1.0) for _ in range(10)]
    assert all(0.5 < seconds < 0.9 for seconds in spent)
    assert spent[-1] > 0.8


@pytest.mark.parametrize("wanted", [0.01, 0.5, inf])
@pytest.mark.parametrize("increment", [0, 0.1])
def test_a_game_clock_lasts_a_long_game(wanted, increment):
    clock, left = Clock(), 10.0
    for _ in range(100):
        left -= spend(clock, left, wanted) + 0.0002
        assert left > 0.01
        left += increment


def test_a_modest_budget_is_not_cut_by_either_clock():
    by_move, by_game = Clock(), Clock()
    assert {spend(by_move, 1.0, 0.5) for _ in range(30)} == {0.5}
    assert {spend(by_game, 60 - move / 2, 0.5) for move in range(30)} == {0.5}


def test_without_limits_there_is_no_deadline():
    assert Clock().start_move(inf, None) == inf
