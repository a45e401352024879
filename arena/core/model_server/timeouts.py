"""Telling a model server's slowness from its agent's.

The clock cannot simply stop, since a search that is held up has lost its time all the same. So a
move that a server has spoilt voids its match, which is played again.
"""

from contextvars import ContextVar
from time import perf_counter

from arena.core.episode import Request
from arena.core.errors import Unavailable
from arena.core.seat import InlineSeat, Reply

PAUSE_SECONDS = 0.1
"""Between two attempts to reach a server."""
SLOW_SHARE = 0.1
"""One answer that takes this share of a move's time spoils the move..."""
SLOW_SECONDS = 0.1
"""...unless it takes less than this, as any answer may on a busy machine."""


class ServedSeat(InlineSeat):
    """Seats an agent whose model is on a server, and counts the time spent waiting for it."""

    _waited = 0.0
    """In the whole match, since a game clock carries one move's delay into the next."""
    _server = ""

    def act(self, request: Request) -> Reply:
        self._seconds, self._deadline = request.seconds, perf_counter() + request.seconds
        outer = _moving.set(self)
        try:
            reply = super().act(request)
        finally:
            _moving.reset(outer)
        self._excuse_overrun()
        return reply

    def waited(self, server: str, seconds: float) -> None:
        self._server = server
        self._waited += seconds
        if seconds > max(SLOW_SECONDS, SLOW_SHARE * self._seconds):
            raise self._too_slow(f"one answer took {seconds:.2g} s")
        self._excuse_overrun()

    def _excuse_overrun(self) -> None:
        if 0 < perf_counter() - self._deadline <= self._waited:
            raise self._too_slow("waiting for it ran the clock out")

    def _too_slow(self, how: str) -> Unavailable:
        return Unavailable(
            f"the model server at {self._server} is too slow for a move of {self._seconds:.3g} s: "
            f"{how}. Give the server more of the machine, or the agents more time"
        )


_moving: ContextVar[ServedSeat | None] = ContextVar("moving", default=None)


def note_wait(server: str, seconds: float) -> None:
    """Count the time that one answer took. Raises `Unavailable` if that spoils the present move."""
    if seat := _moving.get():
        seat.waited(server, seconds)
