"""Ending a call to a game's code that never returns."""

import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from arena.core.errors import GameError
from arena.core.game import Game
from arena.core.seat import game_frame
from arena.core.settings import seconds_from_environment

LIMIT_VARIABLE = "ARENA_RULES_SECONDS"
DEFAULT_LIMIT = 30.0
SAMPLE_SECONDS = 0.25

_INTERRUPT = signal.SIGUSR2


@contextmanager
def watching_rules(game: Game) -> Iterator[None]:
    """Raise `GameError` inside any one call to the game that outlasts the limit.

    A thread samples the stack, so the calls themselves cost nothing more. Only the main thread
    can be interrupted, and only when it comes back to Python or waits for the system.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    limit, done = seconds_from_environment(LIMIT_VARIABLE, DEFAULT_LIMIT), threading.Event()

    def interrupt(number: int, frame: FrameType | None) -> None:
        if call := _call_in_progress(frame):
            code = call.f_code
            raise GameError(
                f"the game {game} hangs: `{code.co_name}` has not returned after {limit:g} s "
                f"({code.co_filename}, line {call.f_lineno}). If it needs longer, set "
                f"{LIMIT_VARIABLE}."
            )

    before = signal.signal(_INTERRUPT, interrupt)
    watched = (threading.get_ident(), limit, done)
    watcher = threading.Thread(target=_watch, args=watched, daemon=True, name="arena-watchdog")
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        signal.signal(_INTERRUPT, before)


def _watch(thread: int, limit: float, done: threading.Event) -> None:
    # Samples are counted, and not seconds, so that time for which the run was stopped is not.
    call, samples = None, 0
    while not done.wait(SAMPLE_SECONDS):
        before, call = call, _call_in_progress(sys._current_frames()[thread])
        samples = samples + 1 if call and call is before else 0
        if samples * SAMPLE_SECONDS >= limit:
            signal.pthread_kill(thread, _INTERRUPT)


def _call_in_progress(innermost: FrameType | None) -> FrameType | None:
    return game_frame(reversed([frame for frame, _ in traceback.walk_stack(innermost)]))
