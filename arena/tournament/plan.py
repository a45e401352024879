"""Checking a tournament and starting its workers, before any match is played or stored."""

import logging
import secrets
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sqlalchemy import Connection, select

from arena.core.errors import InputError, located
from arena.core.game import Game
from arena.core.game_files import origin_of
from arena.core.limits import Limits
from arena.core.match import Entrant, Match, Play, Pool
from arena.core.registry import installed, load_game
from arena.core.seat import Fault
from arena.core.snapshots import is_ignored, snapshot_folder
from arena.core.specs import parse_spec
from arena.hosting.host import require
from arena.hosting.packaging.program import Program
from arena.models.pins import Pins, shipped_versions
from arena.store import schema
from arena.store.db.database import Database, exists
from arena.store.db.url import Location, file_of
from arena.store.log.read import count_by_limits
from arena.store.log.scopes import Scope, find_scope
from arena.store.log.tournaments import Entry, Mark, begin_tournament, is_legacy, list_tournaments
from arena.tournament.candidates import Candidate
from arena.tournament.concurrent.slots import Slots
from arena.tournament.config import Config
from arena.tournament.dispatch import start_executor
from arena.tournament.entrants import Gatherer
from arena.tournament.jobs import MatchSpec, Setup
from arena.tournament.load_check import check_loading
from arena.tournament.marks import read_marks, with_baselines
from arena.tournament.match_spec import MatchSpecBuilder
from arena.tournament.openings import open_book
from arena.tournament.schedule import Lineup, Schedule
from arena.tournament.sides import BySeat, check_role, make_seating
from arena.workers.local import available_cores
from arena.workers.pool import Workers

WARM_PROCESSES = 48
"""The most idle agent processes that a worker keeps: enough for three of a round robin's blocks."""
MAX_LOCAL_WORKERS = 1024

_log = logging.getLogger("arena")


@dataclass(frozen=True)
class Plan:
    """A tournament that is ready to play, with its workers started."""

    name: str
    pool: Pool
    limits: Limits
    entries: tuple[Entry, ...]
    pins: Pins
    lineup: Lineup
    schedule: Schedule
    planned: int
    match_specs: MatchSpecBuilder
    playing: dict[int, Candidate]
    """By their program's place in the workers' setup."""
    executor: Workers
    marks: tuple[Mark, ...]
    file: Path | None

    def match(self, spec: MatchSpec, play: Play, played_at: float) -> Match:
        """The record of a match that a worker has played."""
        return Match(
            spec.id,
            self.pool,
            tuple([self._entrants[index] for index in spec.programs]),
            play,
            played_at,
            self.lineup.seed,
            spec.deal,
            len(spec.opening),
            spec.repetition,
            self.limits,
        )

    def begin(self, connection: Connection) -> Scope:
        """Record the start of a run, and return the tournament's scope."""
        file = str(self.file.absolute()) if self.file else None
        settings = self.entries, self.pins, self.planned, self.marks, file
        return begin_tournament(connection, self.name, self.pool, self.lineup.seed, *settings)

    @cached_property
    def _entrants(self) -> dict[int, Entrant]:
        return {index: candidate.entrant for index, candidate in self.playing.items()}


@dataclass(frozen=True)
class _History:
    """What the database holds from earlier runs."""

    seed: int | None = None
    """The one that this name last used."""
    pins: Pins = field(default_factory=dict)
    """Its models' versions, if it has yet to finish."""
    legacy: bool = False
    """Whether Arena 0.1.0 began it."""
    names: frozenset[str] = frozenset()
    """The tournament's and its entrants', which stay valid even if they would be refused now."""
    limits: tuple[tuple[Limits, int], ...] = ()
    """Those of the pool's matches, each with its count."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """Of every entrant in the database, each with the name that it first had."""


class TooFewEntrants(InputError):
    """Those who can play fill no table, or are too few for the schedule."""


class Entrants:
    """A tournament's entrants, each copied and tried once however many plans are made of them."""

    def __init__(self, snapshots: Path, watching: bool = False) -> None:
        self._snapshots, self._watching = snapshots, watching
        self._gatherer: Gatherer | None = None
        self._last: list[Candidate] = []
        self.pins: Pins = {}
        self.faults: dict[Program, Fault | None] = {}
        """What came of each load check."""
        self.uploads: Sequence[Candidate] = ()
        """A contest's entries, which play beside those that its file lists."""

    @property
    def are_new(self) -> bool:
        return self._gatherer is None

    def gather(self, config: Config, game: Game, history: _History) -> list[Candidate]:
        if self._gatherer is None:
            self.pins = history.pins
            shipped = shipped_versions(game, history.legacy)
            self._gatherer = Gatherer(config, self._snapshots, self.pins, history.versions, shipped)
        self._last = self._gatherer.gather(self._watching, self.uploads)
        return self._last

    def have_changed(self) -> bool:
        """Whether a checkpoint has been added or rewritten since `gather`."""
        return self._gatherer is not None and self._gatherer.gather(self._watching) != self._last


