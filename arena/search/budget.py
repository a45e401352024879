"""How much a search may spend on one move."""

from dataclasses import dataclass
from math import inf
from time import perf_counter

RESERVE_SECONDS = 0.02
"""Kept back for the answer's way to the referee, and for a busy machine."""

UNKNOWN_CLOCK_SHARE = 0.55
MOVE_CLOCK_SHARE = 0.85
GAME_CLOCK_SHARE = 0.05


@dataclass
class Clock:
    """Decides, through one match, when each move's search must stop.

    `Turn.seconds_left` may be one move's allowance or all that remains for the game, and only its
    history tells which. A clock that has fallen from its peak is a game clock, and is spent in
    small shares. One that is still full after real use is refilled for every move.
    """

    peak: float = 0.0
    spent: float = 0.0
    began: float = 0.0

    def start_move(self, seconds_left: float, wanted: float | None) -> float:
        """The `perf_counter` reading at which to stop, for a search that wants these seconds."""
        self.began = perf_counter()
        return self.began + min(self.allowance(seconds_left), wanted or inf)

    def end_move(self) -> None:
        self.spent += perf_counter() - self.began

    def allowance(self, seconds_left: float) -> float:
        self.peak = max(self.peak, seconds_left)
        if seconds_left < 0.9 * self.peak:
            share = GAME_CLOCK_SHARE
        elif self.spent > 0.2 * self.peak:
            share = MOVE_CLOCK_SHARE
        else:
            share = UNKNOWN_CLOCK_SHARE
        return share * max(seconds_left - RESERVE_SECONDS, seconds_left / 2)


def next_slice(done: int, began: float, deadline: float) -> int:
    """How many more steps compiled code may take before the clock is read again. 0 means stop.

    `done` steps have been taken since `began`. A slice is short enough for Ctrl-C to be prompt.
    """
    now = perf_counter()
    if now >= deadline:
        return 0
    seconds = min(0.75 * (deadline - now), 0.02)
    return 1 + int(min(done * seconds / (now - began + 1e-9), 32 * done))
