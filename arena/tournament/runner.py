"""Running a tournament: play what is missing, store it, and rate it."""

import logging
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from math import inf
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from arena.core.errors import GameError, InputError, suggest
from arena.core.match import FAULTS, Match, Play
from arena.core.registry import installed
from arena.hosting.remote import Misconfigured
from arena.store.db.bulk import LOOKUP_SIZE
from arena.store.db.database import Database
from arena.store.db.url import Location
from arena.store.log import void, write
from arena.store.log.read import load_matches
from arena.store.log.schedule_state import save_state
from arena.store.log.scopes import Scope, all_scopes, ensure_scope
from arena.store.log.tournaments import Entry, Status, note_progress
from arena.store.ratings import recompute
from arena.store.ratings.head_to_head import Repetition, repetitive_pairs
from arena.store.ratings.standings import Standing, read_table
from arena.tournament.concurrent.slots import OverBudget
from arena.tournament.config import load_config
from arena.tournament.dispatch import Unfinished, WorkerError, run_jobs
from arena.tournament.jobs import MatchSpec
from arena.tournament.plan import Plan, make_plan
from arena.tournament.schedule import Fixture, Result

RATE_SECONDS = 2.0
RATE_SHARE = 0.03
"""Ratings are refreshed for readers during a run, but in no more than this share of its time."""

Watcher = Callable[[int, Sequence[Match]], None]
"""A callback, given several times a second the count of matches done and the new ones."""

_Save = Callable[[Connection, Sequence[Match]], list[Match]]

_log = logging.getLogger("arena")


@dataclass(frozen=True)
class Summary:
    """How a run ended."""

    name: str
    standings: tuple[Standing, ...]
    """This tournament rated alone, best first."""
    played: int
    reused: int
    """Matches that the database already held."""
    finished: bool
    set_aside: tuple[Entry, ...]
    repetitive: tuple[Repetition, ...]
    """Pairs that mostly repeated the same games, which openings would cure."""
    conclusion: str | None
    replayed: int = 0
    """Those of the matches played that replaced a forfeit."""
    unavailable: str | None = None
    """Why it is not finished, if that is because an agent or the machine stayed unavailable."""


def run_tournament(
    path_or_config: str | Path | Mapping[str, Any],
    db: Location = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    max_hours: float | None = None,
    replay_faults: str | Iterable[str] = (),
) -> Summary:
    """Play a tournament file, or a mapping with the same keys, as `arena tournament run` does.

    `scheduler` is the address of a Dask scheduler, whose workers then play the matches.
    `replay_faults` names terminations, such as "crash", whose stored forfeits are played again.
    """
    terminations = parse_faults(replay_faults)
    with (
        make_plan(load_config(path_or_config), db, workers, scheduler) as plan,
        Database(db, create=True) as database,
    ):
        run = Run(plan, database)
        with suppress(Unfinished):  # The summary says why.
            run.play(max_hours, terminations)
        return run.summary()


def parse_faults(given: str | Iterable[str]) -> frozenset[str]:
    """The terminations in a list, or in a text that has commas between them."""
    names = [name.strip() for name in (given.split(",") if isinstance(given, str) else given)]
    for name in names:
        if name not in FAULTS:
            raise InputError(f'cannot replay "{name}": no forfeit ends so. {suggest(name, FAULTS)}')
    return frozenset(names)


def forfeit_warnings(counts: Iterable[tuple[str, int]]) -> list[str]:
    """A line with each agent's number of forfeits, or no line if nobody has any."""
    listed = "; ".join(f"{name} {count:,}" for name, count in counts if count)
    line = f"Forfeits: {listed}. `arena matches list --faults` gives the reasons."
    return [line] if listed else []


