"""Seating programs for matches, at a chosen level of isolation."""

from typing import Literal, Self

from arena.core.game import Game
from arena.core.limits import Limits
from arena.core.seat import Seat
from arena.hosting.packaging.program import Program
from arena.hosting.process.pool import ProcessPool
from arena.hosting.process.sandbox import require_sandbox
from arena.hosting.runtime.loader import Loader
from arena.hosting.runtime.main import GENERATORS, preload
from arena.hosting.seats.subprocess import RemoteSeat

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
        self._limits = limits
        self._loaders: dict[Program, Loader] = {}
        self._pool = None
        if isolation == "inline":
            preload(GENERATORS)
        else:
            self._pool = ProcessPool(game, limits, isolation == "sandbox", capacity)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.close()

    @property
    def peak_memory_mb(self) -> float:
        """The most that any agent has been seen to hold. It is measured only under a limit."""
        return self._pool.peak_memory_mb if self._pool else 0.0

    def seat(self, program: Program, deal: int | None) -> Seat:
        """A seat for one match. Matches with one `deal` never share a sandboxed process."""
        if self._pool:
            return RemoteSeat(self._pool, program, deal)
        if (loader := self._loaders.get(program)) is None:
            loader = self._loaders[program] = Loader(program, self._limits)
        if program.is_built_in and not program.python:  # They keep to `turn.rng` and print nothing.
            return loader.seat()
        from arena.hosting.seats.inline import GuestSeat

        return GuestSeat(loader)
