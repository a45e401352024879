"""A bounded pool of warm agent processes."""

import sys
from collections.abc import Collection, Hashable
from contextlib import ExitStack
from math import inf

import psutil

from arena.core.errors import MachineError
from arena.core.game import Game
from arena.core.limits import Limits
from arena.core.seat import Fault, Refusal
from arena.hosting.packaging.program import Program
from arena.hosting.process.agent_process import AgentProcess, HostResources, Overdue
from arena.hosting.process.fork_server import ForkServer, Launch
from arena.hosting.process.launch import Launcher
from arena.hosting.process.resource_monitor import MEGABYTE, claim_cores
from arena.hosting.working_copy import WorkingCopy

LAUNCH_SECONDS = 120.0
"""For Python itself to start, which is on nobody's clock."""
MAX_LIBRARY_SERVERS = 4
"""Each holds a set of libraries for the whole run. Further sets are imported by each process."""
SPARE_MEMORY = 0.2
"""The share of the machine's memory that idle processes must leave free."""


class ProcessPool:
    """Lends processes to seats. When it is full, the one that has been idle longest is ended."""

    def __init__(
        self, game: Game, limits: Limits, sandboxed: bool, capacity: int, running: set[AgentProcess]
    ) -> None:
        """A host's pools share `running`, so that each can pause the others' agents."""
        self._running = running
        self.limits = limits
        self.sandboxed = sandboxed
        self._capacity = capacity
        self._launcher = Launcher(game, limits, sandboxed)
        self._cleanup = ExitStack()
        self._resources: HostResources | None = None
        self._general: ForkServer | None = None
        self._by_libraries: dict[Hashable, ForkServer | None] = {}
        """None for libraries that cannot be forked."""
        self._lent: set[AgentProcess] = set()
        self.copies: dict[AgentProcess, WorkingCopy] = {}
        self._idle: dict[AgentProcess, Program] = {}  # In the order that they became idle.

    @property
    def peak_memory_mb(self) -> float:
        return self._resources.peak_bytes / MEGABYTE if self._resources else 0.0

    def borrow(self, program: Program, deal: int | None) -> AgentProcess:
        process = self._find_idle(program, deal) or self._launch(program)
        self._lent.add(process)
        if copy := self.copies.get(process):
            copy.restore()
        if self.sandboxed and deal is not None:
            # It could remember the cards, and play the same deal again from the other side.
            process.deals.add(deal)
        return process

    def give_back(self, program: Program, process: AgentProcess, reusable: bool) -> None:
        self._lent.discard(process)
        if reusable and not process.has_leaked():
            self._idle[process] = program
        else:
            self._end(process)

    def keep_only(self, programs: Collection[Program]) -> None:
        for process in [one for one, owner in self._idle.items() if owner not in programs]:
            del self._idle[process]
            self._end(process)

    def close(self) -> None:
        self._cleanup.close()
        for process in (*self._lent, *self._idle):
            self._running.discard(process)
            process.close_pipes()
        for copy in self.copies.values():
            copy.remove()
        self._resources, self._lent, self._idle, self.copies = None, set(), {}, {}
        self._general, self._by_libraries = None, {}

    def _end(self, process: AgentProcess) -> None:
        process.end()
        if copy := self.copies.pop(process, None):
            copy.remove()

    def _find_idle(self, program: Program, deal: int | None) -> AgentProcess | None:
        for process, owner in reversed(self._idle.items()):
            if owner.version == program.version and owner == program and deal not in process.deals:
                del self._idle[process]
                if process.is_idle():
                    return process
                self._end(process)  # It died between matches, which costs it nothing.
                break
        return None

    def _launch(self, program: Program) -> AgentProcess:
        while self._idle and (
            len(self._idle) + len(self._lent) >= self._capacity or _memory_is_low()
        ):
            oldest = next(iter(self._idle))
            del self._idle[oldest]
            self._end(oldest)
        self._resources = self._resources or self._acquire_resources()
        # In a sandbox the files are read-only.
        copy = WorkingCopy(program) if program.may_write and not self.sandboxed else None
        process = AgentProcess(self._resources, *self._how_to_start(program), self.sandboxed)
        if copy:
            self.copies[process] = copy
        try:
            process.ask(
                (copy.program if copy else program, self.limits, self._launcher.game),
                LAUNCH_SECONDS,
            )
        except (Fault, Overdue) as error:
            self._end(process)
            if isinstance(error, Fault) and error.termination == "memory":
                raise
            # None of the agent's code has run yet.
            printed = process.output.text().strip()
            problem = printed.rpartition("\n")[2] or str(error) or "it did not start in time"
            if program.python:
                raise Refusal("crash", f"{program.python} failed: {problem}", printed) from error
            raise MachineError(f"cannot start a process for {program.name}: {problem}") from error
        if self.sandboxed or self._resources.cores:
            process.refresh_and_pin()
        return process

    def _how_to_start(self, program: Program) -> tuple[ForkServer, Launch]:
        if program.libraries and not self.sandboxed and sys.platform == "linux":
            # A plugin's module is its own code, so it is never shared with another's.
            tops = (name.partition(".")[0] if program.entry else name for name in program.libraries)
            key = program.python, frozenset(tops)
            has_room = sum(map(bool, self._by_libraries.values())) < MAX_LIBRARY_SERVERS
            if key not in self._by_libraries and has_room:
                server = self._start_server(program)
                forks = server.preload(program.libraries, LAUNCH_SECONDS)
                self._by_libraries[key] = server if forks else None
            if preloaded := self._by_libraries.get(key):
                return preloaded, self._launcher.fork
        self._general = self._general or self._start_server()
        return self._general, self._launcher.launch(program)

    def _start_server(self, program: Program | None = None) -> ForkServer:
        try:
            server = self._launcher.fork_server(program)
        except OSError as error:
            raise MachineError(f"cannot start a process: {error.strerror}") from error
        self._cleanup.callback(server.close)
        return server

    def _acquire_resources(self) -> HostResources:
        memory_mb, threads = self.limits.memory_mb, self.limits.threads
        cores = claim_cores(threads, self._cleanup) if threads else frozenset()
        memory = memory_mb * MEGABYTE if memory_mb else inf
        return HostResources(memory, cores, threads or 1, running=self._running)


def _memory_is_low() -> bool:
    memory = psutil.virtual_memory()
    return memory.available < SPARE_MEMORY * memory.total
