"""Waiting for a model server, whose slowness is no agent's loss.

The clock cannot simply stop, since a search that is held up has lost its time all the same. So a
move that a server has spoilt voids its match, which is played again.
"""

import os
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from math import inf, nan
from time import perf_counter, sleep
from typing import Any, TypeVar

from arena.core.errors import InputError, MachineError
from arena.core.game import State, Step
from arena.core.seat import Fault, Info, InlineSeat

PATIENCE_VARIABLE = "ARENA_SERVER_SECONDS"
DEFAULT_PATIENCE = 30.0
MAX_PATIENCE = 86_400.0
PAUSE_SECONDS = 0.1

SLOW_SHARE = 0.1
"""One answer that takes this share of a move's time spoils the move..."""
SLOW_SECONDS = 0.1
"""...unless it takes less than this, as any answer may on a busy machine."""

T = TypeVar("T")


class Delay(MachineError):
    """A model server's slowness has spoilt a match, which may be played again."""


def patience() -> float:
    """The seconds for which a server is tried again before the run stops."""
    text = os.environ.get(PATIENCE_VARIABLE) or DEFAULT_PATIENCE
    try:
        seconds = float(text)
    except ValueError:
        seconds = nan
    if not 0 < seconds <= MAX_PATIENCE:
        raise InputError(
            f"{PATIENCE_VARIABLE} should be a number of seconds above 0 and up to "
            f'{MAX_PATIENCE:.0f}, not "{text}"'
        )
    return seconds


def despite_delays(play: Callable[..., T], *arguments: Any) -> T:
    """Call `play` until no server spoils it, or until patience runs out."""
    deadline = inf
    while True:
        try:
            return play(*arguments)
        except Delay as delay:
            if perf_counter() > deadline:
                raise MachineError(
                    f"{delay}. It was tried again for {patience():g} s. Give the server more of "
                    "the machine, or the agents more time."
                ) from delay
            deadline = min(deadline, perf_counter() + patience())
        sleep(PAUSE_SECONDS)


class ServedSeat(InlineSeat):
    """Seats an agent whose model is on a server, and tells the server's delays from its own."""

    _waited = 0.0
    """In the whole match, since a game clock carries one move's delay into the next."""
    _server = ""

    def act(
        self,
        state: State | None,
        observation: Any,
        legal_actions: Sequence[int],
        history: Sequence[Step],
        seconds: float,
    ) -> tuple[int, Info | None]:
        self._seconds, self._deadline = seconds, perf_counter() + seconds
        outer = _moving.set(self)
        try:
            return super().act(state, observation, legal_actions, history, seconds)
        except Fault as fault:
            if fault.termination == "timeout":
                self._excuse_overrun()
            raise
        finally:
            _moving.reset(outer)

    def waited(self, server: str, seconds: float) -> None:
        self._server = server
        self._waited += seconds
        if seconds > max(SLOW_SECONDS, SLOW_SHARE * self._seconds):
            raise self._delay(f"one answer took {seconds:.2g} s")
        self._excuse_overrun()

    def _excuse_overrun(self) -> None:
        if 0 < perf_counter() - self._deadline <= self._waited:
            raise self._delay("waiting for it ran the clock out")

    def _delay(self, how: str) -> Delay:
        return Delay(
            f"the model server at {self._server} is too slow for a move of "
            f"{self._seconds:.3g} s: {how}"
        )


_moving: ContextVar[ServedSeat | None] = ContextVar("moving", default=None)


def note_wait(server: str, seconds: float) -> None:
    """Count the time that one answer took. Raises `Delay` if that has spoilt the present move."""
    if seat := _moving.get():
        seat.waited(server, seconds)