@contextmanager
def make_plan(
    config: Config,
    db: Location,
    workers: int | None = None,
    scheduler: str | None = None,
    schedule: Schedule | None = None,
    entrants: Entrants | None = None,
    offline: bool = False,
) -> Iterator[Plan]:
    """Check a tournament, snapshot its code and try out its agents. Writes no database.

    With `offline`, no language model's server is tried.
    """
    keys = config.keys
    if keys.contest:
        raise InputError(
            f"{config.where('contest')}: run it with `arena contest serve`. Then `arena contest "
            "final` plays the file's `schedule` among its entries."
        )
    with located(config.where("game")):
        game = load_game(keys.game, config.game_folder)
    with located(config.where("limits")):
        limits = keys.limits.resolve()
    with located(config.where("adjudication")):
        rulings = keys.adjudication.resolve(game, config.folder)
    if scheduler is None:  # A cluster's workers each check their own machine.
        with located(config.where("isolation")):
            require(keys.isolation)
    with located(config.where("openings")):
        book = open_book(game, keys.openings, config.folder)
    with located(config.where("schedule")):
        schedule = schedule or load_schedule(keys.schedule)
    if workers is not None and workers < 1:
        raise InputError(f"workers: should be at least 1, not {workers}")
    if scheduler is None and (workers or 1) > MAX_LOCAL_WORKERS:
        raise InputError(f"workers: should be at most {MAX_LOCAL_WORKERS:,} on one machine")
    name, pool = (
        keys.name or parse_spec(game.spec).target.removesuffix(".py"),
        Pool.of(game, limits),
    )
    is_first = entrants is None or entrants.are_new
    history = _read_history(db, name, pool, is_first)
    _check_names(config, history)
    _check_roles(config, game)
    if pool.teams or pool.roles:
        schedule = BySeat(schedule)
    seed = history.seed if keys.seed is None else keys.seed
    if seed is None:
        seed = secrets.randbits(128)
    if (shared := keys.openings.shared) is None:
        shared = schedule.shares_openings and not history.legacy

    with ExitStack() as stack:
        entrants = entrants or Entrants(stack.enter_context(snapshot_folder()))
        candidates = with_baselines(config, entrants.gather(config, game, history))
        _check_database_is_apart(db, candidates)
        if book:
            _check_openings_suit(candidates)
        with _counting_entrants():  # Refuse before workers start.
            make_seating(config, game, candidates, history.legacy)
        programs = tuple(candidate.program for candidate in candidates if candidate.program)
        setup = Setup(
            origin_of(game).spec, limits, keys.isolation, programs, seed, WARM_PROCESSES, rulings
        )
        remote = [program for program in programs if program.endpoint]
        _check_prices(config, remote)
        entrants.faults |= dict.fromkeys(remote * offline)
        with start_executor(setup, workers, scheduler) as executor:
            candidates = check_loading(executor, game, candidates, entrants.faults)
            with _counting_entrants():
                seating = make_seating(config, game, candidates, history.legacy)
            loaded = enumerate(candidate for candidate in candidates if candidate.program)
            playing = {index: candidate for index, candidate in loaded if not candidate.set_aside}
            lineup = Lineup(
                tuple(candidate.entrant for candidate in playing.values()),
                len(seating.sides) or game.players,
                keys.games,
                seed,
                frozenset(i for i, candidate in enumerate(playing.values()) if candidate.baseline),
                game.scoring,
                shared,
                history.legacy,
                seating,
            )
            with _counting_entrants(), located(config.where("schedule")):
                planned = schedule.planned(lineup)
            match_specs = MatchSpecBuilder(
                pool,
                lineup,
                list(playing),
                book,
                game.has_chance,
                rulings.identity if rulings else "",
            )
            entries = tuple(candidate.entry for candidate in candidates)
            if is_first:
                _warn_of_other_limits(limits, history)
            if is_first and scheduler is None:
                _warn_of_too_few_cores(executor.count(), limits.threads or 1)
            if remote and not offline:
                slots = Slots(executor, setup, game, db, keys.concurrency, keys.max_cost)
                executor = stack.enter_context(closing(slots))
            yield Plan(
                name,
                pool,
                limits,
                entries,
                entrants.pins,
                lineup,
                schedule,
                planned,
                match_specs,
                playing,
                executor,
                read_marks(config, game, playing.values()),
                config.file,
            )


