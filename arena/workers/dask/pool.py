"""Workers on a Dask cluster, which may join, leave or die at any time."""

import asyncio
import logging
import pickle
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from math import inf
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any, Self

from arena.core.errors import ArenaError, InputError, MachineError
from arena.workers.dask.rpc import Payload, RelayClient
from arena.workers.process import POLL_SECONDS, WorkerSpec

REFRESH_SECONDS = 0.5
"""How often the scheduler is asked which workers it has."""
FIRST_WORKER_SECONDS = 30.0
"""How long a run waits for a scheduler's first worker. Once begun, it waits without limit."""
STRAGGLER_SECONDS = 10.0
"""How long a run that could begin waits to check the other workers, which may be busy."""
BUSY_SECONDS = 10.0
"""How long it waits before it says why."""
NAMED_WORKERS = 5
MAX_FAILURES = 3
"""A Dask worker that fails this often, with no answer between, is given up."""

_log = logging.getLogger("arena")


@dataclass(eq=False)
class Slot:
    """One worker process on one Dask worker."""

    requests: asyncio.Queue[bytes] = field(default_factory=asyncio.Queue)


class DaskWorkers:
    """A process for each thread of each Dask worker, of which at most `limit` work at once.

    Coroutines on the client's loop do the talking. They change nothing here: they queue events,
    which `receive` runs in the caller's thread.
    """

    def __init__(self, client: Any, spec: WorkerSpec, limit: int | None = None) -> None:
        self._client, self._spec, self._limit = client, spec, limit
        self._address = client.scheduler.address
        self._loop: asyncio.AbstractEventLoop = client.loop.asyncio_loop
        self._events = SimpleQueue[Callable[[], None]]()
        self._idle, self._busy = deque[Slot](), set[Slot]()
        self._answers: list[tuple[Slot, Any]] = []
        self._present: set[str] | None = None
        self._checked = set[str]()
        self._refused: dict[str, ArenaError] = {}
        self._begun = self._warned = False

    def __enter__(self) -> Self:
        monitor = self._guarded(self._monitor_workers(Payload(self._client, self._spec)))
        self._monitor = asyncio.run_coroutine_threadsafe(monitor, self._loop)
        try:
            self._await_first_workers()
        except BaseException:
            self.__exit__()
            raise
        self._begun = True
        return self

    def __exit__(self, *exception: object) -> None:
        self._monitor.cancel()

    def count(self) -> int:
        return min(len(self._idle) + len(self._busy), self._limit or 2**31)

    def idle(self) -> list[Slot]:
        return list(self._idle)[: self.count() - len(self._busy)]

    def send(self, worker: Slot, request: object) -> None:
        self._idle.remove(worker)
        self._busy.add(worker)
        self._loop.call_soon_threadsafe(worker.requests.put_nowait, pickle.dumps(request))

    def receive(self) -> list[tuple[Slot, Any]]:
        events = []
        with suppress(Empty):
            events.append(self._events.get(timeout=POLL_SECONDS))
        events += [self._events.get() for _ in range(self._events.qsize())]
        if self._client.status != "running":  # First, as it explains any other failure.
            raise self._lost_scheduler()
        for event in events:
            event()
        answers, self._answers = self._answers, []
        return answers

    def _await_first_workers(self) -> None:
        give_up, begin = monotonic() + FIRST_WORKER_SECONDS, inf
        explain = monotonic() + BUSY_SECONDS
        while monotonic() < begin:
            self.receive()
            if self.count():
                if (self._present or set()) <= self._checked:
                    return
                begin = min(begin, monotonic() + STRAGGLER_SECONDS)
            elif not self._present and monotonic() > give_up:
                raise InputError(
                    f"the scheduler at {self._address} has no workers. "
                    f"Start some with: dask worker {self._address}"
                )
            elif self._present and monotonic() > explain:
                explain = inf
                _log.warning(
                    "no worker is ready yet. They may be busy with other tasks: %s",
                    ", ".join(sorted(self._present)[:NAMED_WORKERS]),
                )

    # Events, which run in the caller's thread.

    def _counted(self, present: set[str]) -> None:
        self._present = present
        if self._begun:  # An unfit one is as good as absent, and a fit one may yet come.
            present = {one for one in present if not isinstance(self._refused.get(one), InputError)}
        if present and present <= self._refused.keys():
            raise self._refused[min(present)]
        if not present and not self._warned:
            _log.warning(
                "the scheduler at %s has no workers that can play. Waiting.", self._address
            )
        self._warned = not present

    def _joined(self, address: str, slots: list[Slot]) -> None:
        self._checked.add(address)
        self._refused.pop(address, None)
        self._idle.extend(slots)

    def _answered(self, slot: Slot, answer: Any) -> None:
        self._busy.remove(slot)
        self._idle.appendleft(slot)  # Under a limit, the same ones play on with warm agents.
        self._answers.append((slot, answer))

    def _left(self, slots: list[Slot]) -> None:
        self._answers += [(slot, None) for slot in slots if slot in self._busy]
        self._busy.difference_update(slots)
        self._idle = deque(slot for slot in self._idle if slot not in slots)

    def _gave_up(self, address: str, error: ArenaError) -> None:
        if isinstance(error, InputError) and not self._begun:
            raise error
        self._checked.add(address)
        self._refused[address] = error
        if isinstance(error, InputError) or (self._present or set()) - self._refused.keys():
            _log.warning("%s The run goes on without it.", f"{error}".rstrip(".") + ".")

    def _lost_scheduler(self) -> MachineError:
        return MachineError(
            f"lost the scheduler at {self._address}. Once it is back, the same command resumes."
        )

    # Coroutines, which run on the client's loop.

    async def _guarded(self, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except Exception as error:
            self._queue_event(
                _raise, self._lost_scheduler() if isinstance(error, OSError) else error
            )

    async def _monitor_workers(self, payload: Payload) -> None:
        """Keep one coroutine for each Dask worker.

        A task that is bound to a dead worker would wait for ever, so it is from here that a loss
        is noticed.
        """
        tasks: dict[str, asyncio.Task[None]] = {}
        try:
            while True:
                threads: dict[str, int] = await self._client.nthreads()
                for address in tasks.keys() - threads.keys():
                    tasks.pop(address).cancel()
                self._queue_event(self._counted, set(threads))
                for address in threads.keys() - tasks.keys():
                    processes = max(1, threads[address] // self._spec.threads)
                    work = self._run_relay(
                        address, payload, min(processes, self._limit or processes)
                    )
                    tasks[address] = asyncio.create_task(self._guarded(work))
                await asyncio.sleep(REFRESH_SECONDS)
        finally:
            for task in tasks.values():
                task.cancel()

    async def _run_relay(self, address: str, payload: Payload, processes: int) -> None:
        """Open a relay on one Dask worker, and again after each failure of its machine."""
        failures = 0

        async def forward(number: int, slot: Slot) -> None:
            nonlocal failures
            while True:
                self._queue_event(
                    self._answered, slot, await relay.ask(number, await slot.requests.get())
                )
                failures = 0

        while True:
            relay, slots = RelayClient(self._client, address), [Slot() for _ in range(processes)]
            forwarders: list[asyncio.Task[None]] = []
            try:
                await relay.open(payload, processes)
                self._queue_event(self._joined, address, slots)
                forwarders = [asyncio.create_task(forward(*each)) for each in enumerate(slots)]
                await asyncio.gather(*forwarders)
            except ArenaError as error:
                named = type(error)(f"the worker at {address}: {error}")
                failures += 1
                if forwarders and not isinstance(error, MachineError):
                    raise named from error  # The game's fault or the user's, on any machine.
                if failures == MAX_FAILURES or not isinstance(error, MachineError):
                    self._queue_event(self._gave_up, address, named)
                    return
            finally:
                for task in forwarders:
                    task.cancel()
                relay.close()
                self._queue_event(self._left, slots)
            await asyncio.sleep(2 * REFRESH_SECONDS)  # If it is leaving, it has gone by then.
            self._queue_event(_log.warning, "%s. Starting it again.", f"{named}".rstrip("."))

    def _queue_event(self, event: Callable[..., None], *arguments: Any) -> None:
        self._events.put(partial(event, *arguments))


def _raise(error: BaseException) -> None:
    raise error
