"""What a worker does, and what its coordinator may ask of a set of them."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from arena.workers.dask.requirements import Need

POLL_SECONDS = 0.25

Start = Callable[[], AbstractContextManager[Callable[[Any], Any]]]
"""Gives a function from a request to an answer. All three are pickled, and no answer is None."""


@dataclass(frozen=True)
class Role:
    start: Start
    advice: str
    """What to tell the user if a worker ends."""
    needs: tuple[Need, ...] = ()
    """What another machine must have installed."""
    snapshots: tuple[Path, ...] = ()
    """The folders that another machine is sent. Paths into them in `start` then lead to its own."""
    threads: int = 1
    """How many of a Dask worker's threads one worker stands for."""


class Workers(Protocol):
    """Each answers one request at a time. They end with this process, however it ends."""

    def count(self) -> int:
        """How many there are now."""

    def idle(self) -> Sequence[Hashable]:
        """Those that have nothing to do."""

    def send(self, worker: Any, request: object) -> None: ...

    def receive(self) -> Sequence[tuple[Hashable, Any]]:
        """Wait a moment for answers, and return each with its worker. A lost one answers None."""
