"""The Dask tasks by which a coordinator reaches the relays. All of this runs on the client's loop.

A task's function is named in text, and its data is bytes. The scheduler, which unpickles tasks,
therefore needs no Arena, and a worker with another Arena can still say which it has.
"""

import operator
from hashlib import sha256
from pkgutil import resolve_name
from typing import Any
from uuid import uuid4

from dask.task_spec import Task

import arena
from arena.core.errors import InputError, MachineError
from arena.workers.dask import upload
from arena.workers.process import WorkerSpec, read_reply


class Payload:
    """A worker spec and its files, serialised for the cluster.

    The scheduler is sent each chunk once, and keeps it. Workers fetch it from one another.
    """

    def __init__(self, client: Any, spec: WorkerSpec) -> None:
        self.spec = spec
        self.pickles = [upload.detach(part, spec.snapshots) for part in (spec.needs, spec.start)]
        self.chunks = [
            client.submit(bytes, chunk, key=f"arena-chunk-{sha256(chunk).hexdigest()}")
            for chunk in (upload.pack(spec.snapshots) if spec.snapshots else ())
        ]


class RelayClient:
    """The coordinator's end of one Dask worker's relay."""

    def __init__(self, client: Any, address: str) -> None:
        self.address = address
        self._client, self._key = client, f"arena-relay-{uuid4().hex}"
        self._opening: Any = None

    async def open(self, payload: Payload, processes: int) -> None:
        """Check the worker, send it the files, and start its processes."""
        await self._check_version()
        self._opening = self._call_later(self._key, "open")
        read_reply(await self._result(self._opening))
        for chunk in payload.chunks:
            await self._call("store", chunk)
        await self._call("start", processes, payload.spec.advice, *payload.pickles)

    async def ask(self, number: int, request: bytes) -> Any:
        return await self._call("ask", number, request)

    def close(self) -> None:
        """Release the task that opened the relay, which then ends its processes."""
        if self._opening is not None:
            self._opening.release()

    async def _check_version(self) -> None:
        future = self._submit(f"arena-version-{uuid4().hex}", resolve_name, "arena:__version__")
        try:
            version = await self._result(future)
        except MachineError as error:
            if not isinstance(error.__cause__, ImportError | AttributeError):
                raise
            raise InputError(f"it has no Arena. Install Arena {arena.__version__} there.") from None
        finally:
            future.release()
        if version != arena.__version__:
            raise InputError(
                f"it has Arena {version}, and this machine has {arena.__version__}. "
                "Install the same on both, and start the worker again."
            )

    async def _call(self, method: str, *arguments: Any) -> Any:
        future = self._call_later(f"arena-{method}-{uuid4().hex}", method, *arguments)
        try:
            return read_reply(await self._result(future))
        finally:
            future.release()

    def _call_later(self, key: str, method: str, *arguments: Any) -> Any:
        function = Task(None, resolve_name, "arena.workers.dask.relay:call")
        return self._submit(key, operator.call, function, self._key, method, *arguments)

    def _submit(self, key: str, *call: Any) -> Any:
        return self._client.submit(*call, key=key, workers=[self.address])

    async def _result(self, future: Any) -> Any:
        try:
            return await future
        except Exception as error:
            raise MachineError(f"{type(error).__name__}: {error}") from error
