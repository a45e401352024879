"""Spreading jobs over workers, whatever those workers are."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from itertools import islice, takewhile
from operator import attrgetter
from time import monotonic
from typing import Any, TypeVar

from arena.core.errors import MachineError, Unavailable
from arena.core.registry import load_game
from arena.hosting.host import require
from arena.hosting.threads import default_threads
from arena.tournament.batching import Batcher
from arena.tournament.concurrent.matches import OpenMatches, WorkerRequest
from arena.tournament.jobs import Job, Setup, WorkerContext
from arena.tournament.retries import Retries
from arena.workers.dask.requirements import needs_and_snapshots
from arena.workers.local import available_cores
from arena.workers.pool import Workers, start_workers
from arena.workers.process import WorkerSpec

SLICE_SECONDS = 0.25
"""A worker reports this often, which is also about all that a killed run loses."""
CLUSTER_SLICE_SECONDS = 2.0
"""Longer on a cluster, where a worker stands idle for tens of milliseconds between slices."""
MAX_BATCH = 1000
MAX_LOSSES = 5
"""A job that is lost with its worker this often is taken to be the cause."""
ADVICE = "No agent is charged, and the same command plays what is missing."

J = TypeVar("J", bound=Job)


class WorkerError(MachineError):
    """A failure on the workers' side, after which the database can still be written."""


class Unfinished(WorkerError):
    """Some jobs stayed unavailable for as long as they were tried again."""


def start_executor(
    setup: Setup, workers: int | None, scheduler: str | None = None
) -> AbstractContextManager[Workers]:
    """Workers that answer a batch of jobs with the results of those that they had time for."""
    advice = ADVICE
    if setup.isolation == "inline":
        advice += ' An inline agent may have ended it: try isolation = "process".'
    threads = setup.limits.threads or 1
    if scheduler is None:
        cores = max(1, available_cores() // workers) if workers else threads
        worker_spec = WorkerSpec(
            partial(_start_worker, setup, cores, SLICE_SECONDS), advice, threads=threads
        )
    else:
        worker_spec = WorkerSpec(
            partial(_start_worker, setup, threads, CLUSTER_SLICE_SECONDS),
            advice,
            *needs_and_snapshots(load_game(setup.game), setup.programs),
            threads,
        )
    return start_workers(worker_spec, workers, scheduler)


@contextmanager
def _start_worker(setup: Setup, cores: int, seconds: float) -> Iterator[Callable[[Any], Any]]:
    default_threads(cores, setup.limits.threads)
    require(setup.isolation)
    with WorkerContext(setup) as context, closing(OpenMatches(context)) as matches:
        run = partial(run_slice, context, Batcher(context), seconds)
        yield (
            lambda asked: (
                matches.exchange(asked, run) if type(asked) is WorkerRequest else run(asked)
            )
        )


def run_slice(
    context: WorkerContext, batcher: Batcher, seconds: float, jobs: list[Job]
) -> dict[int, Any]:
    """Run jobs for one slice of time: the first, and perhaps not all. Results are by place."""
    deadline = monotonic() + seconds
    results: dict[int, Any] = batcher.play(jobs)
    for place, job in enumerate(jobs):
        if place not in results:
            if place and monotonic() > deadline:
                break
            try:
                results[place] = job.run(context)
            except Unavailable as error:
                results[place] = error
    return results


def run_jobs(
    executor: Workers, jobs: Iterable[J], wanted: Callable[[J], bool] = lambda job: True
) -> Iterator[list[tuple[J, Any]]]:
    """Yield jobs with their results as they finish, and an empty list now and then meanwhile.

    Quick jobs travel in large batches and slow ones singly, with no need to know which is which:
    what a worker has no time for comes back to the queue, as does all that a lost worker held. A
    job that is not `wanted` holds up those behind it, and ends the run if it is still not wanted
    once all that ran have been seen. One that is `Unavailable` is tried again later, and if it
    stays so the run ends with `Unfinished`.
    """
    retries = Retries[J]()
    source, queue = iter(jobs), list[J]()
    sizes: dict[Hashable, int] = {}
    running: dict[Hashable, list[J]] = {}
    finished: list[tuple[J, Any]] = []
    lost: list[J] = []

    def may_start(job: J) -> bool:
        return not retries.exhausted and wanted(job)

    while True:
        idle = executor.idle()
        queue[:0] = retries.due()
        for place, worker in enumerate(idle):
            size = sizes.get(worker, 1)
            # The last jobs are shared out, in case they turn out to be slow.
            sharers = len(idle) - place + len(running)
            if retries.has_room:
                queue.extend(islice(source, max(0, size * sharers - len(queue))))
            share = min(size, -(-len(queue) // sharers))
            if batch := list(takewhile(may_start, islice(queue, share))):
                del queue[: len(batch)]
                running[worker] = batch
                executor.send(worker, batch)
        yield finished  # Only now, so that the workers are busy while the caller stores these.
        if not running:
            if not queue and retries.has_room:  # There may be no worker to have drawn one.
                queue = list(islice(source, 1))
            if not (queue and may_start(queue[0])) and not retries.wait(may_start):
                break
        try:
            answers = executor.receive()
        except MachineError as error:
            raise WorkerError(*error.args) from error
        finished, unplayed = [], []
        for worker, answer in answers:
            batch, results = running.pop(worker), answer or {}
            if answer is None:
                lost.append(batch[0])
                if lost.count(batch[0]) == MAX_LOSSES:
                    raise WorkerError(f"one match was lost {MAX_LOSSES} times. {ADVICE}")
            for place, job in enumerate(batch):
                if place not in results:
                    unplayed.append(job)
                elif isinstance(result := results[place], Unavailable):
                    retries.add(job, str(result))
                else:
                    finished.append((job, result))
            if finished:
                retries.note_success()
            grown = 4 * len(results) if len(results) == len(batch) else len(results)
            sizes[worker] = min(max(grown, 1), getattr(worker, "most_jobs", MAX_BATCH))
        if unplayed:
            queue = sorted(unplayed + queue, key=attrgetter("order"))
    if reason := retries.failure():
        raise Unfinished(f"{reason} {ADVICE}")
