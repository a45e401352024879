"""`--dry-run`: how many matches a tournament lacks, and how long they will take."""

from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from random import Random
from time import monotonic

from sqlalchemy import Connection

from arena.store.db.bulk import LOOKUP_SIZE
from arena.store.db.database import Database, exists
from arena.store.db.url import Location
from arena.store.log.read import count_among
from arena.store.log.scopes import find_scope
from arena.store.log.void import stream_forfeits
from arena.store.log.write import match_numbers
from arena.tournament.dispatch import run_jobs
from arena.tournament.jobs import MatchSpec, Timed
from arena.tournament.plan import Plan

WALK_SECONDS = 3.0
TRIAL_SECONDS = 5.0
TRIAL_MATCHES = 2000


@dataclass(frozen=True)
class DryRun:
    """What a run of a tournament would do."""

    agents: int
    matches: int
    """For a schedule that follows results, the most that it may ask for."""
    stored: int
    """Less the forfeits that would be played again."""
    to_play: int
    workers: int
    seconds: float
    exact: bool
    """False if `stored`, and so `to_play`, is an estimate."""


def estimate(plan: Plan, db: Location, replay_faults: Collection[str] = ()) -> DryRun:
    """Count what the tournament lacks, and time a random sample of that, which is not stored."""
    with ExitStack() as stack:
        connection = None
        if exists(db):
            connection = stack.enter_context(stack.enter_context(Database(db)).reading())
        if connection and not ((pool := find_scope(connection, plan.pool)) and pool.matches):
            connection = None
        own = find_scope(connection, plan.pool, plan.name) if connection else None
        entrants, forfeits = set(plan.lineup.entrants), set[str]()
        if connection and own and replay_faults:
            found = stream_forfeits(connection, own, replay_faults)
            forfeits = {match.id for match in found if entrants.issuperset(match.entrants)}
        walked, stored, sample = _walk(plan, connection, forfeits)
        exact = connection is None or walked >= plan.planned
        if connection and own and not exact:
            held = count_among(connection, own, entrants) - len(forfeits)
            stored = max(stored, min(held, plan.planned))
    to_play, workers = plan.planned - stored, plan.executor.count()
    seconds = to_play and to_play * _seconds_a_match(plan, sample) / max(1, min(workers, to_play))
    return DryRun(len(plan.playing), plan.planned, stored, to_play, workers, float(seconds), exact)


def _walk(
    plan: Plan, connection: Connection | None, forfeits: Collection[str]
) -> tuple[int, int, list[MatchSpec]]:
    """Look up as much of the first round as time allows.

    Returns how many matches that was, how many of them are stored and would stand, and a random
    sample of the others. If there are no others, stored ones stand in for those still to come.
    """
    specs = plan.match_specs.build(next(plan.schedule.rounds(plan.lineup), ()))
    rng, deadline = Random(0), monotonic() + WALK_SECONDS
    walked, missing, sample, stand_ins = 0, 0, list[MatchSpec](), list[MatchSpec]()
    while (page := list(islice(specs, LOOKUP_SIZE))) and not (walked and monotonic() > deadline):
        known = match_numbers(connection, [one.id for one in page]) if connection else {}
        walked, stand_ins = walked + len(page), page
        for spec in page:
            if spec.id not in known or spec.id in forfeits:  # Reservoir sampling.
                missing += 1
                sample.insert(rng.randrange(missing), spec)
                del sample[TRIAL_MATCHES:]
    return walked, walked - missing, sample or stand_ins


def _seconds_a_match(plan: Plan, sample: list[MatchSpec]) -> float:
    """The mean time that one worker spends on one of these. A language model's count as none."""
    deadline = monotonic() + TRIAL_SECONDS
    remote = {place for place, one in plan.playing.items() if one.program and one.program.endpoint}
    local = [spec for spec in sample if remote.isdisjoint(spec.programs)]
    jobs = (Timed(order, spec) for order, spec in enumerate(local))
    finished = run_jobs(plan.executor, jobs, lambda job: monotonic() < deadline)
    times = [seconds for batch in finished for _, seconds in batch]
    return sum(times) / max(1, len(times)) * len(local) / max(1, len(sample))
