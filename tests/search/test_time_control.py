from math import inf

import pytest

from arena.core.limits import Limits, press_clock, start_clock
from arena.search.time_control import allowance


def spending(limits, moves, wanted=inf):
    """What each move takes, with a little overhead, on a clock kept as the referee keeps it."""
    clock, spent = start_clock(limits), []
    for _ in range(moves):
        allowed = min(clock.seconds, limits.move_seconds)
        spent.append(min(allowance(allowed, clock), wanted))
        assert spent[-1] + 0.0002 < allowed
        clock = press_clock(limits, clock, spent[-1] + 0.0002)
    return spent


def test_a_move_clock_is_mostly_used_from_the_first_move():
    assert all(0.8 < seconds < 0.9 for seconds in spending(Limits(move_seconds=1), 10))


@pytest.mark.parametrize("move_seconds", [1, inf])
@pytest.mark.parametrize("increment", [0, 0.1])
def test_a_game_clock_is_spread_over_a_long_game(move_seconds, increment):
    spent = spending(Limits(move_seconds, 10, increment), 100)
    assert max(spent) < 0.6
    assert sum(spent) > 0.9 * (10 + 100 * increment)


@pytest.mark.parametrize("limits", [Limits(move_seconds=1), Limits(game_seconds=60)])
def test_a_modest_budget_is_not_cut_by_either_clock(limits):
    assert set(spending(limits, 30, wanted=0.5)) == {0.5}


def test_each_period_is_spread_over_its_moves_under_a_move_clock_too():
    spent = spending(Limits(move_seconds=5, game_seconds=60, period_moves=40), 120)
    assert all(1.2 < seconds < 1.6 for seconds in spent)


def test_without_limits_there_is_no_deadline():
    assert allowance(inf, None) == inf
