from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.core.errors import InputError
from arena.core.limits import Limits, start_clock
from arena.core.referee import play_match
from arena.core.seat import InlineSeat, Reply
from arena.tournament.limit_keys import LimitKeys
from tests.games import Race


def limits(**keys):
    return LimitKeys(**keys).resolve()


class Scripted:
    """A seat that is charged the same time for every move, and notes the clocks."""

    def __init__(self, seconds):
        self.seconds, self.clocks = seconds, []

    def start(self, game, player, seed):
        self.player = player

    def act(self, request):
        self.clocks.append(request.clocks[self.player] if request.clocks else None)
        return Reply(0, None, self.seconds)

    def finish(self, history):
        return ""


def play(allowed, *seconds, counters=10):
    seats = [Scripted(one) for one in seconds]
    return play_match(Race(counters=counters), seats, [0, 0], limits=allowed), seats


@pytest.mark.parametrize(
    ("text", "start", "increment", "moves", "pool"),
    [
        ("10+0.1", 10.1, 0.1, 0, "10+0.1"),
        ("40/60", 60, 0, 40, "40/60"),
        ("40/1:30s+2s", 92, 2, 40, "40/90+2"),
        ("inf/5", 5, 0, 0, "5s/game"),
        (" 0 + .5", 0.5, 0.5, 0, "0+0.5"),
        (60, 60, 0, 0, "60s/game"),
        ("inf", inf, 0, 0, ""),
    ],
)
def test_a_clock_means_what_it_does_in_fastchess(text, start, increment, moves, pool):
    assert start_clock(limits(clock=text)) == (start, increment, moves)
    assert limits(clock=text).clock == pool


@pytest.mark.parametrize("text", ["", "0", "0/60", "-1", "10+", "hg10", "nan", "1/2/3", "1e999"])
def test_a_bad_clock_is_refused_with_examples(text):
    with pytest.raises(InputError, match=r'clock: cannot read .* "10\+0.1"'):
        limits(clock=text)


@given(st.integers(0, 99), st.integers(1, 10**6), st.integers(0, 10**4))
def test_a_clock_reads_back_from_its_own_spelling(moves, milliseconds, increment):
    first = limits(clock=f"{moves or 'inf'}/{milliseconds / 1000}+{increment / 1000}")
    assert limits(clock=first.time_control) == first


def test_a_game_clock_has_one_spelling_at_a_time():
    with pytest.raises(InputError, match="Keep one"):
        limits(clock="10", increment_seconds=1.0)
    shared = LimitKeys(game_seconds=60.0, increment_seconds=1.0, threads=2)
    assert LimitKeys(clock="5").over(shared).resolve() == Limits(game_seconds=5, threads=2)


def test_each_period_adds_its_time_to_what_is_left():
    _, (first, _) = play(limits(clock="2/10+1"), 3, 0)
    assert first.clocks == [(11, 1, 2), (9, 1, 1), (17, 1, 2), (15, 1, 1), (23, 1, 2)]


def test_a_move_may_overrun_by_the_margin_and_the_clock_goes_on_from_zero():
    result, (first, _) = play(limits(clock="1+2", margin_seconds=1.5), 3.25, 0, counters=4)
    assert [clock.seconds for clock in first.clocks] == [3, 2]
    assert result.termination == "normal"
    assert play(limits(clock="1+2", margin_seconds=1.0), 3.25, 0)[0].termination == "timeout"
    assert play(limits(move_seconds=1.0, margin_seconds=0.5), 1.4, 0)[0].termination == "normal"
    assert play(limits(move_seconds=1.0, margin_seconds=0.5), 1.6, 0)[0].termination == "timeout"


def test_each_seat_is_held_to_its_own_clock():
    result, _ = play([limits(clock="100"), limits(clock="5")], 2, 2)
    assert [(one.seat, one.termination) for one in result.forfeits] == [(1, "timeout")]
    assert len(result.moves) == 5


@pytest.mark.parametrize(("keys", "clock"), [({"clock": "9+1"}, 10), ({"clock": "inf"}, inf)])
def test_an_agent_sees_every_clock_and_not_the_margin(keys, clock):
    seen = []

    class Reader(arena.Agent):
        def act(self, turn):
            seen.append((turn.clocks, turn.seconds_left))
            return 0

    Reader.limits = allowed = limits(**keys, margin_seconds=50.0)
    play_match(Race(counters=1), [InlineSeat(Reader), InlineSeat(Reader)], [0, 0], limits=allowed)
    assert seen == [((clock, clock), pytest.approx(clock, abs=1))]
