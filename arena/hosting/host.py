"""Seating programs for matches, at a chosen level of isolation."""

import errno
import os
import shutil
from collections.abc import Collection, Hashable
from contextlib import ExitStack
from pathlib import Path
from tempfile import gettempdir
from typing import Literal, Self

from arena.core.errors import MachineError
from arena.core.game import Game
from arena.core.limits import Limits
from arena.core.match import Forfeit
from arena.core.seat import Fault, Seat
from arena.hosting.packaging.program import Program
from arena.hosting.process.agent_process import AgentProcess
from arena.hosting.process.pool import ProcessPool
from arena.hosting.process.resource_monitor import MEGABYTE
from arena.hosting.process.sandbox import require_sandbox
from arena.hosting.remote import RemoteSeat
from arena.hosting.runtime.loader import Loader
from arena.hosting.seats.inline import InlinePool
from arena.hosting.seats.subprocess import SubprocessSeat
from arena.hosting.working_copy import is_intact, lost_files

Isolation = Literal["inline", "process", "sandbox"]


def require(isolation: Isolation) -> None:
    """Raise `InputError` if this machine cannot offer that level. Nothing ever falls back."""
    if isolation == "sandbox":
        require_sandbox()


class Host:
    """Hosts the agents of one game, for one thread. Leaving it ends every process that it made.

    `capacity` bounds the processes that are kept warm between matches.
    """

    def __init__(self, game: Game, limits: Limits, isolation: Isolation, capacity: int) -> None:
        self.limits = limits
        self._sandboxed = isolation == "sandbox"
        self._game, self._is_inline, self._capacity = game, isolation == "inline", capacity
        self._running: set[AgentProcess] = set()
        self._pool = self._make_pool(limits)
        self._pools = {_resources(limits): self._pool}
        """An entrant with memory or cores of its own is hosted apart."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with ExitStack() as stack:
            for pool in self._pools.values():
                stack.callback(pool.close)

    @property
    def peak_memory_mb(self) -> float:
        """The most that any agent has been seen to hold. It is measured only under a limit."""
        return self._pool.peak_memory_mb if isinstance(self._pool, ProcessPool) else 0.0

    def seat(self, program: Program, deal: int | None) -> Seat:
        """A seat for one match. Matches with one `deal` never share a sandboxed process."""
        if program.endpoint:
            return RemoteSeat(Loader(program, Limits()).make_agent)
        pool = self._pool
        if program.limits:
            if (key := _resources(program.limits)) not in self._pools:
                self._pools[key] = self._make_pool(program.limits)
            pool = self._pools[key]
        if isinstance(pool, ProcessPool):
            return SubprocessSeat(pool, program, deal)
        return pool.seat(program)

    def keep_only(self, programs: Collection[Program]) -> None:
        """End the idle agents of all other programs, which will not play again."""
        for pool in self._pools.values():
            pool.keep_only(programs)

    def check_machine(self, program: Program, fault: Fault | Forfeit) -> None:
        """Raise `MachineError` if lost files or a full disk, as seen from here, explain a fault."""
        if not all(map(is_intact, program.snapshots)):
            raise lost_files(program)
        if not self._sandboxed and os.strerror(errno.ENOSPC) in fault.reason + fault.detail:
            for folder in (Path(gettempdir()), *program.snapshots):
                if shutil.disk_usage(folder).free < MEGABYTE:
                    raise MachineError(f"the disk that holds {folder} is full")

    def _make_pool(self, limits: Limits) -> InlinePool | ProcessPool:
        if self._is_inline:
            return InlinePool(self._game, limits)
        return ProcessPool(self._game, limits, self._sandboxed, self._capacity, self._running)


def _resources(limits: Limits) -> Hashable:
    """The limits that a pool holds all of its agents to, and whether it times them."""
    return limits.memory_mb, limits.threads, bool(limits.clock)
