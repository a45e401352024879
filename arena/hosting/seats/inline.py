"""Hosting an agent in the referee's own process, so that it plays as it would in its own."""

import io
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from arena.core.game import Game, State, Step
from arena.core.seat import Fault, Info, Refusal
from arena.hosting.packaging.static_analysis import imported_names
from arena.hosting.process.output import Tail
from arena.hosting.runtime.loader import Imports, Loader, seed_globals


class GuestSeat:
    """An inline seat with its own modules, output, and state of `random` and `np.random`."""

    _holder: ClassVar["GuestSeat | None"] = None
    """The seat whose state the global generators hold. Swapping it is slow, so is done late."""

    def __init__(self, loader: Loader) -> None:
        self._program = program = loader.program
        self._seat = loader.seat()
        self._imports = Imports(loader, program.entry) if program.entry else None
        self._output = Tail()
        self._stream = io.TextIOWrapper(
            self._output,
            "utf-8",
            "replace",
            write_through=True,  # type: ignore[type-var]
        )
        self._uses_numpy = not program.entry or _imports_libraries(program.entry.parent)
        self._python_state: Any = None
        self._numpy_state: Any = None

    def start(self, game: Game, player: int, seed: int) -> None:
        if self._program.python:
            reason = 'has a Python of its own, so it cannot play inline. Use isolation = "process".'
            raise Refusal("crash", reason)
        with self._turn():
            seed_globals(seed)
            self._seat.start(game, player, seed)

    def act(
        self,
        state: State | None,
        observation: Any,
        legal_actions: Sequence[int],
        history: Sequence[Step],
        seconds: float,
    ) -> tuple[int, Info | None]:
        with self._turn():
            return self._seat.act(state, observation, legal_actions, history, seconds)

    def finish(self, history: Sequence[Step]) -> str:
        with self._turn():
            self._seat.finish(history)
        GuestSeat._holder = None
        if self._imports:
            self._imports.release()
        return self._output.take()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        if GuestSeat._holder is not self:
            self._take_generators()
        streams = sys.stdin, sys.stdout, sys.stderr
        if self._imports:
            self._imports.enter()
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), self._stream, self._stream
        try:
            yield
        except Fault as fault:
            fault.detail = self._program.shorten_paths(fault.detail)
            raise
        finally:
            sys.stdin, sys.stdout, sys.stderr = streams
            if self._imports:
                self._imports.leave()

    def _take_generators(self) -> None:
        if holder := GuestSeat._holder:
            holder._python_state = random.getstate()
            holder._numpy_state = np.random.get_state() if holder._uses_numpy else None
        if self._python_state:
            random.setstate(self._python_state)
        if self._numpy_state:
            np.random.set_state(self._numpy_state)
        GuestSeat._holder = self


@cache
def _imports_libraries(folder: Path) -> bool:
    """Whether a snapshot could reach `np.random`, whose state is by far the slower to swap."""
    files = list(folder.rglob("*.py"))
    own = {"arena", *(file.stem for file in files), *(file.parent.name for file in files)}
    imported = {name for file in files for name in imported_names(file)}
    return bool(imported - own - sys.stdlib_module_names)
