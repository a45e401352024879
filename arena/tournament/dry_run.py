"""`--dry-run`: how many matches a tournament lacks, and how long they will take."""

from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from random import Random
from time import monotonic

from arena.store.db.bulk import LOOKUP_SIZE
from arena.store.db.database import Database, exists
from arena.store.db.url import Location
from arena.store.log.write import match_numbers
from arena.tournament.dispatch import run_jobs
from arena.tournament.jobs import Booking, Timed
from arena.tournament.plan import Plan

TRIAL_SECONDS = 5.0
TRIAL_MATCHES = 2000


@dataclass(frozen=True)
class Estimate:
    agents: int
    matches: int
    """For a schedule that follows results, the most that it may ask for."""
    stored: int
    to_play: int
    workers: int
    seconds: float


def estimate(plan: Plan, db: Location) -> Estimate:
    """Count what the first round lacks, and time a random sample of it, which is not stored."""
    bookings = plan.booker.book(next(plan.schedule.rounds(plan.lineup), ()))
    rng, sample, stored = Random(0), list[Booking](), 0
    with ExitStack() as stack:
        connection = None
        if exists(db):
            connection = stack.enter_context(stack.enter_context(Database(db)).reading())
        missing = 0
        while page := list(islice(bookings, LOOKUP_SIZE)):
            known = match_numbers(connection, [one.id for one in page]) if connection else {}
            stored += len(known)
            for booking in (one for one in page if one.id not in known):  # Reservoir sampling.
                missing += 1
                sample.insert(rng.randrange(missing), booking)
                del sample[TRIAL_MATCHES:]
    to_play, workers = plan.planned - stored, plan.executor.count()
    seconds = to_play * _seconds_a_match(plan, sample) / max(1, min(workers, to_play))
    return Estimate(len(plan.playing), plan.planned, stored, to_play, workers, seconds)


def _seconds_a_match(plan: Plan, sample: list[Booking]) -> float:
    """The mean time that one worker spends on one of these."""
    deadline = monotonic() + TRIAL_SECONDS
    jobs = (Timed(order, booking) for order, booking in enumerate(sample))
    finished = run_jobs(plan.executor, jobs, lambda job: monotonic() < deadline)
    times = [seconds for batch in finished for _, seconds in batch]
    return sum(times) / max(1, len(times))
