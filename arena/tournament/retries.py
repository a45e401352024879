"""Jobs that could not be run through no fault of their agents, and when to try each again."""

import logging
from collections.abc import Callable, Hashable
from time import monotonic, sleep
from typing import Generic, TypeVar

from arena.core.settings import RETRY_VARIABLE, retry_seconds

FIRST_PAUSE = 0.25
MIN_ATTEMPTS = 3
MAX_HELD = 5_000
"""With this many waiting or given up, no new job is started: the next would fare no better."""

J = TypeVar("J", bound=Hashable)

_log = logging.getLogger("arena")


class Retries(Generic[J]):
    """Each job pauses twice as long after each failure, until its time for retrying has passed."""

    def __init__(self) -> None:
        self._seconds = retry_seconds()
        self._failures: dict[J, tuple[int, float]] = {}
        """How often each has failed, and when it first did."""
        self._waiting: dict[J, float] = {}
        self._given_up, self._reason = 0, ""
        self._in_a_row, self._failing_since = 0, 0.0
        self.exhausted = False
        """Whether every job has failed for the whole time of retrying. No more should start."""

    @property
    def has_room(self) -> bool:
        return len(self._waiting) + self._given_up < MAX_HELD

    def add(self, job: J, reason: str) -> None:
        if not self._failures:
            _log.warning("a match could not be played, and will be tried again: %s", reason)
        now = monotonic()
        if not self._in_a_row:
            self._failing_since = now
        self._in_a_row, self._reason = self._in_a_row + 1, reason
        if self._in_a_row >= MIN_ATTEMPTS and now > self._failing_since + self._seconds:
            self.exhausted = True
        attempts, since = self._failures.get(job, (0, now))
        self._failures[job] = attempts + 1, since
        left = since + self._seconds - now
        if left <= 0 and attempts + 1 >= MIN_ATTEMPTS:
            self._given_up += 1
        else:
            self._waiting[job] = now + min(FIRST_PAUSE * 2**attempts, left)

    def note_success(self) -> None:
        self._in_a_row = 0

    def due(self) -> list[J]:
        """Take out the jobs whose pause is over."""
        now = monotonic()
        jobs = [job for job, moment in self._waiting.items() if moment <= now]
        for job in jobs:
            del self._waiting[job]
        return jobs

    def wait(self, wanted: Callable[[J], bool]) -> bool:
        """Pause for a moment if any job that is still wanted is waiting, and say whether one is."""
        if found := any(map(wanted, self._waiting)):
            sleep(max(0.0, min(FIRST_PAUSE, min(self._waiting.values()) - monotonic())))
        return found

    def failure(self) -> str | None:
        """Why jobs were given up, if any were."""
        if not (self._given_up or self.exhausted):
            return None
        return (
            f"some matches could not be played in {self._seconds:g} s of trying "
            f"({RETRY_VARIABLE} sets that): {self._reason.rstrip('.')}."
        )
