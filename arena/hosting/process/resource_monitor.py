"""Watching an agent's whole tree of processes from outside: its memory, time and cores."""

import fcntl
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from time import clock_gettime, monotonic

import psutil

MEGABYTE = 2**20

ThreadTimes = dict[int, tuple[float, float]]
"""By thread id, the seconds that it has run and that it has waited for a core."""

_PEAK = re.compile(rb"VmHWM:\s*(\d+) kB")
_STALE_SECONDS = 1.0
_SCHEDSTAT_BYTES = 128
_CPUCLOCK_SCHED = 2


class ProcessTable:
    """Each process's parent. It reads a process once, so a count costs one folder listing."""

    def __init__(self) -> None:
        self._parents: dict[int, int] = {}
        self._expires = 0.0
        self._newest = 0

    def count(self) -> None:
        before, self._newest = self._newest, _newest_pid()
        if before == self._newest > 0 and monotonic() <= self._expires:
            return  # No process has started since the last count.
        if monotonic() > self._expires:  # An id may have passed to another process by now.
            self._parents, self._expires = {}, monotonic() + _STALE_SECONDS
        alive = set(psutil.pids())
        known = self._parents
        self._parents = {
            pid: known[pid] if pid in known and known[pid] in alive else _parent(pid)
            for pid in alive
        }

    def descendants(self, root: int) -> list[int]:
        """As of the last count, parents before their children."""
        found: list[int] = []
        generation = {root}
        while generation := {p for p, parent in self._parents.items() if parent in generation}:
            if root in generation:  # Ids were reused in the middle of the count.
                break
            found += generation
        return found


class ProcessTree:
    """An agent's process and its descendants, as they stood at the last `refresh`."""

    def __init__(self, root: int, table: ProcessTable) -> None:
        self._root = psutil.Process(root)
        self._table = table
        self._members = [self._root]
        self._groups = {root}

    def refresh(self, recount: bool = False) -> None:
        if recount:
            self._table.count()
        known = {member.pid: member for member in self._members}
        self._members, self._groups = [self._root], {self._root.pid}
        for pid in self._table.descendants(self._root.pid):
            with suppress(psutil.Error, OSError):
                member = known.get(pid) or psutil.Process(pid)
                # Checked afresh before it is trusted with a signal: the table can be stale.
                if any(member.ppid() == parent.pid for parent in self._members):
                    self._members.append(member)
                    self._groups.add(os.getpgid(pid))
        self._groups.discard(os.getpgrp())

    def send(self, number: signal.Signals) -> None:
        for group in self._groups:
            with suppress(OSError):
                os.killpg(group, number)

    def has_died(self) -> bool:
        try:
            return self._root.status() == psutil.STATUS_ZOMBIE
        except psutil.Error:
            return True

    def cpu_seconds(self) -> float:
        """The processor time of its processes, and of the children that they have waited for."""
        total = 0.0
        for member in self._members:
            with suppress(psutil.Error, OSError):
                user, system, *children = member.cpu_times()[:4]
                total += sum(children) + (_exact_cpu(member.pid) or user + system)
        return total

    def thread_times(self) -> ThreadTimes:
        return {thread: read_schedstat(pid, thread)[:2] for pid, thread in self._threads()}

    def is_runnable(self) -> bool:
        """Whether another thread than the caller's is running, or waiting for a core."""
        for pid, thread in self._threads():
            with suppress(OSError):
                state = Path(f"/proc/{pid}/task/{thread}/stat").read_bytes().rpartition(b") ")[2]
                if state.startswith(b"R") and thread != threading.get_native_id():
                    return True
        return False

    def _threads(self) -> Iterator[tuple[int, int]]:
        """(process, thread) ids, on Linux, but for the host's own helpers.

        A thread that has lowered its priority is left out too, since it chose to wait.
        """
        helpers = {one.native_id for one in threading.enumerate() if one.name.startswith("arena-")}
        for member in self._members:
            with suppress(OSError):
                for thread in map(int, os.listdir(f"/proc/{member.pid}/task")):  # noqa: PTH208
                    with suppress(OSError):
                        if thread not in helpers and _priority(thread) == _priority(0):
                            yield member.pid, thread

    def resident_bytes(self) -> int:
        """The sum over its processes, which counts twice the pages that they share."""
        total = 0
        for member in self._members:
            with suppress(psutil.Error):
                total += member.memory_info().rss
        return total

    def peak_bytes(self, limit: float) -> int:
        """The most memory that the tree is known to have held. It is exact only above `limit`."""
        peak = max(_high_water_mark(member.pid) for member in self._members)
        if peak > limit or (peak and len(self._members) == 1):
            return peak
        if (resident := self.resident_bytes()) <= limit:
            return max(peak, resident)
        return max(peak, sum(map(_proportional_bytes, self._members)))

    def confine(self, cores: frozenset[int]) -> None:
        """Hold every thread to these cores, whatever it has asked for."""
        if sys.platform == "linux":
            for member in self._members:
                with suppress(psutil.Error, OSError):
                    for thread in member.threads():
                        os.sched_setaffinity(thread.id, cores)


