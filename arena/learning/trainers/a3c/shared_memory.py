"""Arrays that processes share, and a team of those processes: how `a3c` runs on one machine."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator
from contextlib import closing
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from arena.core.errors import ArenaError, MachineError
from arena.core.game import Game
from arena.core.registry import load_game
from arena.models.inference import Floats

STOP_SECONDS = 2.0

_context = multiprocessing.get_context("spawn")  # TensorFlow's threads do not survive a fork.


class SharedArray:
    """Floats that a worker shares if it is given them at its start. It reads as a variable does."""

    def __init__(self, size: int) -> None:
        self._memory = _context.RawArray("f", size)

    def numpy(self) -> Floats:
        return np.frombuffer(self._memory, np.float32)

    def assign(self, values: ArrayLike) -> None:
        self.numpy()[:] = values


class Team:
    """Runs `work(number, game, *arguments)`, an endless generator of step counts, in each process.

    A worker ends when its pipe closes, so none outlives this process, however this one ends.
    """

    def __init__(
        self, size: int, work: Callable[..., Iterator[int]], game: Game, arguments: tuple[Any, ...]
    ) -> None:
        self._steps, self._collected = _context.RawArray("q", max(size, 1)), 0
        self._size, self._task = size, (work, game.spec or game, arguments, self._steps)
        self._members: list[tuple[Any, Connection]] = []

    def __enter__(self) -> Self:
        for number in range(self._size):
            ours, theirs = _context.Pipe()
            process = _context.Process(
                target=_serve, args=(number, theirs, *self._task), daemon=True
            )
            # A terminal's Ctrl-C reaches workers too, and they inherit this mask. The tracker
            # would clear it if it were left to start in between.
            resource_tracker.ensure_running()
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                process.start()
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            theirs.close()
            self._members.append((process, ours))
        return self

    def collect_steps(self) -> int:
        """The steps taken since the last call. Raises a worker's failure, if one has failed."""
        for process, pipe in self._members:
            if pipe.poll():
                try:
                    raise pipe.recv()
                except EOFError:
                    process.join()
                    raise MachineError(
                        f"a worker ended with status {process.exitcode}. "
                        "The same command resumes from the last checkpoint."
                    ) from None
        before, self._collected = self._collected, sum(self._steps)
        return self._collected - before

    def __exit__(self, *_: object) -> None:
        for _process, pipe in self._members:
            pipe.close()
        for number, (process, _pipe) in enumerate(self._members):
            # One that has not yet taken a step is still importing, and has nothing to tidy up.
            process.join(STOP_SECONDS if self._steps[number] else 0)
            process.kill()
            process.join()


def _serve(
    number: int,
    pipe: Connection,
    work: Callable[..., Any],
    game: Game | str,
    arguments: tuple[Any, ...],
    steps: Any,
) -> None:
    try:
        with closing(
            work(number, load_game(game) if isinstance(game, str) else game, *arguments)
        ) as counts:
            while not pipe.poll():
                steps[number] += next(counts)
    except ArenaError as error:
        pipe.send(error)
