"""Joining the requests that wait for one function into batches."""

import asyncio
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]

LINGER_SECONDS = 0.005
"""The longest that a batch is held back for more requests."""


class _Request(NamedTuple):
    inputs: Arrays
    rows: int
    answer: asyncio.Future[Arrays]


class Batcher:
    """A queue before one function. It lives on the event loop, and the function runs off it.

    The requests that arrive while one batch runs make up the next, so batches grow with the
    load. Clients that have just been answered usually ask again, and are given a moment to do so.
    A lone client waits for no timer.
    """

    def __init__(self, function: Callable[[Arrays], Arrays], max_rows: int, runner: Executor):
        self._function, self._max_rows, self._runner = function, max_rows, runner
        self._queue: deque[_Request] = deque()
        self._draining: asyncio.Task[None] | None = None
        self._awaited_rows = 0
        self._gathered = asyncio.Event()

    def submit(self, inputs: Arrays) -> asyncio.Future[Arrays]:
        """The function's rows for these inputs, which all have the same number of rows."""
        answer = asyncio.get_running_loop().create_future()
        rows = len(next(iter(inputs.values())))
        self._queue.append(_Request(inputs, rows, answer))
        self._awaited_rows -= rows
        if self._awaited_rows <= 0:
            self._gathered.set()
        self._draining = self._draining or asyncio.create_task(self._drain())
        return answer

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while batch := self._take():
            began = loop.time()
            running = loop.run_in_executor(self._runner, self._run, batch)
            await asyncio.wait([running])
            for place, request in enumerate(batch):
                if request.answer.cancelled():
                    continue
                if error := running.exception():
                    request.answer.set_exception(error)
                else:
                    request.answer.set_result(running.result()[place])
            await self._linger(sum(request.rows for request in batch), loop.time() - began)
        self._draining = None

    async def _linger(self, answered_rows: int, run_seconds: float) -> None:
        """Wait for as many rows as were just answered, but no longer than another run takes."""
        queued = sum(request.rows for request in self._queue)
        self._awaited_rows = min(answered_rows, self._max_rows - queued)
        if self._awaited_rows > 0:
            self._gathered.clear()
            seconds = min(run_seconds, LINGER_SECONDS)
            timer = asyncio.get_running_loop().call_later(seconds, self._gathered.set)
            await self._gathered.wait()
            timer.cancel()

    def _take(self) -> list[_Request]:
        """As many requests as fit, in order. One that is larger than a batch goes alone."""
        batch: list[_Request] = []
        rows = 0
        while self._queue and not (batch and rows + self._queue[0].rows > self._max_rows):
            request = self._queue.popleft()
            if not request.answer.cancelled():  # Its client has given up.
                batch.append(request)
                rows += request.rows
        return batch

    def _run(self, batch: list[_Request]) -> list[Arrays]:
        joined = {
            name: np.concatenate([request.inputs[name] for request in batch])
            for name in batch[0].inputs
        }
        outputs = self._function(joined)
        answers: list[Arrays] = []
        end = 0
        for request in batch:
            start, end = end, end + request.rows
            answers.append({name: array[start:end] for name, array in outputs.items()})
        return answers
