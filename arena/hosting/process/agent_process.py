"""The host's side of an agent's process: requests out, replies in, and the limits enforced."""

import os
import pickle
import select
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from math import inf
from time import perf_counter, sleep

import psutil

from arena.core.errors import MachineError
from arena.core.seat import Fault
from arena.hosting.process.exits import describe_exit
from arena.hosting.process.fork_server import ForkServer, Launch
from arena.hosting.process.output import Tail
from arena.hosting.process.resource_monitor import MEGABYTE, ProcessTable, ProcessTree
from arena.hosting.protocol import SHOW_STACK, SMALL_READ
from arena.hosting.stopwatch import Stopwatch

QUICK_MILLISECONDS = 1
"""A reply this quick costs no signals and no look at the process."""
INSPECTION_SECONDS = 0.025
MAX_REPLY = 2**21

_CHUNK = 2**16
_STACK_SECONDS = 0.2
_LAST_WORDS_SECONDS = 1.0
_SHELL_SIGNAL_BASE = 128


class Overdue(Exception):
    """No reply came in time."""


@dataclass
class HostResources:
    """The limits and the process table that one host's processes share."""

    memory_bytes: float = inf
    cores: frozenset[int] = frozenset()
    """Those that its agents are held to. Empty if they may use any."""
    threads: int = 1
    peak_bytes: int = 0
    table: ProcessTable = field(default_factory=ProcessTable)
    running: set["AgentProcess"] = field(default_factory=set)


