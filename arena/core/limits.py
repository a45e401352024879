"""What an agent may spend."""

from dataclasses import dataclass
from math import inf


@dataclass(frozen=True, slots=True)
class Limits:
    """An agent's allowance in one match. `inf` and None mean no limit."""

    move_seconds: float = inf
    game_seconds: float = inf
    increment_seconds: float = 0.0
    startup_seconds: float = 60.0
    memory_mb: int | None = None
    threads: int | None = None

    @property
    def clock(self) -> str:
        """The time limits, in the words that tell one pool from another."""
        parts = []
        if self.move_seconds < inf:
            parts.append(f"{self.move_seconds:.12g}s/move")
        if self.game_seconds < inf:
            increment = f"+{self.increment_seconds:.12g}s" if self.increment_seconds else ""
            parts.append(f"{self.game_seconds:.12g}s{increment}/game")
        return ", ".join(parts)
