"""Workers on this machine."""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Self

from arena.core.errors import ArenaError, MachineError
from arena.tournament.jobs import Job, Setup

POLL_SECONDS = 0.25
EXIT_SECONDS = 5
STDERR = 2


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class LocalExecutor:
    """Worker processes that end with this one, however it ends.

    They are plain subprocesses. `multiprocessing` would run the caller's script again in each.
    """

    def __init__(self, setup: Setup, workers: int) -> None:
        self._setup, self._count = setup, workers
        self._processes: dict[Connection, subprocess.Popen[bytes]] = {}
        self._busy: set[Connection] = set()

    def __enter__(self) -> Self:
        lifeline, self._lifeline = os.pipe()
        try:
            for _ in range(self._count):
                self._spawn(lifeline)
            for worker in self._processes:
                self._put(worker, sys.path)
                self._put(worker, self._setup)
        except BaseException:
            self.__exit__()
            raise
        finally:
            os.close(lifeline)
        return self

    def __exit__(self, *exception: object) -> None:
        for worker, process in self._processes.items():
            worker.close()
            if worker in self._busy:
                process.terminate()
        for process in self._processes.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(EXIT_SECONDS)
            process.kill()
            process.wait()
        os.close(self._lifeline)

    def idle(self) -> list[Connection]:
        return [worker for worker in self._processes if worker not in self._busy]

    def send(self, worker: Connection, jobs: Sequence[Job]) -> None:
        self._busy.add(worker)
        self._put(worker, jobs)

    def receive(self) -> list[tuple[Connection, Sequence[Any]]]:
        ready = wait(self._busy, POLL_SECONDS) if self._busy else []
        return [(worker, self._take(worker)) for worker in self._processes if worker in ready]

    def _spawn(self, lifeline: int) -> None:
        ours, theirs = Pipe()
        descriptors = (theirs.fileno(), lifeline)
        with theirs:
            try:
                self._processes[ours] = subprocess.Popen(
                    [sys.executable, "-P", "-m", "arena.tournament.worker", *map(str, descriptors)],
                    stdin=subprocess.DEVNULL,
                    stdout=STDERR,  # An inline agent's prints must not land among the data.
                    pass_fds=descriptors,
                    start_new_session=True,  # Ctrl-C reaches the coordinator alone.
                )
            except OSError as error:
                raise MachineError(f"cannot start a worker: {error.strerror}") from error

    def _put(self, worker: Connection, message: object) -> None:
        try:
            worker.send(message)
        except OSError:
            self._take(worker)  # Raises the reason why it has gone.
            raise

    def _take(self, worker: Connection) -> Sequence[Any]:
        try:
            reply: Sequence[Any] | ArenaError = worker.recv()
        except (EOFError, OSError):
            status = self._processes[worker].wait()
            inline = self._setup.isolation == "inline"
            hint = ' An inline agent may have ended it: try isolation = "process".' * inline
            raise MachineError(
                f"a worker ended with status {status}. No agent is charged, and the same command "
                f"plays what is missing.{hint}"
            ) from None
        if isinstance(reply, ArenaError):
            raise reply
        self._busy.remove(worker)
        return reply