class Run:
    """One run of a tournament. It is the coordinator, which alone writes to the database."""

    def __init__(
        self,
        plan: Plan,
        database: Database,
        watcher: Watcher | None = None,
        on_rated: Callable[[Sequence[Standing]], None] | None = None,
    ) -> None:
        """`on_rated` is given the tournament's standings each time that they are refreshed."""
        self._on_rated = on_rated
        self._plan, self._database, self._watcher = plan, database, watcher
        self._requested = self._played = self._reused = self._last_rotation = 0
        self._status: Status = "running"
        self._deadline = inf
        self._to_replay: dict[str, float | None] = {}  # When each forfeit was played, by its id.
        self._replayed = 0
        self._unavailable: str | None = None
        self.stopped_by: str | None = None
        """Why it stopped, if it ran out of money."""
        self._next_rating = time.monotonic() + RATE_SECONDS
        self._pool, self._scope = database.write(self._begin)

    def play(self, max_hours: float | None = None, replay_faults: Collection[str] = ()) -> None:
        """Play to the end of the schedule or of the time. Ctrl-C leaves everything rated."""
        if max_hours is not None:
            self._deadline = time.monotonic() + max_hours * 3600
        try:
            if replay_faults:
                self._replay(replay_faults)
            if self._status == "running":
                self._play_rounds()
        except OverBudget as error:
            self._status, self.stopped_by = "stopped", str(error)
        except (KeyboardInterrupt, GameError, WorkerError, Misconfigured) as error:
            self._status = "stopped"
            self._unavailable = str(error) if isinstance(error, Unfinished) else None
            self._close()
            raise
        self._close()

    def summary(self) -> Summary:
        plan = self._plan
        standings, repetitive = self._database.read(self._standings)
        finished = self._status == "finished"
        return Summary(
            plan.name,
            standings,
            self._played,
            self._reused,
            finished,
            tuple(entry for entry in plan.entries if entry.set_aside),
            repetitive,
            plan.schedule.conclusion() if finished else self.stopped_by,
            self._replayed,
            self._unavailable,
        )

    def _begin(self, connection: Connection) -> tuple[Scope, Scope]:
        return ensure_scope(connection, self._plan.pool), self._plan.begin(connection)

    def _standings(
        self, connection: Connection
    ) -> tuple[tuple[Standing, ...], tuple[Repetition, ...]]:
        scope = ensure_scope(connection, self._plan.pool, self._plan.name)
        table = read_table(connection, scope)
        return tuple(table.values()), tuple(repetitive_pairs(connection, scope, table))

    def _replay(self, terminations: Collection[str]) -> None:
        """Play stored forfeits again, before the schedule sees their results.

        They are found in the log, since a schedule that follows results may pair differently
        once the first is replaced, and would then leave the others standing.
        """
        places = {entrant: place for place, entrant in enumerate(self._plan.lineup.entrants)}

        def find(connection: Connection) -> tuple[dict[str, float | None], list[Fixture]]:
            played_at, fixtures = {}, dict[Fixture, None]()
            for match in void.stream_forfeits(connection, self._scope, terminations):
                if all(entrant in places for entrant in match.entrants):
                    played_at[match.id] = match.played_at
                    seats = tuple(places[entrant] for entrant in match.entrants)
                    fixtures[Fixture(seats, match.repetition)] = None
            return played_at, list(fixtures)

        played_at, fixtures = self._database.read(find)
        specs = [one for one in self._plan.match_specs.build(fixtures) if one.id in played_at]
        if others := len(played_at) - len(specs):
            _log.warning(
                "%d forfeits had another seed or other openings, and are not played again", others
            )
        self._to_replay = {spec.id: played_at[spec.id] for spec in specs}
        self._requested += len(specs)
        self._play(specs, self._replace)

    def _play_rounds(self) -> None:
        schedule, match_specs = self._plan.schedule, self._plan.match_specs
        rounds = schedule.rounds(self._plan.lineup)
        fixtures = next(rounds, None)
        while fixtures is not None:
            results: Sequence[Result] = ()
            if schedule.uses_results:
                fixtures = list(fixtures)
                specs = list(match_specs.build(fixtures))
                self._play(self._missing(specs), self._save)
                if self._status == "running":
                    results = self._results(fixtures, specs)
            else:
                self._play(self._missing(match_specs.build(fixtures)), self._save)
            if self._status != "running":
                return
            try:
                fixtures = rounds.send(results)
            except StopIteration:
                break
        self._status = "finished"

    def _play(self, specs: Iterable[MatchSpec], save: _Save) -> None:
        for finished in run_jobs(self._plan.executor, specs, self._in_time):
            self._report(self._store(finished, save))
            if time.monotonic() > self._next_rating:
                self._rate()
        if self._played < self._requested:
            self._status = "stopped"

    def _missing(self, specs: Iterable[MatchSpec]) -> Iterator[MatchSpec]:
        """The specs that have yet to be played. The others join the tournament as they are."""
        rest = iter(specs)
        while page := list(islice(rest, LOOKUP_SIZE)):
            stored, unlinked = self._database.read(partial(self._look_up, page))
            if unlinked:
                adopt = partial(write.adopt_matches, scope=self._scope, numbers=unlinked)
                self._database.write(adopt)
            if stored:
                self._reused += len(stored.keys() - self._to_replay.keys())
                self._report(())
            missing = [spec for spec in page if spec.id not in stored]
            self._requested += len(missing)
            yield from missing

    def _look_up(
        self, specs: Sequence[MatchSpec], connection: Connection
    ) -> tuple[Mapping[str, int], Collection[int]]:
        """The numbers of those that are stored, and which of them this tournament lacks."""
        stored = write.match_numbers(connection, [spec.id for spec in specs])
        return stored, write.unlinked(connection, self._scope, stored.values())

    def _in_time(self, spec: MatchSpec) -> bool:
        # Out of time, every rotation up to the last that was begun is completed. That leaves
        # whole rotations, and a prefix of the schedule, which covers the pairings evenly.
        return spec.order <= self._last_rotation or time.monotonic() < self._deadline

    def _store(self, finished: Sequence[tuple[MatchSpec, Play]], save: _Save) -> list[Match]:
        if not finished:
            return []
        now = time.time()
        matches = [self._plan.match(spec, play, now) for spec, play in finished]
        done, new = self._played + self._reused + len(matches), dict[str, Match]()

        def commit(connection: Connection) -> None:
            # After a commit whose answer was lost, the next attempt finds none of them new.
            new.update((m.id, m) for m in save(connection, matches))
            note_progress(connection, self._scope, done, "running")

        self._database.write(commit)
        self._played += len(matches)
        self._replayed += sum(match.id in self._to_replay for match in matches)
        self._last_rotation = max(self._last_rotation, *(job.order for job, _ in finished))
        installed().announce(list(new.values()))
        return matches

    def _save(self, connection: Connection, matches: Sequence[Match]) -> list[Match]:
        return write.save_matches(connection, self._scope, matches)

    def _replace(self, connection: Connection, matches: Sequence[Match]) -> list[Match]:
        return void.replace_matches(connection, self._scope, matches, self._to_replay)

    def _results(self, fixtures: Sequence[Fixture], specs: Sequence[MatchSpec]) -> list[Result]:
        def load(connection: Connection) -> list[Match]:
            numbers = write.match_numbers(connection, [spec.id for spec in specs])
            return load_matches(connection, [numbers[spec.id] for spec in specs])

        return [
            Result(
                fixture,
                match.ranks,
                match.returns,
                match.at_fault,
                *write.sample_and_game_keys(match),
            )
            for fixture, match in zip(fixtures, self._database.read(load), strict=True)
        ]

    def _report(self, matches: Sequence[Match]) -> None:
        if self._watcher:
            self._watcher(self._played + self._reused, matches)

    def _rate(self) -> None:
        began = time.monotonic()
        if state := self._plan.schedule.state():
            self._database.write(partial(save_state, scope=self._scope, state=state))
        recompute.refresh(self._database, [self._pool, self._scope])
        if self._on_rated:
            self._on_rated(self._database.read(self._standings)[0])
        now = time.monotonic()
        self._next_rating = now + max(RATE_SECONDS, (now - began) / RATE_SHARE)

    def _close(self) -> None:
        self._rate()
        # Other tournaments held some of the matches that this run, or a killed one, replaced.
        scopes = self._database.read(all_scopes)
        stale = [one for one in scopes if one.pool_id == self._pool.pool_id and not one.rated]
        recompute.refresh(self._database, stale)
        done, status = self._played + self._reused, self._status
        self._database.write(
            lambda connection: note_progress(connection, self._scope, done, status)
        )
