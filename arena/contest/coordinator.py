"""The process that runs a contest's ladder, and plans again whenever the field changes."""

import logging
import os
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from threading import Event, Lock, Thread
from typing import Self

from sqlalchemy import Connection

from arena.contest.contest import Contest, open_contest
from arena.contest.entries import Entries, with_entries
from arena.contest.ladder import POLL_SECONDS, Ladder
from arena.core.errors import ArenaError, located
from arena.core.registry import load_game
from arena.core.snapshots import snapshot_folder
from arena.hosting.packaging.prepare import prepare_one
from arena.store.contest.authors import Account
from arena.store.contest.challenges import finish_challenge, waiting_challenges
from arena.store.db.url import Location
from arena.tournament.candidates import Candidate
from arena.tournament.config import Config
from arena.tournament.plan import Entrants, Plan, TooFewEntrants, load_schedule, make_plan
from arena.tournament.schedule import Lineup, Rounds, Schedule
from arena.tournament.submission_rules import read_rules
from arena.workers.local import available_cores
from arena.workers.process import WorkerProcess, read_reply, stop_all

PAUSE_SECONDS = 5.0
"""After a failure, before the ladder tries again."""

_log = logging.getLogger("arena")


def worker_count(contest: Contest, workers: int | None, scheduler: str | None) -> int | None:
    threads = contest.config.keys.limits.threads or 1
    default = None if scheduler else max(1, available_cores() // threads // 2)
    return workers or contest.rules.workers or default


class Coordinator:
    """Keeps the ladder's process running, for the length of a `with` block.

    Entering raises whatever is wrong with the contest's game, baselines or workers.
    """

    def __init__(self, contest: Contest, workers: int | None, scheduler: str | None) -> None:
        count = worker_count(contest, workers, scheduler)
        self._start = partial(_start, contest.config, contest.db, count, scheduler)
        self._stopped, self._lock = Event(), Lock()

    def __enter__(self) -> Self:
        try:
            self._launch()
        except BaseException:
            self.__exit__()
            raise
        Thread(target=self._supervise, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._stopped.set()
        stop_all([self._process])

    def _launch(self) -> None:
        with self._lock:
            if self._stopped.is_set():
                raise ArenaError("the server is stopping")
            # It writes the database, so it keeps the passwords that workers are not given.
            self._process = WorkerProcess("It was running the ladder.", os.environ)
        self._process.send(pickle.dumps(self._start))
        read_reply(self._process.receive())
        self._process.send(pickle.dumps("play"))

    def _supervise(self) -> None:
        is_running = True
        while True:
            try:
                if not is_running:
                    stop_all([self._process])
                    self._launch()
                read_reply(self._process.receive())
            except ArenaError as error:
                if self._stopped.wait(POLL_SECONDS if is_running else PAUSE_SECONDS):
                    return
                _log.warning("%s Starting it again.", error)
            is_running = False


class _Endless(Schedule):
    """An empty schedule for `make_plan`: the matchmaker chooses the matches."""

    def planned(self, lineup: Lineup) -> int:
        return 0

    def rounds(self, lineup: Lineup) -> Rounds:
        yield from ()


@contextmanager
def _start(
    config: Config, db: Location, workers: int | None, scheduler: str | None
) -> Iterator[Callable[[object], None]]:
    logging.basicConfig(format="warning: %(message)s")
    with open_contest(config, db) as contest, snapshot_folder() as snapshots:
        entrants, entries = Entrants(snapshots), Entries(contest, snapshots)
        # With shared openings, an author could read in a rival's replays the deals to come.
        apart = config.keys.openings.model_copy(update={"shared": False})
        ladder = contest.as_tournament(openings=apart)
        plan = partial(make_plan, ladder, db, workers, scheduler, _Endless(), entrants)

        # Stand-ins fill a table, so that a mistake in the file shows before anyone has entered.
        read_rules(config)
        load_schedule(config.keys.schedule)
        stand_in = prepare_one("random", snapshots)
        with located(config.where("game")):
            seats = range(load_game(config.keys.game, config.game_folder).players)
        entrants.uploads = [Candidate(f"({n})", "", "", stand_in, optional=True) for n in seats]
        with suppress(TooFewEntrants), plan():
            pass
        yield lambda _: _run(contest, entrants, entries, plan)


def _run(
    contest: Contest,
    entrants: Entrants,
    entries: Entries,
    make: Callable[[], AbstractContextManager[Plan]],
) -> None:
    database, baseline_faults = contest.database, dict(entrants.faults)

    def field(connection: Connection) -> dict[int, Account] | None:
        """None once the final has begun, which then has the machine."""
        return None if contest.has_final(connection) else with_entries(connection, contest)

    def has_changed() -> bool:
        now = database.read(field)
        return (now and now.keys()) != (playing and playing.keys())

    while True:
        try:
            if (playing := database.read(field)) is not None:
                entrants.uploads = entries.candidates(playing)
                # They were checked when they were accepted.
                entrants.faults = baseline_faults | {
                    c.program: None for c in entrants.uploads if c.program
                }
                with suppress(TooFewEntrants), make() as plan:
                    if not has_changed():
                        Ladder(contest, plan).play(has_changed)
                    continue
            database.write(partial(contest.mark_idle, playing is None))
            while not has_changed():
                for one in database.read(partial(waiting_challenges, contest_id=contest.id)):
                    database.write(partial(finish_challenge, challenge_id=one.id, match=None))
                time.sleep(POLL_SECONDS)
        except ArenaError as error:
            _log.warning("the ladder stopped, and will start again: %s", error)
            time.sleep(PAUSE_SECONDS)
