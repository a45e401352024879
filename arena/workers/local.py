"""Workers on this machine."""

import os
import pickle
from multiprocessing.connection import wait
from typing import Any, Self

from arena.workers.process import POLL_SECONDS, WorkerProcess, WorkerSpec, read_reply, stop_all


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class LocalWorkers:
    """A fixed number of processes. None is ever lost: one that ends stops the run."""

    def __init__(self, spec: WorkerSpec, count: int) -> None:
        self._spec, self._count = spec, count
        self._processes: list[WorkerProcess] = []

    def __enter__(self) -> Self:
        try:
            for _ in range(self._count):
                self._processes.append(WorkerProcess(self._spec.advice))
            for process in self._processes:
                self.send(process, self._spec.start)
            for process in self._processes:
                read_reply(process.receive())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        stop_all(self._processes)

    def count(self) -> int:
        return self._count

    def idle(self) -> list[WorkerProcess]:
        return [process for process in self._processes if not process.busy]

    def send(self, worker: WorkerProcess, request: object) -> None:
        worker.send(pickle.dumps(request))

    def receive(self) -> list[tuple[WorkerProcess, Any]]:
        busy = [process for process in self._processes if process.busy]
        ready = wait([process.channel for process in busy], POLL_SECONDS) if busy else []
        return [(one, read_reply(one.receive())) for one in busy if one.channel in ready]
