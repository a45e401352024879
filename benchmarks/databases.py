"""One coordinator's intake: how many matches a second it can store and rate, in each database."""

import os
import pickle
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from arena.core.limits import Limits
from arena.store.db.database import Database
from arena.tournament.config import load_config
from arena.tournament.jobs import Setup, WorkerContext
from arena.tournament.plan import make_plan
from arena.tournament.runner import Run
from benchmarks import Figure
from tests.postgres import new_database, private_server

STOCK = 2_000


def measure(matches=50_000, turns=3):
    """Medians of turns, each of which times SQLite, PostgreSQL and play in that order.

    The runner plays a tournament of two `random` agents at Connect Four into a new database, with
    workers that answer at once from a stock of real games. The time takes in all that a coordinator
    does: spec, pickling, storing, and rating during the run and at its end. The server is
    ARENA_POSTGRES, or else a private one with PostgreSQL's defaults, so each commit is flushed.
    The inline rate is that of one core that plays those games and stores nothing.
    """
    agents = [{"use": "random", "name": name} for name in ("one", "other")]
    keys = {"game": "connect_four", "agents": agents, "games": matches, "isolation": "inline"}
    with (
        TemporaryDirectory() as folder,
        server_url() as server,
        make_plan(load_config(keys | {"seed": 1}), Path(folder, "none.db"), workers=1) as plan,
    ):
        stock, _ = play_inline(plan)
        rates = []
        for turn in range(turns):
            with new_database(server) as url:
                stored = [intake(plan, db, stock) for db in (Path(folder, f"{turn}.db"), url)]
            rates.append((*stored, play_inline(plan)[1]))
    sqlite, postgres, inline = map(median, zip(*rates, strict=True))
    yield Figure(
        "Matches a second that one coordinator stores and rates, PostgreSQL against SQLite",
        "0.5 times or more",
        f"{postgres / sqlite:.2f} times ({postgres:,.0f} against {sqlite:,.0f})",
        postgres >= sqlite / 2,
    )
    yield Figure(
        "The same on PostgreSQL, against the games that one core plays inline",
        "more",
        f"{postgres / inline:.2f} times ({postgres:,.0f} against {inline:,.0f})",
        postgres > inline,
    )


class InstantWorkers:
    """Two workers that take no time, but whose jobs and results are still pickled."""

    def __init__(self, stock):
        self._stock, self._answers, self._sent = stock, {}, {}

    def idle(self):
        return [worker for worker in range(2) if worker not in self._sent]

    def send(self, worker, jobs):
        pickle.dumps(jobs)
        self._sent[worker] = len(jobs)

    def receive(self):
        """One worker's answer, since real ones seldom finish together."""
        for worker in list(self._sent)[:1]:
            size = self._sent.pop(worker)
            if (worker, size) not in self._answers:
                plays = islice(cycle(self._stock[worker::2]), size)
                self._answers[worker, size] = pickle.dumps(dict(enumerate(plays)))
            return [(worker, pickle.loads(self._answers[worker, size]))]
        return []


def intake(plan, db, stock):
    with Database(db, create=True) as database:
        began = perf_counter()
        run = Run(replace(plan, executor=InstantWorkers(stock)), database)
        run.play()
        seconds = perf_counter() - began
        assert [row.games for row in run.summary().standings] == [plan.planned] * 2
    return plan.planned / seconds


def play_inline(plan):
    """The first games of the schedule, and how many of them were played a second."""
    specs = list(islice(plan.match_specs.build(next(plan.schedule.rounds(plan.lineup))), STOCK))
    programs = tuple(candidate.program for candidate in plan.playing.values())
    with WorkerContext(
        Setup(plan.pool.game, Limits(), "inline", programs, 1, len(programs))
    ) as context:
        began = perf_counter()
        plays = [spec.run(context) for spec in specs]
        return plays, len(plays) / (perf_counter() - began)


@contextmanager
def server_url():
    if "ARENA_POSTGRES" in os.environ:
        yield os.environ["ARENA_POSTGRES"]
    else:
        with private_server() as server:
            yield server.url
