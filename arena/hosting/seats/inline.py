"""Hosting an agent in the referee's own process, so that it plays as it would in its own."""

import io
import os
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import ClassVar, NamedTuple, TypeVar

from arena.core.episode import Request
from arena.core.errors import MachineError
from arena.core.game import Game, Step
from arena.core.limits import Limits
from arena.core.seat import BatchItem, Fault, InlineSeat, Refusal, Reply, Seat
from arena.core.static_analysis import imported_names
from arena.hosting.packaging.program import Program
from arena.hosting.process.output import Tail
from arena.hosting.process.resource_monitor import ProcessTable, ProcessTree
from arena.hosting.runtime.global_rng import save_globals
from arena.hosting.runtime.loader import Loader
from arena.hosting.runtime.main import GENERATORS, preload
from arena.hosting.stopwatch import Stopwatch
from arena.hosting.working_copy import WorkingCopy, lost_files

IDLE_AGENTS = 64
"""How many are kept ready between matches, each with its working copy."""

_GENERATORS = frozenset({"random", "numpy", "torch"})

T = TypeVar("T")


class Loaded(NamedTuple):
    """A program that is ready to be seated, by one seat at a time."""

    loader: Loader
    copy: WorkingCopy | None
    generators: frozenset[str]
    """The libraries whose global generators it may draw from."""


class InlinePool:
    """Seats agents in this process, and keeps their loaders between matches."""

    def __init__(self, game: Game, limits: Limits) -> None:
        preload(GENERATORS)
        self._game = game
        self.limits = limits
        self._built_in: dict[Program, Loader] = {}
        self._idle: list[tuple[Program, Loaded]] = []  # In the order that they became idle.
        self.stopwatch = self._new_stopwatch() if limits.clock else None

    def seat(self, program: Program) -> Seat:
        if loader := self._built_in.get(program):
            return loader.seat()
        if not program.is_built_in or program.python or program.is_external:
            return ScopedInlineSeat(self, program)
        # Arena's own agents keep to `turn.rng`, and neither print nor write.
        self._built_in[program] = Loader(program, program.limits or self.limits, self.stopwatch)
        return self.seat(program)

    def borrow(self, program: Program) -> Loaded:
        for place, (owner, loaded) in enumerate(self._idle):
            if owner.version == program.version and owner == program:
                del self._idle[place]
                if loaded.copy:
                    loaded.copy.restore()
                return loaded
        if program.is_external and not self.stopwatch:  # Its start-up is timed even so.
            self.stopwatch = self._new_stopwatch()
        copy = WorkingCopy(program) if program.may_write else None
        limits = program.limits or self.limits
        loader = Loader(copy.program if copy else program, limits, self.stopwatch, self._game)
        return Loaded(loader, copy, _generators_in_reach(program.entry))

    def give_back(self, program: Program, loaded: Loaded) -> None:
        self._idle.append((program, loaded))
        self._trim(IDLE_AGENTS)

    def keep_only(self, programs: Collection[Program]) -> None:
        self._built_in = {one: kept for one, kept in self._built_in.items() if one in programs}
        self._idle.sort(key=lambda idle: idle[0] in programs)
        self._trim(sum(owner in programs for owner, _ in self._idle))

    def close(self) -> None:
        self._trim(0)

    def _new_stopwatch(self) -> Stopwatch:
        stopwatch = Stopwatch(ProcessTree(os.getpid(), ProcessTable()), self.limits.threads or 1)
        stopwatch.recount()  # Or children that this process already has would seem to be new.
        return stopwatch

    def _trim(self, size: int) -> None:
        while len(self._idle) > size:
            if copy := self._idle.pop(0)[1].copy:
                copy.remove()


class ScopedInlineSeat:
    """An inline seat with its own modules, files, output, and state of the global generators."""

    _holder: ClassVar["ScopedInlineSeat | None"] = None
    """The seat whose state the global generators hold. Swapping it is slow, so is done late."""

    def __init__(self, pool: InlinePool, program: Program) -> None:
        self._pool, self._program = pool, program
        self.batches = False
        self._loaded: Loaded | None = None
        self._output = Tail()
        self._stream = io.TextIOWrapper(
            self._output,
            "utf-8",
            "replace",
            write_through=True,  # type: ignore[type-var]
        )
        self._restore_generators = save_globals(())

    def start(self, game: Game, player: int, seed: int) -> None:
        if self._program.python:
            reason = 'has a Python of its own, so it cannot play inline. Use isolation = "process".'
            raise Refusal("crash", reason)
        self._loaded = self._pool.borrow(self._program)
        loader, _, self._generators = self._loaded
        self._seat: InlineSeat = loader.seat()
        self._imports = loader.imports()
        self._shorten_paths = loader.program.shorten_paths
        if stopwatch := self._pool.stopwatch:
            stopwatch.start(perf_counter(), loader.limits.startup_seconds)
        self._in_scope(self._start, loader, game, player, seed)
        self.batches = self._seat.batches
        if stopwatch and self._program.is_external:
            stopwatch.recount()

    def act(self, request: Request) -> Reply:
        return self._in_scope(self._seat.act, request)

    def act_batch(self, items: Sequence[BatchItem]) -> list[Reply]:
        return self._in_scope(self._seat.act_batch, items)

    def finish(self, history: Sequence[Step]) -> str:
        if (loaded := self._loaded) is None:
            return ""
        self._loaded = None
        with suppress(MachineError):  # The result stands by now.
            self._in_scope(self._seat.finish, history)
        ScopedInlineSeat._holder = None
        loaded.loader.release()
        self._pool.give_back(self._program, loaded)
        return self._shorten_paths(self._output.take())

    def _start(self, loader: Loader, game: Game, player: int, seed: int) -> None:
        loader.seed(seed)
        self._seat.start(game, player, seed)

    def _in_scope(self, call: Callable[..., T], *arguments: object) -> T:
        if ScopedInlineSeat._holder is not self:
            self._take_generators()
        streams = sys.stdin, sys.stdout, sys.stderr
        if self._imports:
            try:
                self._imports.enter()
            except OSError as error:
                raise lost_files(self._program, error) from error
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), self._stream, self._stream
        try:
            return call(*arguments)
        except Fault as fault:
            if self._loaded and self._loaded.copy:
                self._loaded.copy.check_present()
            fault.detail = self._shorten_paths(fault.detail)
            fault.reason = self._shorten_paths(fault.reason)
            raise
        finally:
            sys.stdin, sys.stdout, sys.stderr = streams
            if self._imports:
                self._imports.leave()

    def _take_generators(self) -> None:
        if holder := ScopedInlineSeat._holder:
            holder._restore_generators = save_globals(holder._generators)
        self._restore_generators()
        ScopedInlineSeat._holder = self


@cache
def _generators_in_reach(entry: Path | None) -> frozenset[str]:
    """Swapping them all takes longer than a small network's move, so only these are swapped."""
    if entry is None:
        return _GENERATORS
    files = [file for file in entry.parent.rglob("*.py") if file.is_file()]
    own = {"arena", *(file.stem for file in files), *(file.parent.name for file in files)}
    libraries = {name for file in files for name in imported_names(file)} - own
    libraries -= sys.stdlib_module_names
    if not libraries <= _GENERATORS:  # Another library may draw from any of them.
        return _GENERATORS
    if any(b"random" in file.read_bytes() for file in files):
        return frozenset({"random", *libraries})
    return frozenset(libraries & {"torch"})
