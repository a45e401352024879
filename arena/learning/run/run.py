"""One `arena train`: its budget, its folder, and what a trainer calls to keep its work."""

from __future__ import annotations

import signal
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from math import inf
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

import arena
from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.game_properties import require_listed_actions
from arena.core.registry import installed
from arena.core.specs import Spec
from arena.core.training import Trainer
from arena.learning.run import model_writer
from arena.learning.run.model_writer import CHECKPOINT_FILE, Arrays, pack, to_json, write_file
from arena.models.folder import FORMAT, RUN_FILE, Manifest, find_version

WRITES_IN_FLIGHT = 4
LARGEST_BUDGET = 2**53
"""Seconds or steps. A checkpoint's floats cannot hold more exactly, so more means no limit."""

_PROGRESS_KEY, _SOURCE_KEY = "run/progress", "run/source"
_FROM = "--from"


@dataclass(frozen=True)
class Budget:
    """How much one command trains. It stops at whichever limit comes first."""

    seconds: float = inf
    steps: float = inf


@dataclass(eq=False)
class Run:
    """The `TrainingRun` that a trainer is handed, with more that only the built-in ones use."""

    game: Game
    path: Path
    _identity: Mapping[str, Any]
    _budget: Budget
    source: Path | None
    _watch: Callable[[Run], None]
    db: str | None = None
    """What `--db` names, for a trainer that learns from stored matches."""
    scheduler: str | None = None
    """What `--scheduler` names. A trainer that starts no actor pool is refused."""

    def __post_init__(self) -> None:
        path, source = self.path, self.source
        self.has_actor_pool = False
        self.steps = 0
        self.status: dict[str, float] = {}
        self.interrupted = False
        self.version = max((int(p.name) for p in path.glob("*/") if p.name.isdecimal()), default=-1)
        """The newest version that has been published, or -1."""
        self.checkpoint = model_writer.read_checkpoint(path)
        self._earlier_seconds = 0.0
        self._began: float | None = None
        self._origin = (0.0, 0)
        """The seconds and steps from which the budget counts."""
        self._writer = ThreadPoolExecutor(1, "export")
        self._writing: deque[Future[None]] = deque()
        self._commit = _git_commit()
        self._started_from = "@".join(source.resolve().parts[-2:]) if source else ""
        if self.checkpoint is not None:
            self._started_from = str(self.checkpoint.get(_SOURCE_KEY, ""))
            self._resume(*self.checkpoint[_PROGRESS_KEY].tolist())

    @property
    def has_begun(self) -> bool:
        return self._began is not None

    @property
    def seconds(self) -> float:
        """All the training time so far, a resumed run's included."""
        return self._earlier_seconds + (0 if self._began is None else monotonic() - self._began)

    @property
    def progress(self) -> float:
        seconds, steps = self.seconds - self._origin[0], self.steps - self._origin[1]
        return min(1.0, max(seconds / self._budget.seconds, steps / self._budget.steps))

    def going(self) -> bool:
        if self._began is None:
            if self.scheduler is not None and not self.has_actor_pool:
                algorithm = self._identity["algorithm"]
                raise InputError(f"{algorithm} trains on one machine. Leave out --scheduler.")
            self._began = monotonic()
        self._watch(self)
        return self.progress < 1 and not self.interrupted

    def publish(
        self, agent: str, files: Mapping[str, bytes], signatures: Mapping[str, Any] | None = None
    ) -> None:
        """Write the next version, in the background. `agent` names the agent that plays it."""
        self.version += 1
        options = {key: value for key, value in self._identity.items() if key != _FROM}
        manifest = Manifest(
            format=FORMAT,
            agent=agent,
            algorithm=options.pop("algorithm"),
            game=options.pop("game"),
            rules_version=options.pop("rules_version"),
            version=self.version,
            steps=self.steps,
            seconds=round(self.seconds, 3),
            hyperparameters=options,
            signatures=signatures or {},
            arena_version=arena.__version__,
            git_commit=self._commit,
            started_from=self._started_from or None,
            files={},
        )
        self._write(lambda: model_writer.write_version(self.path, manifest, files))

    def save(self, arrays: Arrays) -> None:
        progress = np.array([self.seconds, self.steps, *self._origin, *astuple(self._budget)])
        own = {_PROGRESS_KEY: progress, _SOURCE_KEY: np.array(self._started_from)}
        self._write(lambda: write_file(self.path / CHECKPOINT_FILE, pack({**arrays, **own})))

    def flush(self, leaving: int = 0) -> None:
        """Wait for what is being written, and raise its failure if it failed."""
        while len(self._writing) > leaving:
            self._writing.popleft().result()

    def _write(self, write: Callable[[], None]) -> None:
        # The folder is marked only now, so that a refused command leaves it free for the next.
        if not (self.path / RUN_FILE).exists():
            write_file(self.path / RUN_FILE, to_json(self._identity))
        self.flush(leaving=WRITES_IN_FLIGHT - 1)
        self._writing.append(self._writer.submit(write))

    def _resume(self, seconds: float, steps: float, *stretch: float) -> None:
        """An interrupted command spends what it had left. Any other gets a whole budget."""
        self._earlier_seconds, self.steps = seconds, int(steps)
        self._origin = (stretch[0], int(stretch[1]))
        if Budget(*stretch[2:]) != self._budget or self.progress >= 1:
            self._origin = (seconds, self.steps)


def train(
    algorithm: str,
    game: Game,
    out: Path,
    budget: Budget,
    options: Mapping[str, Any] | None = None,
    source: str | Path | None = None,
    watch: Callable[[Run], None] = lambda run: None,
    db: str | None = None,
    scheduler: str | None = None,
) -> Run:
    """Train into the folder `out`, or resume the same run there. Returns the finished run."""
    if not (budget.seconds > 0 and budget.steps > 0):
        raise InputError("--minutes and --steps must be more than 0")
    budget = Budget(*(inf if limit > LARGEST_BUDGET else limit for limit in astuple(budget)))
    require_listed_actions(game, algorithm)
    start = None if source is None else find_version(source, game)[0]
    factory, settings = installed().resolve("trainer", Spec(algorithm, options=options or {}))
    trainer: Trainer = factory(**settings)
    identity = {"algorithm": algorithm, "game": str(game), "rules_version": str(game.version)}
    identity |= {_FROM: str(source or "nothing"), **settings}
    adjustable = {*getattr(trainer, "adjustable", ()), *(() if source else [_FROM])}
    with model_writer.claim(out, {key: identity[key] for key in identity if key not in adjustable}):
        run = Run(game, out, identity, budget, start, watch, db, scheduler)
        with _stop_on_signal(run):
            try:
                trainer.train(run)
            except MemoryError as error:
                raise InputError(
                    f"{algorithm} ran out of memory. Lower its sizes. {error}"
                ) from error
            finally:
                run.flush()
    return run


@contextmanager
def _stop_on_signal(run: Run) -> Iterator[None]:
    """Ctrl-C or SIGTERM ends the loop at its next turn, so it saves. A second is not caught."""

    def restore() -> None:
        for number, handler in previous.items():
            signal.signal(number, handler)

    def stop(*_: object) -> None:
        run.interrupted = True
        restore()
        if not run.has_begun:  # It may be waiting for workers, and has nothing to save.
            raise KeyboardInterrupt

    in_main_thread = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    previous = {number: signal.signal(number, stop) for number in signals}
    try:
        yield
    finally:
        restore()


def _git_commit() -> str | None:
    """The commit checked out where the command is run, if there is one."""
    try:
        found = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True)
    except OSError:
        return None
    return found.stdout.strip() if found.returncode == 0 else None
