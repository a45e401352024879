"""Spreading jobs over workers, whatever those workers are."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice, takewhile
from operator import attrgetter
from time import monotonic
from typing import Any, Protocol, TypeVar

from arena.tournament.jobs import Job, Venue

SLICE_SECONDS = 0.25
"""A worker reports this often, which is also about all that a killed run loses."""
MAX_BATCH = 1000

J = TypeVar("J", bound=Job)


class Executor(Protocol):
    """A set of workers, each of which runs one slice at a time."""

    def idle(self) -> Sequence[Hashable]:
        """The workers that have nothing to do."""

    def send(self, worker: Any, jobs: Sequence[Job]) -> None:
        """Have a worker call `run_slice` on these jobs."""

    def receive(self) -> Sequence[tuple[Hashable, Sequence[Any]]]:
        """Wait a moment for slices to end. Returns each one's worker and results."""


def run_slice(venue: Venue, jobs: Sequence[Job]) -> list[Any]:
    """Run jobs in order for one slice of time: at least one, and perhaps not all."""
    results, deadline = [], monotonic() + SLICE_SECONDS
    for job in jobs:
        results.append(job.run(venue))
        if monotonic() > deadline:
            break
    return results


def run_jobs(
    executor: Executor, jobs: Iterable[J], wanted: Callable[[J], bool] = lambda job: True
) -> Iterator[list[tuple[J, Any]]]:
    """Yield jobs with their results as they finish, and an empty list now and then meanwhile.

    Quick jobs travel in large batches and slow ones singly, with no need to know which is which:
    what a worker has no time for comes back to the queue. A job that is not `wanted` holds up
    those behind it, and ends the run if it is still not wanted once all that ran have been seen.
    """
    source, queue = iter(jobs), list[J]()
    sizes: dict[Hashable, int] = {}
    running: dict[Hashable, list[J]] = {}
    finished: list[tuple[J, Any]] = []
    while True:
        idle = executor.idle()
        for place, worker in enumerate(idle):
            size = sizes.get(worker, 1)
            # The last jobs are shared out, in case they turn out to be slow.
            sharers = len(idle) - place + len(running)
            queue.extend(islice(source, max(0, size * sharers - len(queue))))
            share = min(size, -(-len(queue) // sharers))
            if batch := list(takewhile(wanted, islice(queue, share))):
                del queue[: len(batch)]
                running[worker] = batch
                executor.send(worker, batch)
        yield finished  # Only now, so that the workers are busy while the caller stores these.
        if idle and not running and not (queue and wanted(queue[0])):
            return
        finished = []
        for worker, results in executor.receive():
            batch = running.pop(worker)
            finished += zip(batch, results, strict=False)
            queue = sorted(batch[len(results) :] + queue, key=attrgetter("order"))
            grown = 4 * len(results) if len(results) == len(batch) else len(results)
            sizes[worker] = min(max(grown, 1), MAX_BATCH)
