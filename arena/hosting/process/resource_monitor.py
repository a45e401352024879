"""Watching an agent's whole tree of processes from outside: its groups, memory and cores."""

import fcntl
import os
import re
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from time import monotonic

import psutil

_PEAK = re.compile(rb"VmHWM:\s*(\d+) kB")
_STALE_SECONDS = 1.0


class Census:
    """Who descends from whom. It reads each process once, so a count costs one folder listing."""

    def __init__(self) -> None:
        self._parents: dict[int, int] = {}
        self._expires = 0.0

    def count(self) -> None:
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


class Tree:
    """An agent's process and its descendants, as they stood at the last `refresh`."""

    def __init__(self, root: int, census: Census) -> None:
        self._root = psutil.Process(root)
        self._census = census
        self._members = [self._root]
        self._groups = {root}

    def refresh(self) -> None:
        known = {member.pid: member for member in self._members}
        self._members, self._groups = [self._root], {self._root.pid}
        for pid in self._census.descendants(self._root.pid):
            with suppress(psutil.Error, OSError):
                member = known.get(pid) or psutil.Process(pid)
                # Checked afresh before it is trusted with a signal: the census can be stale.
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
