"""Noticing that this whole process did not run for a while: stopped, frozen or on a paused VM."""

import os
import sys
import threading
from collections import deque
from functools import cache
from time import perf_counter, process_time, sleep

from arena.hosting.process.resource_monitor import read_schedstat

BEAT_SECONDS = 0.025
MIN_STALL_SECONDS = 0.05

_REMEMBERED = 64


class StallDetector:
    """A thread that wakes often. A stall is a gap that is neither work nor a wait for a core."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stalls: deque[tuple[float, float]] = deque(maxlen=_REMEMBERED)
        """(start, end) of each stall: the heartbeats before and after it."""
        self._threads = [threading.get_native_id()]
        with self._lock:
            thread = threading.Thread(target=self._run, daemon=True, name="arena-stalls")
            thread.start()
            self._threads.append(thread.native_id or 0)
            self._last = perf_counter(), self._explained_seconds()

    def seconds_since(self, moment: float) -> float:
        """The most that stalls can have taken since a moment on `perf_counter`."""
        self._beat()  # After a stall, the caller may well run before the thread does.
        return sum(max(0.0, end - max(start, moment)) for start, end in tuple(self._stalls))

    def _run(self) -> None:
        while True:
            sleep(BEAT_SECONDS)
            self._beat()

    def _beat(self) -> None:
        with self._lock:
            # The counters come second, so that a wait for a core between the two is explained.
            (then, before), now = self._last, perf_counter()
            self._last = now, (explained := self._explained_seconds())
            if now - then - (explained - before) > BEAT_SECONDS + MIN_STALL_SECONDS:
                self._stalls.append((then, now))

    def _explained_seconds(self) -> float:
        # While the referee's thread runs or waits for a core, it may hold the interpreter's lock.
        referee, own = (read_schedstat(os.getpid(), thread) for thread in self._threads)
        # If it holds the lock while it sleeps, this thread keeps waking to ask for it.
        return process_time() + referee[1] + own[1] + own[2] * sys.getswitchinterval()


@cache
def stall_detector(pid: int) -> StallDetector:
    """The one detector of the process with this id. A fork does not inherit the thread."""
    return StallDetector()
