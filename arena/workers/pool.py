"""A pool of worker processes, on this machine or on a cluster."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from arena.workers.dask.connect import connect
from arena.workers.local import LocalWorkers, available_cores
from arena.workers.process import WorkerSpec


class Workers(Protocol):
    """Each answers one request at a time. They end with this process, however it ends."""

    def count(self) -> int:
        """How many there are now."""

    def idle(self) -> Sequence[Hashable]:
        """Those that have nothing to do."""

    def send(self, worker: Any, request: object) -> None: ...

    def receive(self) -> Sequence[tuple[Hashable, Any]]:
        """Wait a moment for answers, and return each with its worker. A lost one answers None."""


@contextmanager
def start_workers(
    spec: WorkerSpec, count: int | None, scheduler: str | None = None
) -> Iterator[Workers]:
    """`count` workers here, by default one a core; or at most so many on a scheduler's cluster."""
    if scheduler is None:
        with LocalWorkers(spec, count or max(1, available_cores() // spec.threads)) as local:
            yield local
        return
    with connect(scheduler) as client:
        from arena.workers.dask.pool import DaskWorkers

        with DaskWorkers(client, spec, count) as remote:
            yield remote
