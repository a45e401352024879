"""Giving each upload its verdict, in a process of its own, while the ladder plays on."""

import logging
import pickle
from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from threading import Event, Lock, Thread
from typing import Self

from arena.contest.contest import Contest
from arena.contest.entries import unpack
from arena.core.errors import ArenaError, InputError
from arena.core.registry import installed, load_game
from arena.core.seat import Refusal
from arena.core.snapshots import snapshot_folder
from arena.core.text import storable
from arena.hosting.check import Trial, check_agent
from arena.store.contest.authors import get_account
from arena.store.contest.submissions import (
    Submission,
    Verdict,
    queued_submissions,
    read_files,
    save_verdict,
)
from arena.tournament.config import Config
from arena.tournament.submission_rules import withhold_keys
from arena.workers.process import WorkerProcess, read_reply, stop_all

CHECKS_AT_ONCE = 4
"""So that one slow build or hanging import does not keep everyone else waiting."""
ATTEMPTS = 3
POLL_SECONDS = 2.0
NOT_CHECKED = "the server could not check it. It does not count against your limit: send it again."

_log = logging.getLogger("arena")


def check_upload(config: Config, upload: tuple[str, Mapping[str, bytes]]) -> Verdict:
    """Unpack and build an author's files, and play them from every seat against `random`."""
    keys = config.keys
    withhold_keys(config)
    game = load_game(keys.game, config.game_folder)
    # A hang cannot be ended inline.
    isolation = "process" if keys.isolation == "inline" else keys.isolation
    opponent = installed().find("agent", "random").load()
    trial = Trial(game, keys.limits.resolve(), isolation, opponent, None)
    with snapshot_folder() as snapshots:
        try:
            program = unpack(config, *upload, snapshots)
            findings = check_agent(program, trial, repeat=False)
        except (InputError, Refusal) as error:
            detail = error.detail if isinstance(error, Refusal) else getattr(error, "output", "")
            return Verdict("rejected", None, storable(str(error)), storable(detail))
    for finding in findings:
        if finding.passed is False:
            return Verdict("rejected", program.version, finding.summary, storable(finding.detail))
    return Verdict("accepted", program.version, "; ".join(one.summary for one in findings))


class Checker:
    """Checks the queued uploads, several at once but each author's in order.

    Its threads only pass bytes to other processes. An upload whose check is cut short by a kill
    stays queued, and is checked after the restart.
    """

    def __init__(self, contest: Contest) -> None:
        self._contest = contest
        self._wake, self._lock, self._stopped = Event(), Lock(), False
        self._authors: set[int] = set()
        self._processes: set[WorkerProcess] = set()

    def __enter__(self) -> Self:
        Thread(target=self._dispatch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._stopped = True
        stop_all(list(self._processes))

    def wake(self) -> None:
        self._wake.set()

    def queue(self) -> list[Submission]:
        contest = self._contest
        return contest.database.read(partial(queued_submissions, contest_id=contest.id))

    def check(self, submission: Submission) -> None:
        database = self._contest.database
        account, files = database.read(
            lambda one: (get_account(one, submission.author_id), read_files(one, submission.id))
        )
        verdict = Verdict("error", reason=NOT_CHECKED)
        for _ in range(ATTEMPTS):
            try:
                verdict = self._ask((account.name, files))
                break
            except ArenaError as error:
                if self._stopped:
                    return
                _log.warning("could not check %s's upload: %s", account.name, error)
        database.write(partial(save_verdict, submission=submission, verdict=verdict))

    def _ask(self, upload: tuple[str, Mapping[str, bytes]]) -> Verdict:
        with self._lock:
            if self._stopped:
                raise ArenaError("the server is stopping")
            self._processes.add(process := WorkerProcess("It was checking an upload."))
        try:
            for request in (
                partial(nullcontext, partial(check_upload, self._contest.config)),
                upload,
            ):
                process.send(pickle.dumps(request))
                verdict: Verdict = read_reply(process.receive())
            return verdict
        finally:
            stop_all([process])
            self._processes.discard(process)

    def _dispatch(self) -> None:
        while not self._stopped:
            self._wake.clear()
            try:
                # Noted first, or a check that ends just after the queue is read would begin again.
                busy, queue = set(self._authors), self.queue()
            except ArenaError as error:
                _log.warning("%s", error)
                busy, queue = set(), []
            for submission in queue:
                if submission.author_id not in busy and len(busy) < CHECKS_AT_ONCE:
                    busy.add(submission.author_id)
                    self._authors.add(submission.author_id)
                    Thread(target=self._check_in_thread, args=[submission], daemon=True).start()
            self._wake.wait(POLL_SECONDS)

    def _check_in_thread(self, submission: Submission) -> None:
        try:
            self.check(submission)
            self._authors.discard(submission.author_id)
            self.wake()
        except ArenaError as error:  # The database is out of reach. The next poll tries again.
            self._authors.discard(submission.author_id)
            _log.warning("%s", error)
