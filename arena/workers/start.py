"""Choosing between this machine and a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from arena.workers.dask.connect import connect
from arena.workers.local import LocalWorkers, available_cores
from arena.workers.pool import Role, Workers


@contextmanager
def start_workers(role: Role, count: int | None, scheduler: str | None = None) -> Iterator[Workers]:
    """`count` workers here, by default one a core; or at most so many on a scheduler's cluster."""
    if scheduler is None:
        with LocalWorkers(role, count or max(1, available_cores() // role.threads)) as local:
            yield local
        return
    with connect(scheduler) as client:
        from arena.workers.dask.pool import RemoteWorkers

        with RemoteWorkers(client, role, count) as remote:
            yield remote
