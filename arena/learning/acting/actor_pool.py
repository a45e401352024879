"""Workers that are sent the newest network, and answer with what they played."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any, Protocol, TypeAlias

import numpy as np

from arena.core.game import Game
from arena.core.registry import load_game
from arena.hosting.packaging.program import Program
from arena.learning.run.run import Run
from arena.workers.dask.requirements import game_need, program_needs
from arena.workers.pool import Role, Workers
from arena.workers.start import start_workers

MakeWorker: TypeAlias = Callable[[Game, np.random.Generator], Callable[[Any], Any]]
"""Makes a worker: a function from a request to an answer, which may keep games in progress.

It is pickled, so its module should not import TensorFlow, which would cost each worker ten seconds.
"""


class Crew(Protocol):
    def exchange(self, request: Any) -> list[Any]:
        """Wait for answers, and leave every free worker at work on this request.

        So an answer may be to an earlier request. There may be none, after a short wait.
        """


@contextmanager
def hire(run: Run, workers: int, make_worker: MakeWorker, seed: int) -> Iterator[Crew]:
    """The run's cluster, or else that many worker processes, or with 0, one in this process."""
    if workers or run.scheduler is not None:
        with hire_processes(run, workers, make_worker, seed) as crew:
            yield crew
    else:
        yield _Alone(make_worker(run.game, np.random.default_rng([seed, run.steps, 1])))


@contextmanager
def hire_processes(
    run: Run, workers: int, make_worker: MakeWorker, seed: int, programs: Sequence[Program] = ()
) -> Iterator["Processes"]:
    """`programs` are the agents that `make_worker` holds, whose files must go where it does."""
    game, remote = run.game, run.scheduler is not None
    role = Role(
        partial(_take_up, make_worker, game.spec or game),
        "The same command resumes from the last checkpoint.",
        (*([game_need(game.spec)] if game.spec and remote else []), *program_needs(programs)),
        tuple(folder for program in programs for folder in program.snapshots),
    )
    with start_workers(role, None if remote else workers, run.scheduler) as started:
        run.has_crew = True
        yield Processes(started, [seed, run.steps, 1])


class Processes:
    """Worker processes, here or on a cluster. Each has a generator of its own."""

    def __init__(self, workers: Workers, entropy: Sequence[int]) -> None:
        self._workers = workers
        self._seeds = ([*entropy, number] for number in count(1))

    def idle(self) -> Sequence[Hashable]:
        return self._workers.idle()

    def send(self, worker: Hashable, request: Any) -> None:
        self._workers.send(worker, (next(self._seeds), request))

    def receive(self) -> Sequence[tuple[Hashable, Any]]:
        """Wait a moment for answers, and return each with its worker. A lost one answers None."""
        return self._workers.receive()

    def assign(self, request: Any) -> None:
        for worker in self.idle():
            self.send(worker, request)

    def collect(self) -> list[Any]:
        return [answer for _, answer in self.receive() if answer is not None]

    def exchange(self, request: Any) -> list[Any]:
        self.assign(request)
        answers = self.collect()
        self.assign(request)
        return answers


class _Alone:
    def __init__(self, worker: Callable[[Any], Any]) -> None:
        self._worker = worker

    def exchange(self, request: Any) -> list[Any]:
        return [self._worker(request)]


@contextmanager
def _take_up(make_worker: MakeWorker, game: Game | str) -> Iterator[Callable[[Any], Any]]:
    """Every process starts alike, so its worker is made only when a request brings it a seed."""
    rules, worker = load_game(game) if isinstance(game, str) else game, None

    def answer(message: tuple[Sequence[int], Any]) -> Any:
        nonlocal worker
        seed, request = message
        if worker is None:
            worker = make_worker(rules, np.random.default_rng(seed))
        return worker(request)

    yield answer
