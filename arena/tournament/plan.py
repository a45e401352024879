"""Everything that is settled before the first match, so that bad input costs nothing."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from arena.core.errors import InputError, located
from arena.core.game import Game
from arena.core.match import Pool
from arena.core.registry import installed, load_game
from arena.core.seat import Refusal
from arena.core.specs import parse_spec
from arena.hosting.host import require
from arena.hosting.packaging.run_folder import snapshot_folder
from arena.hosting.packaging.snapshots import is_litter
from arena.models.pins import Pins
from arena.store.db.database import Database, exists
from arena.store.db.url import Location, file_of
from arena.store.log.tournaments import Entry, list_tournaments
from arena.tournament.config import Config
from arena.tournament.dispatch import run_jobs, start_executor
from arena.tournament.entrants import Candidate, gather
from arena.tournament.jobs import Setup, Tryout
from arena.tournament.match_spec import Booker
from arena.tournament.openings import open_book
from arena.tournament.schedule import Lineup, Schedule
from arena.workers.pool import Workers

WARM_PROCESSES = 32
"""For each worker: enough for a round robin's two blocks."""


@dataclass(frozen=True)
class Plan:
    """A tournament that is ready to play, with its workers started."""

    name: str
    pool: Pool
    entries: tuple[Entry, ...]
    pins: Pins
    lineup: Lineup
    schedule: Schedule
    planned: int
    booker: Booker
    playing: dict[int, Candidate]
    """By their program's place in the workers' setup."""
    executor: Workers


@contextmanager
def make_plan(
    config: Config,
    db: Location,
    workers: int | None = None,
    scheduler: str | None = None,
    schedule: Schedule | None = None,
) -> Iterator[Plan]:
    """Check a tournament, snapshot its code and try out its agents. Writes no database."""
    keys = config.keys
    with located(config.where("game")):
        game = load_game(keys.game)
    with located(config.where("limits")):
        limits = keys.limits.resolve()
    if scheduler is None:  # A cluster's workers each check their own machine.
        with located(config.where("isolation")):
            require(keys.isolation)
    with located(config.where("openings")):
        book = open_book(game, keys.openings, config.folder)
    with located(config.where("schedule")):
        schedule = schedule or _load_schedule(keys.schedule)
    if workers is not None and workers < 1:
        raise InputError(f"workers: should be at least 1, not {workers}")
    name, pool = keys.name or parse_spec(game.spec).target, Pool.of(game, limits)
    seed, pins = _recall(db, name, keys.seed)

    with snapshot_folder() as snapshots:
        candidates = gather(config, snapshots, pins)
        _check_database_is_apart(db, candidates)
        if book:
            _check_openings_suit(candidates)
        _check_count(config, game, candidates)
        programs = tuple(candidate.program for candidate in candidates if candidate.program)
        setup = Setup(game.spec, limits, keys.isolation, programs, seed, WARM_PROCESSES)
        with start_executor(setup, workers, scheduler) as executor:
            candidates = _try_out(executor, candidates)
            _check_count(config, game, candidates)
            loaded = enumerate(candidate for candidate in candidates if candidate.program)
            playing = {index: candidate for index, candidate in loaded if not candidate.set_aside}
            lineup = Lineup(
                tuple(candidate.entrant for candidate in playing.values()),
                game.players,
                keys.games,
                seed,
                frozenset(i for i, candidate in enumerate(playing.values()) if candidate.baseline),
                game.scoring,
            )
            with located(config.where("schedule")):
                planned = schedule.planned(lineup)
            booker = Booker(pool, lineup, list(playing), book, game.has_chance)
            entries = tuple(candidate.entry for candidate in candidates)
            yield Plan(
                name,
                pool,
                entries,
                pins,
                lineup,
                schedule,
                planned,
                booker,
                playing,
                executor,
            )


def _load_schedule(spec: str) -> Schedule:
    factory, options = installed().resolve("schedule", parse_spec(spec))
    schedule: Schedule = factory(**options)
    return schedule


def _recall(db: Location, name: str, seed: int | None) -> tuple[int, Pins]:
    """The seed that this name last used, and its models' versions if it has yet to finish."""
    earlier = []
    if exists(db):
        with Database(db) as database, database.reading() as connection:
            earlier = list_tournaments(connection, name)
    if seed is None:
        seed = earlier[-1].seed if earlier else secrets.randbits(128)
    return seed, dict(earlier[-1].pins) if earlier and earlier[-1].status != "finished" else {}


def _try_out(executor: Workers, candidates: list[Candidate]) -> list[Candidate]:
    """Set aside the submissions that do not start, and refuse a named agent that cannot load.

    A named agent that loads and then fails to start plays on, and forfeits each match.
    """
    places = [place for place, candidate in enumerate(candidates) if candidate.program]
    faults = {
        places[job.program]: fault
        for finished in run_jobs(executor, map(Tryout, range(len(places))))
        for job, fault in finished
        if fault
    }
    tried = list(candidates)
    for place, fault in sorted(faults.items()):
        candidate = candidates[place]
        if candidate.globbed:
            tried[place] = replace(candidate, set_aside=fault.reason, detail=fault.detail)
        elif isinstance(fault, Refusal):
            raise InputError(f"{candidate.where}: {candidate.name} cannot play: {fault.reason}")
    return tried


def _check_database_is_apart(db: Location, candidates: list[Candidate]) -> None:
    """Copied with an agent's folder, it would change the version and give away the seed."""
    if (file := file_of(db)) is None or is_litter(file.name):
        return
    for candidate in candidates:
        if candidate.path and candidate.path.resolve() in file.parents:
            raise InputError(
                f"{candidate.where}: the database {file} is inside the folder of {candidate.name}. "
                "Name one outside it with --db."
            )


def _check_openings_suit(candidates: list[Candidate]) -> None:
    for candidate in candidates:
        if candidate.program and not candidate.program.takes_openings:
            raise InputError(
                f"{candidate.where}: the protocol of {candidate.name} cannot set up a position. "
                "Remove the tournament's openings."
            )


def _check_count(config: Config, game: Game, candidates: list[Candidate]) -> None:
    count = sum(not candidate.set_aside for candidate in candidates)
    if count < game.players:
        reasons = "".join(
            f"\n  {c.name} is set aside: {c.set_aside}" for c in candidates if c.set_aside
        )
        raise InputError(
            f"{config.where('agents')}: {game} needs at least {game.players} agents, "
            f"and has {count}. Add {game.players - count} more.{reasons}"
        )
