"""What a worker process runs, and the parent's handle on one."""

import pickle
import subprocess
import sys
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any

from arena.core.errors import ArenaError, MachineError
from arena.hosting.process.environment import worker_environment
from arena.workers.dask.requirements import Requirement

POLL_SECONDS = 0.25
EXIT_SECONDS = 5
STDERR = 2

Start = Callable[[], AbstractContextManager[Callable[[Any], Any]]]
"""Gives a function from a request to an answer. All three are pickled, and no answer is None."""


@dataclass(frozen=True)
class WorkerSpec:
    """What a worker runs, and what its machine needs for that."""

    start: Start
    advice: str
    """What to tell the user if a worker ends."""
    needs: tuple[Requirement, ...] = ()
    """What another machine must have installed."""
    snapshots: tuple[Path, ...] = ()
    """The folders that another machine is sent. Paths into them in `start` then lead to its own."""
    threads: int = 1
    """How many of a Dask worker's threads one worker stands for."""


class WorkerProcess:
    """A plain subprocess, which ends with this process, however that ends.

    `multiprocessing` would run the caller's script again, and a Dask worker may not use it.
    Messages are pickles. The first is a spec's `start`, which is answered once it has run.
    """

    def __init__(self, advice: str, environment: Mapping[str, str] | None = None) -> None:
        self.busy = False
        self._advice = advice
        try:
            self.channel, theirs = Pipe()
            parent_pipe, self._parent_pipe = Pipe(duplex=False)
            descriptors = (theirs.fileno(), parent_pipe.fileno())
            with theirs, parent_pipe:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "arena.workers.main", *map(str, descriptors)],
                    stdin=subprocess.DEVNULL,
                    stdout=STDERR,  # An inline agent's prints must not land among the data.
                    env=environment or worker_environment(),
                    pass_fds=descriptors,
                    start_new_session=True,  # Ctrl-C reaches the parent alone.
                )
        except OSError as error:
            raise MachineError(f"cannot start a worker: {error.strerror}") from error
        self.send(pickle.dumps(sys.path))

    def send(self, message: bytes) -> None:
        self.busy = True
        with suppress(OSError):  # It has gone, and `receive` will say why.
            self.channel.send_bytes(message)

    def receive(self) -> bytes:
        try:
            reply = self.channel.recv_bytes()
        except (EOFError, OSError):
            status = self._process.wait()
            raise MachineError(f"a worker ended with status {status}. {self._advice}") from None
        self.busy = False
        return reply

    def stop(self) -> None:
        """Tell it to end, even in mid-request. Another thread may be waiting in `receive`."""
        if self.busy:
            self._process.terminate()
        else:
            self.channel.close()

    def wait(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(EXIT_SECONDS)
        self._process.kill()
        self._process.wait()
        self._parent_pipe.close()


def stop_all(processes: Collection[WorkerProcess]) -> None:
    for process in processes:
        process.stop()
    for process in processes:
        process.wait()


def read_reply(reply: bytes) -> Any:
    """A worker's answer. If it has failed, this raises its error."""
    if isinstance(answer := pickle.loads(reply), ArenaError):
        raise answer
    return answer
