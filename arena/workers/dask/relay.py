"""What runs inside a Dask worker: one run's files and worker processes, and the relay to them.

No agent, game or network runs in the Dask worker itself. So none can stall its heartbeat by
holding the GIL, and each has a main thread for its signals, as it would on one machine.
"""

import pickle
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from distributed import Status, get_worker

from arena.core.errors import ArenaError, MachineError
from arena.workers.dask import upload
from arena.workers.process import POLL_SECONDS, WorkerProcess, read_reply, stop_all

_CLOSING = (Status.closing, Status.closed, Status.failed)
_relays: dict[str, "Relay"] = {}


def call(key: str, method: str, *arguments: Any) -> bytes:
    """The function of every task. It returns a pickle of the result, or of an `ArenaError`.

    A task that raised would leave a traceback, with its arguments, in the cluster's logs.
    """
    try:
        if method == "open":
            _relays[key] = Relay(key)
            return pickle.dumps(None)
        if key not in _relays:
            raise MachineError("it has restarted")
        reply: bytes | None = getattr(_relays[key], method)(*arguments)
        return reply or pickle.dumps(None)
    except OSError as error:
        return pickle.dumps(MachineError(str(error)))
    except ArenaError as error:
        return pickle.dumps(error)


class Relay:
    """One run's files and processes. It closes when Dask releases the task that opened it.

    The scheduler drops a client's tasks when its connection ends, so even a coordinator that is
    killed leaves nothing running.
    """

    def __init__(self, key: str) -> None:
        worker = get_worker()
        self._folder = TemporaryDirectory(
            prefix="arena-", dir=worker.local_directory, ignore_cleanup_errors=True
        )
        self._root = Path(self._folder.name).absolute()
        self._archive = self._root / "chunks"
        self._processes: list[WorkerProcess] = []
        self._lock, self._closed = threading.Lock(), False
        threading.Thread(target=self._close_when_dropped, args=(worker, key), daemon=True).start()

    def store(self, chunk: bytes) -> None:
        with self._archive.open("ab") as archive:
            archive.write(chunk)

    def start(self, count: int, advice: str, needed: bytes, detached: bytes) -> None:
        """Unpack the chunks, and start that many processes."""
        if self._archive.exists():
            with self._archive.open("rb") as archive:
                upload.unpack(archive, self._root)
            self._archive.unlink()
        with self._open():
            for _ in range(count):
                self._processes.append(WorkerProcess(advice))
            for process in self._processes:
                process.send(
                    pickle.dumps(partial(upload.check_and_start, needed, detached, self._root))
                )
        for process in self._processes:
            read_reply(process.receive())

    def ask(self, number: int, request: bytes) -> bytes:
        with self._open():
            self._processes[number].send(request)
        return self._processes[number].receive()

    @contextmanager
    def _open(self) -> Iterator[None]:
        with self._lock:
            if self._closed:
                raise MachineError("it is closing")
            yield

    def _close_when_dropped(self, worker: Any, key: str) -> None:
        while key in worker.state.tasks and worker.status not in _CLOSING:
            time.sleep(POLL_SECONDS)
        with self._lock:
            self._closed = True
        stop_all(self._processes)
        self._folder.cleanup()
        _relays.pop(key, None)
