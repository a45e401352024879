"""A bounded pool of warm agent processes."""

import errno
import os
import shutil
from contextlib import ExitStack
from math import inf
from pathlib import Path
from tempfile import gettempdir

import psutil

from arena.core.errors import MachineError
from arena.core.game import Game
from arena.core.limits import Limits
from arena.core.seat import Fault, Refusal
from arena.hosting.packaging.program import Program
from arena.hosting.process.agent_process import MEGABYTE, AgentProcess, Overdue, Watch
from arena.hosting.process.fork_server import Keeper
from arena.hosting.process.launch import Launcher
from arena.hosting.process.resource_monitor import claim_cores

LAUNCH_SECONDS = 120.0
"""For Python itself to start, which is on nobody's clock."""
SPARE_MEMORY = 0.2
"""The share of the machine's memory that idle processes must leave free."""


class ProcessPool:
    """Lends processes to seats. When it is full, the one that has been idle longest is ended."""

    def __init__(self, game: Game, limits: Limits, sandboxed: bool, capacity: int) -> None:
        self.limits = limits
        self.sandboxed = sandboxed
        self._capacity = capacity
        self._launcher = Launcher(game, limits, sandboxed)
        self._cleanup = ExitStack()
        self._watch: Watch | None = None
        self._lent: set[AgentProcess] = set()
        self._idle: dict[AgentProcess, Program] = {}  # In the order that they became idle.

    @property
    def peak_memory_mb(self) -> float:
        return self._watch.peak_bytes / MEGABYTE if self._watch else 0.0

    def borrow(self, program: Program, deal: int | None) -> AgentProcess:
        process = self._find_idle(program, deal) or self._launch(program)
        self._lent.add(process)
        if self.sandboxed and deal is not None:
            # It could remember the cards, and play the same deal again from the other side.
            process.deals.add(deal)
        return process

    def give_back(self, program: Program, process: AgentProcess, reusable: bool) -> None:
        self._lent.discard(process)
        if reusable and not process.is_bloated():
            self._idle[process] = program
        else:
            process.end()

    def check_machine(self, program: Program, fault: Fault) -> None:
        """Raise `MachineError` if a full disk, as seen from here, explains the fault."""
        if not self.sandboxed and os.strerror(errno.ENOSPC) in fault.reason + fault.detail:
            for folder in (Path(gettempdir()), *program.snapshots):
                if shutil.disk_usage(folder).free < MEGABYTE:
                    raise MachineError(f"the disk that holds {folder} is full") from fault

    def close(self) -> None:
        self._cleanup.close()
        for process in (*self._lent, *self._idle):
            process.close_pipes()
        self._watch, self._lent, self._idle = None, set(), {}

    def _find_idle(self, program: Program, deal: int | None) -> AgentProcess | None:
        for process, owner in reversed(self._idle.items()):
            if owner.version == program.version and owner == program and deal not in process.deals:
                del self._idle[process]
                if process.is_idle():
                    return process
                process.end()  # It died between matches, which costs it nothing.
                break
        return None

    def _launch(self, program: Program) -> AgentProcess:
        while self._idle and (len(self._idle) + len(self._lent) >= self._capacity or _is_tight()):
            oldest = next(iter(self._idle))
            del self._idle[oldest]
            oldest.end()
        self._watch = self._watch or self._start_watch()
        process = AgentProcess(self._watch, self._launcher.launch(program), self.sandboxed)
        try:
            process.ask((program, self.limits, self._launcher.game), LAUNCH_SECONDS)
        except (Fault, Overdue) as error:
            process.end()
            if isinstance(error, Fault) and error.termination == "memory":
                raise
            # None of the agent's code has run yet.
            printed = process.output.text().strip()
            problem = printed.rpartition("\n")[2] or str(error) or "it did not start in time"
            if program.python:
                raise Refusal("crash", f"{program.python} failed: {problem}", printed) from error
            raise MachineError(f"cannot start a process for {program.name}: {problem}") from error
        if self.sandboxed or self._watch.cores:
            process.locate()
        return process

    def _start_watch(self) -> Watch:
        try:
            keeper = Keeper(self._launcher.boot(), self._launcher.environment)
        except OSError as error:
            raise MachineError(f"cannot start a process: {error.strerror}") from error
        self._cleanup.callback(keeper.close)
        memory_mb, threads = self.limits.memory_mb, self.limits.threads
        cores = claim_cores(threads, self._cleanup) if threads else frozenset()
        return Watch(keeper, memory_mb * MEGABYTE if memory_mb else inf, cores)


def _is_tight() -> bool:
    memory = psutil.virtual_memory()
    return memory.available < SPARE_MEMORY * memory.total
