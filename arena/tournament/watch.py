"""`--watch`: playing a tournament again whenever training adds a checkpoint to it."""

import logging
import time
from collections.abc import Callable
from math import inf

from arena.core.errors import InputError
from arena.core.snapshots import snapshot_folder
from arena.store.db.url import Location
from arena.tournament.config import Config
from arena.tournament.plan import Entrants, Plan, TooFewEntrants, make_plan

POLL_SECONDS = 1.0
POLL_SHARE = 0.05
"""The most of its time that an idle watch spends looking, however many files there are."""

_log = logging.getLogger("arena")


def watch(
    config: Config,
    db: Location,
    workers: int | None,
    scheduler: str | None,
    max_hours: float | None,
    play: Callable[[Plan, float | None], object],
) -> None:
    """Call `play`, with a plan and the hours left, at first and whenever the entrants change.

    Workers last only for one call, so that training has the machine in between.
    """
    if config.keys.max_cost is not None:
        raise InputError(
            f"{config.where('max_cost')}: --watch would spend it again for each new checkpoint. "
            "Leave out one of them."
        )
    deadline = inf if max_hours is None else time.monotonic() + max_hours * 3600
    with snapshot_folder() as snapshots:
        entrants, reason = Entrants(snapshots, watching=True), None
        while True:
            try:
                with make_plan(config, db, workers, scheduler, entrants=entrants) as plan:
                    left = max(0.0, deadline - time.monotonic()) / 3600
                    play(plan, None if max_hours is None else left)
            except TooFewEntrants as error:
                if reason != (reason := str(error)):
                    _log.warning("waiting for checkpoints: %s", reason)
            if not _wait_for_change(entrants, deadline):
                return


def _wait_for_change(entrants: Entrants, deadline: float) -> bool:
    while (began := time.monotonic()) < deadline:
        if entrants.have_changed():
            return True
        now = time.monotonic()
        time.sleep(max(0.0, min(deadline - now, max(POLL_SECONDS, (now - began) / POLL_SHARE))))
    return False