def load_schedule(spec: str) -> Schedule:
    factory, options = installed().resolve("schedule", parse_spec(spec))
    schedule: Schedule = factory(**options)
    return schedule


def _read_history(db: Location, name: str, pool: Pool, with_limits: bool) -> _History:
    if not exists(db):
        return _History()
    with Database(db) as database, database.reading() as connection:
        runs = list_tournaments(connection, name)
        whole, own = find_scope(connection, pool), find_scope(connection, pool, name)
        legacy = own is not None and is_legacy(connection, own)
        limits = tuple(count_by_limits(connection, whole)) if whole and with_limits else ()
        entrants = select(*schema.entrants.c["version", "name"]).order_by(-schema.entrants.c.id)
        versions = {row.version: row.name for row in connection.execute(entrants)}
    if not runs:
        return _History(legacy=legacy, limits=limits, versions=versions)
    pins = {} if runs[-1].status == "finished" else dict(runs[-1].pins)
    names = frozenset([name, *(entry.name for run in runs for entry in run.entries)])
    return _History(runs[-1].seed, pins, legacy, names, limits, versions)


@contextmanager
def _counting_entrants() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise TooFewEntrants(*error.args) from error


def _warn_of_other_limits(limits: Limits, history: _History) -> None:
    def describe(these: Limits) -> str:
        return f"threads = {these.threads or 'none'}, memory_mb = {these.memory_mb or 'none'}"

    others = Counter[str]()
    for stored, count in history.limits:
        others[describe(stored)] += count
    del others[describe(limits)]
    if others:
        _log.warning(
            "this run has %s, but is rated with stored matches that had other limits (%s). "
            "To keep them apart, name another database with --db.",
            describe(limits),
            "; ".join(f"{count:,} with {text}" for text, count in others.items()),
        )


def _check_prices(config: Config, remote: Sequence[Program]) -> None:
    unpriced = [one.name for one in remote if one.endpoint and not one.endpoint.is_priced]
    if config.keys.max_cost is not None and len(unpriced) == len(remote):
        raise InputError(
            f"{config.where('max_cost')}: no entrant has a price. Give `llm` its input_price and "
            "output_price, each for a million tokens."
        )
    if config.keys.max_cost is not None and unpriced:
        _log.warning(
            "max_cost takes these to be free, as they have no price: %s", "; ".join(unpriced)
        )


def _warn_of_too_few_cores(workers: int, threads: int) -> None:
    if workers * threads > (cores := available_cores()):
        _log.warning(
            "workers times threads (%d x %d) exceeds this machine's cores (%d), so agents will "
            "get less done in their time. Lower --workers or threads.",
            workers,
            threads,
            cores,
        )


def _check_names(config: Config, history: _History) -> None:
    names = {"name": config.keys.name}
    names |= {f"agents[{i}].name": agent.name for i, agent in enumerate(config.keys.agents)}
    for key, name in names.items():
        if name is None or name in history.names:
            continue
        kinds = set(map(unicodedata.category, name))
        if kinds & {"Cc", "Cs", "Zl", "Zp"}:
            raise InputError(
                f"{config.where(key)}: {name!r} holds a control character, or is not UTF-8. "
                "Change it."
            )
        if kinds <= {"Zs", "Cf"}:  # Spaces, and marks that have no width.
            raise InputError(f"{config.where(key)}: {name!r} is blank. Give a name that shows.")


def _check_roles(config: Config, game: Game) -> None:
    for index, agent in enumerate(config.keys.agents):
        with located(config.where(f"agents[{index}].roles") if config.file else agent.use):
            for role in agent.roles or ():
                check_role(game, role)


def _check_database_is_apart(db: Location, candidates: list[Candidate]) -> None:
    """Refuse a database in an agent's folder: it would change the version and reveal the seed."""
    if (file := file_of(db)) is None or is_ignored(file.name):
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