class AgentProcess:
    """A process that plays one program's matches, one after another."""

    def __init__(
        self, resources: HostResources, fork_server: ForkServer, launch: Launch, sandboxed: bool
    ) -> None:
        self.output = Tail()
        self.deals: set[int] = set()
        self.usable = False
        """False once a request has gone unanswered, as after a fault or an interruption."""
        self._resources = resources
        self._fork_server = fork_server
        self._sandboxed = sandboxed
        self._is_limited = resources.memory_bytes < inf or bool(resources.cores)
        self._paused = False
        self._unwatched_seconds = 0.0
        self._settled_bytes = 0
        self._exit_code: int | None = None
        self._open(launch)
        self.stopwatch = Stopwatch(self._tree, resources.threads)
        self._poller = select.poll()
        self._poller.register(self._replies, select.POLLIN)
        self._poller.register(self._printed, select.POLLIN)
        resources.running.add(self)

    def ask(self, request: object, seconds: float, grace: Callable[[], float] = float) -> bytes:
        """Send a request, and return the line that answers it. Raises `Fault` or `Overdue`.

        It is overdue once the process has had `seconds` of its own time, and then what `grace`
        gives, which is called only if it comes to that.
        """
        self.usable = False
        if self._paused:
            self._paused = False
            self._resources.running.add(self)
            self._tree.send(signal.SIGCONT)
        began = perf_counter()
        if seconds < inf:
            self.stopwatch.start(began, seconds)
        unsent = self._write(pickle.dumps(request, 5))
        reply = b""
        if not unsent and self._poller.poll(QUICK_MILLISECONDS) == self._only_a_reply:
            reply = os.read(self._replies, SMALL_READ)
        if reply[-1:] == b"\n":
            self._unwatched_seconds += perf_counter() - began
            if self._unwatched_seconds > INSPECTION_SECONDS and self._is_limited:
                self._inspect()
        else:
            reply = self._wait(unsent, reply, began, began + seconds, cache(grace))
        self.usable = True
        return reply

    def refresh_and_pin(self) -> None:
        """Find all of its processes, and hold them to their cores."""
        self._tree.refresh(recount=True)
        if self._resources.cores:
            self._tree.confine(self._resources.cores)

    def is_idle(self) -> bool:
        """Whether it is alive and has been silent since its last reply."""
        return not self._poller.poll(0)

    def has_leaked(self) -> bool:
        """Whether what earlier matches left behind could count against a later one."""
        if self._resources.memory_bytes == inf:
            return False
        resident = self._tree.resident_bytes()
        self._settled_bytes = self._settled_bytes or resident
        return (
            resident - self._settled_bytes
            > (self._resources.memory_bytes - self._settled_bytes) / 8
        )

    def stack(self) -> str:
        """Where the agent's Python code is now, innermost call first."""
        self._drain(self.output)
        self._tree.send(SHOW_STACK)
        dump, deadline = Tail(), perf_counter() + _STACK_SECONDS
        while "runtime/main.py" not in dump.text() and perf_counter() < deadline:
            self._poller.poll(QUICK_MILLISECONDS)
            self._drain(dump)
        return dump.text().partition("Stack (most recent call first):\n")[2]

    def interrupt(self) -> bytes:
        """Tell an engine's process to stop waiting, and return its reply if one comes soon."""
        self._tree.send(SHOW_STACK)
        deadline = perf_counter() + _LAST_WORDS_SECONDS
        while perf_counter() < deadline:
            if self._replies in dict(self._poller.poll(QUICK_MILLISECONDS)):
                return os.read(self._replies, MAX_REPLY)
            self._drain(self.output)
        return b""

    def end(self) -> int:
        """End it and all that it started, keep its last words, and return its exit code."""
        if self._exit_code is None:
            self.usable, self._exit_code = False, 0
            self._resources.running.discard(self)
            try:
                self._exit_code = self._fork_server.end(self._pid)
                self._drain(self.output)
            finally:
                self.close_pipes()
        return self._exit_code

    def close_pipes(self) -> None:
        while self._pipes:
            os.close(self._pipes.pop())

    def _open(self, launch: Launch) -> None:
        self._pipes: list[int] = []
        theirs = []
        try:
            for we_read in (False, True, True):
                reading, writing = os.pipe()
                self._pipes.append(reading if we_read else writing)
                theirs.append(writing if we_read else reading)
                os.set_blocking(self._pipes[-1], False)
            self._pid = self._fork_server.spawn(launch, *theirs)
            self._tree = ProcessTree(self._pid, self._resources.table)
        except (OSError, psutil.Error, MachineError) as error:
            self.close_pipes()
            raise MachineError(f"cannot start a process for an agent: {error}") from error
        finally:
            for pipe in theirs:
                os.close(pipe)
        self._requests, self._replies, self._printed = self._pipes
        self._only_a_reply = [(self._replies, select.POLLIN)]

    def _wait(
        self, unsent: bytes, reply: bytes, began: float, deadline: float, grace: Callable[[], float]
    ) -> bytes:
        """The slow path: with its rivals paused, drain and watch the process until it replies."""
        rivals = self._resources.running - {self}
        for rival in rivals:
            rival._pause()
        inspection = began + INSPECTION_SECONDS - self._unwatched_seconds
        while not reply.endswith(b"\n"):
            now = perf_counter()
            milliseconds = 1000 * max(0.0, min(deadline, inspection) - now)
            ready = dict(self._poller.poll(QUICK_MILLISECONDS if unsent else milliseconds))
            if self._printed in ready:
                self._drain(self.output)
            if self._replies in ready:
                if not (received := os.read(self._replies, _CHUNK)):
                    raise self._death()
                if len(reply := reply + received) > MAX_REPLY:
                    raise Fault("protocol", "wrote without end to the pipe that Arena reads")
            if reply.endswith(b"\n"):
                break
            if now > deadline:
                if (left := self.stopwatch.seconds_left(grace())) < 0 and not self._has_replied():
                    raise Overdue
                deadline = now + left
            if now >= inspection:
                self._inspect()
                if deadline < inf:
                    self.stopwatch.sample()
                for rival in rivals:  # It may have started a group since it was last inspected.
                    rival._tree.refresh()
                    rival._tree.send(signal.SIGSTOP)
                inspection = perf_counter() + INSPECTION_SECONDS
            unsent = unsent and self._write(unsent)
        self._drain(self.output)
        self._unwatched_seconds = INSPECTION_SECONDS - (inspection - perf_counter())
        self._check_memory()
        return reply

    def _has_replied(self) -> bool:
        """A last look, so that the host's own delays are never charged."""
        return self._replies in dict(self._poller.poll(0))

    def _pause(self) -> None:
        self._paused = True
        self._resources.running.remove(self)
        self._tree.send(signal.SIGSTOP)

    def _inspect(self) -> None:
        self._unwatched_seconds = 0.0
        if self._tree.has_died():
            raise self._death()
        self.refresh_and_pin()
        self._check_memory()

    def _check_memory(self) -> None:
        if (limit := self._resources.memory_bytes) < inf:
            peak = self._tree.peak_bytes(limit)
            self._resources.peak_bytes = max(self._resources.peak_bytes, peak)
            if peak > limit:
                used, allowed = peak / MEGABYTE, limit / MEGABYTE
                raise Fault("memory", f"used {used:,.0f} MB, past its limit of {allowed:,.0f} MB")

    def _write(self, data: bytes) -> bytes:
        """Write what the pipe will take, and return the rest."""
        try:
            return data[os.write(self._requests, data) :]
        except BlockingIOError:
            return data
        except BrokenPipeError:
            raise self._death() from None

    def _drain(self, tail: Tail) -> None:
        with suppress(BlockingIOError):
            if printed := os.read(self._printed, _CHUNK):
                tail.write(printed)
            else:  # The agent has closed its output, which would otherwise be ever ready.
                with suppress(KeyError):
                    self._poller.unregister(self._printed)

    def _death(self) -> Fault:
        # Its pipes close just before it exits, and bubblewrap passes the status on later still.
        deadline = perf_counter() + _STACK_SECONDS
        while not (died := self._tree.has_died()) and perf_counter() < deadline:
            sleep(QUICK_MILLISECONDS / 1000)
        code = self.end()
        if self._sandboxed and _SHELL_SIGNAL_BASE < code < _SHELL_SIGNAL_BASE + signal.NSIG:
            code = _SHELL_SIGNAL_BASE - code
        reason = describe_exit(code) if died else "closed the pipe that Arena reads"
        return Fault("crash", reason, self.output.text())
