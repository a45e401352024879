"""How much a search may spend on one move."""

from math import inf
from time import perf_counter

from arena.core.agent import Turn, full_clocks
from arena.core.limits import Clock

RESERVE_SECONDS = 0.02
"""Kept back for the answer's way to the referee, and for a busy machine."""

MOVE_CLOCK_SHARE = 0.85
GAME_CLOCK_SHARE = 0.05


def move_deadline(turn: Turn, wanted: float | None) -> float:
    """The `perf_counter` reading at which to stop, for a search that wants these seconds."""
    clocks = full_clocks(turn)
    most = allowance(turn.seconds_left, clocks[turn.player] if clocks else None)
    return perf_counter() + min(most, wanted or inf)


def allowance(seconds_left: float, clock: Clock | None) -> float:
    """The most seconds that a move may take, under its own limit and the game clock."""
    most = MOVE_CLOCK_SHARE * _less_reserve(seconds_left)
    if clock is None:
        return most
    share = 1 / clock.moves_to_go if clock.moves_to_go else GAME_CLOCK_SHARE
    return min(most, share * _less_reserve(clock.seconds) + MOVE_CLOCK_SHARE * clock.increment)


def _less_reserve(seconds: float) -> float:
    return max(seconds - RESERVE_SECONDS, seconds / 2)


def next_slice(done: int, began: float, deadline: float) -> int:
    """How many more steps compiled code may take before the clock is read again. 0 means stop.

    `done` steps have been taken since `began`. A slice is short enough for Ctrl-C to be prompt.
    """
    now = perf_counter()
    if now >= deadline:
        return 0
    seconds = min(0.75 * (deadline - now), 0.02)
    # A rate from a few steps is rough, which matters only if there is a deadline to overrun.
    most = 32 * done if deadline < inf else 1024 * done
    return 1 + int(min(done * seconds / (now - began + 1e-9), most))
