from typing import NamedTuple

import pytest

from arena.tournament.dispatch import WorkerError, run_jobs


class Job(NamedTuple):
    order: int


class Fragile:
    """One worker, which dies on any batch that holds job 7, as often as it has `deaths` left."""

    def __init__(self, deaths):
        self.deaths, self.batch = deaths, None

    def idle(self):
        return [] if self.batch else ["only"]

    def send(self, worker, batch):
        self.batch = batch

    def receive(self):
        batch, self.batch = self.batch, None
        if Job(7) in batch and self.deaths:
            self.deaths -= 1
            return [("only", None)]
        return [("only", {place: job.order for place, job in enumerate(batch)})]


def results(workers):
    return [result for done in run_jobs(workers, map(Job, range(20))) for _, result in done]


def test_what_a_lost_worker_held_is_run_again_once_each():
    assert results(Fragile(deaths=4)) == list(range(20))


def test_a_job_that_keeps_ending_its_worker_stops_the_run():
    with pytest.raises(WorkerError, match="lost 5 times"):
        results(Fragile(deaths=100))
