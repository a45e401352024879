"""How much a search may spend on one move."""

from math import inf
from time import perf_counter

from arena.core.limits import Limits

RESERVE_SECONDS = 0.02
"""Kept back for the answer's way to the referee, and for a busy machine."""

MOVE_CLOCK_SHARE = 0.85
GAME_CLOCK_SHARE = 0.05


class Clock:
    """Decides, through one match, when each move's search must stop."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        # `Turn.seconds_left` hides the game clock while the move clock is the shorter.
        self._game_left = limits.game_seconds
        self._began = 0.0

    def start_move(self, seconds_left: float, wanted: float | None) -> float:
        """The `perf_counter` reading at which to stop, for a search that wants these seconds."""
        self._began = perf_counter()
        return self._began + min(self.allowance(seconds_left), wanted or inf)

    def end_move(self) -> None:
        self.spend(perf_counter() - self._began)

    def spend(self, seconds: float) -> None:
        """Take a move's seconds off the game clock, and add the increment."""
        self._game_left += self._limits.increment_seconds - seconds

    def allowance(self, seconds_left: float) -> float:
        """The most seconds that this move may take, under both clocks."""
        if self._limits.move_seconds == inf and self._game_left < inf:
            self._game_left = seconds_left
        increment = MOVE_CLOCK_SHARE * self._limits.increment_seconds
        return min(
            MOVE_CLOCK_SHARE * _less_reserve(seconds_left),
            GAME_CLOCK_SHARE * _less_reserve(self._game_left) + increment,
        )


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