def claim_cores(count: int, claims: ExitStack) -> frozenset[int]:
    """Cores for one host's agents, where possible ones that no other host holds. Linux only."""
    if sys.platform != "linux" or count >= len(allowed := sorted(os.sched_getaffinity(0))):
        return frozenset()
    cores: list[int] = []
    for core in allowed:
        if len(cores) < count:
            with suppress(OSError):
                # A lock on a core's folder is seen by every run, and goes when its holder does.
                folder = os.open(f"/sys/devices/system/cpu/cpu{core}", os.O_RDONLY)
                claims.callback(os.close, folder)
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                cores.append(core)
    turn = os.getpid() % len(allowed)
    shared = [core for core in allowed[turn:] + allowed[:turn] if core not in cores]
    return frozenset((cores + shared)[:count])


def read_schedstat(pid: int, thread: int) -> tuple[float, float, int]:
    """A thread's seconds on a core and waiting for one, and its turns on one. Zeros if unknown."""
    try:
        with open(f"/proc/{pid}/task/{thread}/schedstat", "rb", buffering=0) as file:  # noqa: PTH123
            run, wait, turns = file.read(_SCHEDSTAT_BYTES).split()
    except (OSError, ValueError):
        return 0.0, 0.0, 0
    return int(run) / 1e9, int(wait) / 1e9, int(turns)


def rivals_per_core() -> float:
    """How many other threads want each of this process's cores now, or 0 if one is free."""
    try:
        others = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[0]) - 1
    except OSError:
        return 0.0
    crowding = others / len(os.sched_getaffinity(0))
    return crowding if crowding >= 1 else 0.0


def _exact_cpu(pid: int) -> float:
    """On Linux, a process's CPU-time clock, which is finer than the ticks that psutil reads."""
    return clock_gettime(~pid << 3 | _CPUCLOCK_SCHED) if sys.platform == "linux" else 0.0


def _priority(thread: int) -> tuple[int, int]:
    policy = os.sched_getscheduler(thread) if sys.platform == "linux" else 0
    return policy, os.getpriority(os.PRIO_PROCESS, thread)


def _newest_pid() -> int:
    """The id that Linux last gave to a process or a thread, or 0 if unknown."""
    try:
        return int(Path("/proc/loadavg").read_bytes().split()[4])
    except OSError:
        return 0


def _parent(pid: int) -> int:
    try:
        return psutil.Process(pid).ppid() if pid else -1
    except psutil.Error:
        return -1


def _high_water_mark(pid: int) -> int:
    """The most that one process has ever held, which catches a spike between two looks."""
    try:
        found = _PEAK.search(Path(f"/proc/{pid}/status").read_bytes())
    except OSError:
        return 0
    return int(found[1]) * 1024 if found else 0


def _proportional_bytes(process: psutil.Process) -> int:
    """A process's share of the pages that it holds. It is slow to work out."""
    with suppress(psutil.Error):
        with suppress(psutil.AccessDenied, AttributeError):
            return int(process.memory_full_info().pss)
        return int(process.memory_info().rss)
    return 0
