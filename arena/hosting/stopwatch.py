"""An agent's own time: the wall time of a move, less what the machine took from it.

Time spent waiting for a core is not charged, on Linux. So that no agent can gain by causing such
waits, it is always charged the processor time of all of its processes, and its waits count for
less the more threads it runs at once than it has cores.
"""

import os
from math import inf
from time import perf_counter, thread_time

from arena.core.errors import Unavailable
from arena.hosting.process.resource_monitor import ProcessTree, ThreadTimes, rivals_per_core
from arena.hosting.stalls import stall_detector

STALE_SECONDS = 0.01
"""Quick moves share one reading of the counters, which would otherwise cost more than they do."""
QUICK_SECONDS = 0.002
"""A move this quick is charged in full, with no reading."""

_TICKS_SECONDS = 0.02
"""How far a difference of two readings in clock ticks can be out."""
_ESTIMATE_MARGIN = 2
_READING_SHARE = 0.01
"""The most of a host's time that readings may take, however many threads there are."""


class Stopwatch:
    """Times one process tree that is entitled to `cores`, a move at a time."""

    def __init__(self, tree: ProcessTree, cores: int) -> None:
        self._tree, self._cores = tree, cores
        self._stalls = stall_detector(os.getpid())
        self._began, self._seconds, self._stale_at = 0.0, inf, 0.0
        self._first: ThreadTimes = {}
        self._latest: ThreadTimes = {}
        self._first_cpu = self._crowding = 0.0

    def start(self, now: float, seconds: float) -> None:
        self._began, self._seconds, self._crowding = now, seconds, 0.0
        if now > self._stale_at:
            before = thread_time()
            self._first, self._latest = self._tree.thread_times(), {}
            self._first_cpu = self._tree.cpu_seconds()
            self._stale_at = now + max(STALE_SECONDS, (thread_time() - before) / _READING_SHARE)

    def recount(self) -> None:
        """Find the processes that the agent has started, so that its next move is timed in all."""
        self._tree.refresh(recount=True)
        self._stale_at = 0.0

    def sample(self) -> None:
        """Note the counters now, since those of a thread that ends are lost."""
        self._crowding = max(self._crowding, rivals_per_core())
        for thread, times in self._tree.thread_times().items():
            self._latest[thread] = max(times, self._latest.get(thread, times))

    def own_seconds(self, elapsed: float) -> float:
        """The agent's share of `elapsed`. Raises `Unavailable` if a stall made it overrun."""
        wall = perf_counter() - self._began
        if wall < QUICK_SECONDS:
            return elapsed
        if elapsed > self._seconds:
            self._tree.refresh(recount=True)
        working, waiting = self._usage(wall)
        stalled = self._stalls.seconds_since(self._began)
        own = min(wall, max(working, elapsed - waiting - stalled))
        if own <= self._seconds < elapsed - waiting:
            raise Unavailable(f"the whole run was stopped for {stalled:.2g} s in mid-move")
        return own

    def seconds_left(self, grace: float = 0.0) -> float:
        """How much longer to wait for a reply before asking again. Negative once it is overdue."""
        wall = perf_counter() - self._began
        left = self._seconds + grace - self.own_seconds(wall)
        # A wait is added to a thread's counter only when it ends, so one may be under way.
        if left < 0 and self._usage(wall)[0] <= self._seconds and self._tree.is_runnable():
            return STALE_SECONDS
        return left

    def _usage(self, wall: float) -> tuple[float, float]:
        """Since the start: processor time for each of its cores, and the wait that is excused."""
        self.sample()
        runs, waits = [], []
        for thread, (run, wait) in self._latest.items():
            run_before, wait_before = self._first.get(thread, (0.0, 0.0))
            runs.append(run - run_before)
            waits.append(max(0.0, wait - wait_before))
        # Threads and children that ended unseen are in the total, and their waits are estimated.
        unseen = max(0.0, self._tree.cpu_seconds() - self._first_cpu - sum(runs))
        cpu = sum(runs) + max(0.0, unseen - _TICKS_SECONDS)
        waited = sum(waits) + unseen * self._crowding * _ESTIMATE_MARGIN
        # One thread is allowed on top, for whatever relays or polls beside the search.
        overload = max(1.0, (cpu + sum(waits)) / (wall * (self._cores + 1)))
        return cpu / self._cores, min(waited, wall) / overload
