"""Scheduling language models' matches: each worker plays several at once, one in each slot."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from math import inf
from time import monotonic
from typing import Any

from arena.core.errors import ArenaError
from arena.core.game import Game
from arena.core.match import Play
from arena.core.notes import format_cost
from arena.store.db.database import Database
from arena.store.db.url import Location
from arena.store.log.usage import load_answers, save_answers
from arena.tournament.concurrent.matches import (
    WorkerReply,
    WorkerRequest,
    needs_process,
    request_caps,
)
from arena.tournament.jobs import Job, MatchSpec, Setup
from arena.workers.pool import Workers

HAND_BACK_SECONDS = 1.0
"""A match that cannot begin yet goes back to the queue after this, as it may be unwanted."""
FIRST_MATCHES = 2
"""Under a budget, so many are played before anything is known of what a match costs."""

_PROCESSES = "processes"


class OverBudget(ArenaError):
    """The run has spent its `max_cost`."""


@dataclass(eq=False)
class Slot:
    """Holds one job: a match that waits on a server, or any other."""

    number: int
    most_jobs: int = 1
    job: Any = None
    since: float = 0.0
    needs: Counter[str] | None = None
    """How many requests it may have open at each server. None if it waits on none."""


class Slots:
    """`Workers` for a tournament with language models. It also stores their answers.

    `max_requests` holds across machines: a match starts only if its server would stay within the
    cap with every open match asking at once.
    """

    def __init__(
        self,
        workers: Workers,
        setup: Setup,
        game: Game,
        db: Location,
        concurrency: int | None,
        max_cost: float | None,
    ) -> None:
        self._workers, self._setup, self._game, self._db = workers, setup, game, db
        self._concurrency, self._max_cost = concurrency, inf if max_cost is None else max_cost
        self._database: Database | None = None
        self._slots: list[Slot] = []
        self._queue: list[Slot] = []
        self._held = defaultdict[Hashable, set[Slot]](set)
        self._open: set[Slot] = set()
        self._in_use, self._caps = Counter[str](), request_caps(setup.programs)
        self._spent, self._finished, self._finished_cost = 0.0, 0, 0.0

    def close(self) -> None:
        if self._database:
            self._database.close()

    def count(self) -> int:
        return self._concurrency or self._workers.count()

    def idle(self) -> list[Slot]:
        self._slots += map(Slot, range(len(self._slots), self.count()))
        return [slot for slot in self._slots[: self.count()] if slot.job is None]

    def send(self, worker: Slot, request: Any) -> None:
        (worker.job,), worker.since = request, monotonic()
        worker.needs = self._needs(worker.job)
        self._queue.append(worker)

    def receive(self) -> list[tuple[Slot, Any]]:
        if self._spent >= self._max_cost and self._queue and not any(self._held.values()):
            raise OverBudget(
                f"Stopped at a cost of {format_cost(self._spent)}. The same command spends as "
                "much again, and pays for no answer twice."
            )
        self._dispatch()
        answered: list[tuple[Slot, Any]] = []
        reports = self._workers.receive()
        if answers := [answer for _, report in reports if report for answer in report.answers]:
            self._open_database().write(partial(save_answers, given=answers))
            self._spent += sum(answer.get("cost", 0.0) for *_, answer in answers)
        for worker, report in reports:
            answered += self._take(worker, report)
        if not answered:  # Otherwise the freed slots are filled first.
            self._dispatch()
        for slot in [one for one in self._queue if monotonic() > one.since + HAND_BACK_SECONDS]:
            self._queue.remove(slot)
            answered.append((slot, {}))
        for slot, _ in answered:
            slot.job = None
        return answered

    def _needs(self, job: Job) -> Counter[str] | None:
        programs = [self._setup.programs[n] for n in job.programs] if type(job) is MatchSpec else []
        urls = [program.endpoint.url for program in programs if program.endpoint]
        if not urls:
            return None
        needs = Counter(urls if self._game.simultaneous else set(urls))
        needs[_PROCESSES] = sum(map(needs_process, programs))
        return needs

    def _dispatch(self) -> None:
        for worker in sorted(self._workers.idle(), key=lambda worker: len(self._held[worker])):
            held, begun = self._held[worker], list[Slot]()
            share = -(-self.count() // max(1, self._workers.count()))
            for slot in self._queue:
                if len(held) < share and self._may_begin(slot):
                    held.add(slot)
                    begun.append(slot)
                    if slot.needs:
                        self._open.add(slot)
                        self._in_use.update(slot.needs)
            if held:
                self._queue = [slot for slot in self._queue if slot not in held]
                self._workers.send(worker, self._request(begun, held))

    def _may_begin(self, slot: Slot) -> bool:
        if not slot.needs:
            return True
        if self._spent >= self._max_cost:
            return False
        if self._open and self._max_cost < inf:
            # No more are begun than the budget should see to their end.
            if not self._finished:
                return len(self._open) < FIRST_MATCHES and self._has_room(slot.needs)
            mean = self._finished_cost / self._finished
            if self._finished_cost + mean * (len(self._open) + 1) > self._max_cost:
                return False
        return self._has_room(slot.needs)

    def _has_room(self, needs: Counter[str]) -> bool:
        caps = self._caps | {_PROCESSES: self._setup.capacity * self._workers.count()}
        used = self._in_use
        return all(not used[key] or used[key] + n <= caps.get(key, inf) for key, n in needs.items())

    def _request(self, begun: list[Slot], held: set[Slot]) -> WorkerRequest:
        ids = [slot.job.id for slot in begun if slot.needs]
        kept = self._open_database().read(partial(load_answers, match_ids=ids)) if ids else {}
        matches = {one.number: (one.job, kept.get(one.job.id, {})) for one in begun if one.needs}
        others = sorted((one for one in held if not one.needs), key=lambda one: one.job.order)
        return WorkerRequest(
            matches, {one.number: one.job for one in others}, self._spent >= self._max_cost
        )

    def _take(self, worker: Hashable, report: WorkerReply | None) -> list[tuple[Slot, Any]]:
        """The slots that a report frees, each with a worker's answer. None is a lost worker's."""
        results = (
            dict.fromkeys(slot.number for slot in self._held[worker])
            if report is None
            else report.results
        )
        answered: list[tuple[Slot, Any]] = []
        for number, result in results.items():
            self._held[worker].remove(slot := self._slots[number])
            self._open.discard(slot)
            self._in_use.subtract(slot.needs or {})
            if slot.needs and isinstance(result, Play):
                self._finished += 1
                self._finished_cost += sum(used.cost for used in result.usage if used)
            was_halted = slot.needs and result is None
            answered.append((slot, None if report is None else {} if was_halted else {0: result}))
        return answered

    def _open_database(self) -> Database:
        self._database = self._database or Database(self._db, create=True)
        return self._database
