"""What an agent may spend."""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

DEFAULT_MOVE_SECONDS = 10.0
"""A tournament's limit for a move, if it sets no clock."""


class Clock(NamedTuple):
    """One player's game clock, as it stands."""

    seconds: float
    increment: float
    moves_to_go: int
    """Until the next period's time is added. 0 if the time must last the game."""


@dataclass(frozen=True, slots=True)
class Limits:
    """An agent's allowance in one match. `inf` and None mean no limit."""

    move_seconds: float = inf
    game_seconds: float = inf
    increment_seconds: float = 0.0
    startup_seconds: float = 60.0
    memory_mb: int | None = None
    threads: int | None = None
    margin_seconds: float = 0.0
    """How far a move may overrun either clock without forfeiting."""
    period_moves: int = 0
    """If set, `game_seconds` are added again after every so many moves."""
    increment_first: bool = False
    """Whether the game clock starts with one increment on it, as in fastchess."""

    @property
    def clock(self) -> str:
        """The time limits, in the words that tell one pool from another."""
        parts = []
        if self.move_seconds < inf:
            parts.append(f"{self.move_seconds:.12g}s/move")
        if self.period_moves or self.increment_first:
            parts.append(self.time_control)
        elif self.game_seconds < inf:
            increment = f"+{self.increment_seconds:.12g}s" if self.increment_seconds else ""
            parts.append(f"{self.game_seconds:.12g}s{increment}/game")
        if parts and self.margin_seconds:
            parts.append(f"{self.margin_seconds:.12g}s margin")
        return ", ".join(parts)

    @property
    def time_control(self) -> str:
        """The game clock as PGN writes it, such as "40/60+0.5". Empty if there is none."""
        if self.game_seconds == inf:
            return ""
        period = f"{self.period_moves}/" if self.period_moves else ""
        increment = f"+{self.increment_seconds:.12g}" if self.increment_seconds else ""
        return f"{period}{self.game_seconds:.12g}{increment}"


def start_clock(limits: Limits) -> Clock:
    seconds = limits.game_seconds + limits.increment_first * limits.increment_seconds
    return Clock(seconds, limits.increment_seconds, limits.period_moves)


def press_clock(limits: Limits, clock: Clock, spent: float) -> Clock:
    """The clock after a move. One that overran within the margin goes on from zero."""
    left = max(0.0, clock.seconds - spent) + clock.increment
    if clock.moves_to_go == 1:
        return Clock(left + limits.game_seconds, clock.increment, limits.period_moves)
    return Clock(left, clock.increment, max(0, clock.moves_to_go - 1))
