"""The versions of one served model: which exist, which are loaded, and which is the default."""

import asyncio
import hashlib
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from arena.core.errors import ArenaError
from arena.learning.model_server import saved_model
from arena.learning.model_server.batching import Arrays, Batcher
from arena.models.folder import parse_manifest
from arena.models.selection import ServedModel
from arena.models.wire import MANIFEST_SIGNATURE

POLL_SECONDS = 0.5
LOADED_VERSIONS = 64
"""The most versions of one model that stay loaded. The least recently used is dropped first."""

Stamp = tuple[tuple[int, int, int], ...]

_MANIFEST_SHAPES: Mapping[str, Any] = {"inputs": {"request": []}, "outputs": {"manifest": []}}


@dataclass(frozen=True)
class Threads:
    """What runs off the event loop. Loading has its own thread, so that it holds up no batch."""

    max_rows: int
    runner: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1, "run"))
    loader: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1, "load"))


@dataclass(frozen=True)
class Servable:
    """A loaded version. A request that holds one is answered, whatever is loaded meanwhile."""

    number: int
    digest: str
    shapes: Mapping[str, Any]
    """The `inputs` and `outputs` of each signature."""
    batchers: Mapping[str, Batcher]
    functions: saved_model.Functions


@dataclass(frozen=True)
class _Load:
    stamp: Stamp
    task: asyncio.Task[Servable | ArenaError]


class Versions:
    """Loads the newest version as it appears, and any other when a request names it."""

    def __init__(
        self, source: ServedModel, threads: Threads, announce: Callable[[str], None]
    ) -> None:
        self.present: Mapping[int, Path] = {}
        self.default: Servable | None = None
        """The newest that has been loaded, which answers until a newer one is ready."""
        self._source, self._threads, self._announce = source, threads, announce
        self._loads: dict[int, _Load] = {}  # In the order of their last use.

    async def get(self, number: int) -> Servable | ArenaError:
        """One of the present versions, or why it cannot be loaded."""
        if (load := self._loads.pop(number, None)) is None:
            path = self.present[number]
            load = _Load(_stamp(path), asyncio.create_task(self._load(number, path)))
        self._loads[number] = load
        if len(self._loads) > LOADED_VERSIONS:
            del self._loads[next(iter(self._loads))]
        # Shielded, or one client that gave up would cancel the load for all.
        return load.task.result() if load.task.done() else await asyncio.shield(load.task)

    def outcome(self, number: int) -> Servable | ArenaError | None:
        """What came of loading a version, if that has been tried and is over."""
        load = self._loads.get(number)
        return load.task.result() if load and load.task.done() else None

    async def refresh(self) -> None:
        """Look at the folder, forget what has changed, and load the newest sound version."""
        stamps = {number: load.stamp for number, load in self._loads.items()}
        self.present, changed = await asyncio.to_thread(self._look, stamps)
        for number in changed:
            self._loads.pop(number, None)
        for number in sorted(self.present, reverse=True):
            if isinstance(loaded := await self.get(number), Servable):
                if self.default and self.default is not loaded:
                    self._announce(f"{self._source.name} is now at version {number}")
                self.default = loaded
                return

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            with suppress(OSError):  # The folder is being moved. What is loaded goes on.
                await self.refresh()

    def _look(self, stamps: Mapping[int, Stamp]) -> tuple[Mapping[int, Path], list[int]]:
        present = self._source.versions()
        changed = [n for n in stamps if n not in present or _stamp(present[n]) != stamps[n]]
        return present, changed

    async def _load(self, number: int, path: Path) -> Servable | ArenaError:
        try:
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._threads.loader, self._prepare, number, path)
        except Exception as error:
            if self.default:
                self._announce(f"warning: version {number} is not served: {error}")
            return error if isinstance(error, ArenaError) else ArenaError(f"{path}: {error}")

    def _prepare(self, number: int, path: Path) -> Servable:
        functions = saved_model.load(path)
        manifest = parse_manifest(functions.manifest, path)
        shapes = {**manifest.signatures, MANIFEST_SIGNATURE: _MANIFEST_SHAPES}
        batchers = {}
        for name, signature in shapes.items():
            run = partial(_run, functions.signatures[name])
            # The first call is by far the slowest, and no request should be it.
            run({key: np.zeros((1, *row), np.float32) for key, row in signature["inputs"].items()})
            batchers[name] = Batcher(run, self._threads.max_rows, self._threads.runner)
        digest = hashlib.sha256(functions.manifest).hexdigest()
        return Servable(number, digest, shapes, batchers, functions)


def _run(function: Callable[..., Mapping[str, Any]], inputs: Arrays) -> Arrays:
    return {name: tensor.numpy() for name, tensor in function(**inputs).items()}


def _stamp(path: Path) -> Stamp:
    """What changes when a version's folder is replaced, or is still being copied into place."""
    with suppress(OSError):
        found = (file.stat() for file in sorted(path.rglob("*")))
        return tuple((each.st_ino, each.st_size, each.st_mtime_ns) for each in found)
    return ()
