from math import inf

import pytest

from arena.core.limits import Limits
from arena.search.time_control import Clock


def spending(limits, moves, wanted=inf):
    """What each move takes, with a little overhead, on a clock kept as the referee keeps it."""
    clock, left, spent = Clock(limits), limits.game_seconds, []
    for _ in range(moves):
        allowed = min(left, limits.move_seconds)
        spent.append(min(clock.allowance(allowed), wanted))
        clock.spend(spent[-1])
        assert spent[-1] + 0.0002 < allowed
        left += limits.increment_seconds - spent[-1] - 0.0002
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


def test_without_limits_there_is_no_deadline():
    assert Clock(Limits()).start_move(inf, None) == inf
