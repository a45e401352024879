"""A contest's file and database together, and its rules for when an upload is taken."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from math import ceil
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from arena.core.errors import InputError
from arena.core.text import storable
from arena.store.contest.authors import Account, ensure_contest, get_account, is_frozen
from arena.store.contest.submissions import Submission, add_submission, submissions_of
from arena.store.db.database import Database
from arena.store.db.url import Location
from arena.store.log.scopes import all_scopes
from arena.store.log.tournaments import note_progress
from arena.tournament.config import Config, load_config
from arena.tournament.contest_keys import ContestKeys

DAY = 86_400
MEGABYTE = 2**20


class NotAllowed(InputError):
    """The contest's rules forbid it."""


class TooOften(InputError):
    """It will be allowed again after some `seconds`."""

    def __init__(self, what: str, seconds: float) -> None:
        self.seconds = max(1, ceil(seconds))
        hours, minutes = divmod(ceil(self.seconds / 60), 60)
        wait = f"{hours} h {minutes} min" if hours else f"{minutes} min"
        super().__init__(f"{what} Try again in {wait}.")


@dataclass(frozen=True)
class Contest:
    config: Config
    rules: ContestKeys
    name: str
    id: int
    secret: str
    db: Location
    database: Database

    @property
    def final_name(self) -> str:
        return f"{self.name}-final"

    @property
    def upload_bytes(self) -> int:
        return int(self.rules.upload_mb * MEGABYTE)

    def as_tournament(self, **changes: Any) -> Config:
        """Its file as a plain tournament among the baselines, which its entries then join."""
        keys = self.config.keys
        agents = [agent.model_copy(update={"baseline": True}) for agent in keys.agents]
        changes |= {"contest": None, "roster": None, "agents": agents}
        return replace(self.config, keys=keys.model_copy(update=changes))

    def mark_idle(self, is_over: bool, connection: Connection) -> None:
        """Record that the ladder is not playing."""
        for scope in all_scopes(connection):
            if scope.tournament == self.name:
                note_progress(connection, scope, scope.matches, "finished" if is_over else "idle")

    def has_final(self, connection: Connection) -> bool:
        return any(scope.tournament == self.final_name for scope in all_scopes(connection))

    def is_closed(self, connection: Connection) -> bool:
        closes = self.rules.closes
        return bool(closes and time.time() >= closes.timestamp()) or is_frozen(connection, self.id)

    def check_may_submit(self, connection: Connection, account: Account) -> None:
        """Raise `NotAllowed` or `TooOften` unless an upload would be taken now."""
        now, opens, most = time.time(), self.rules.opens, self.rules.submissions_per_day
        if account.disqualified:
            raise NotAllowed("You have been disqualified from this contest.")
        if opens and now < opens.timestamp():
            raise NotAllowed(f"The contest opens at {format_time(opens)}.")
        if self.is_closed(connection):
            raise NotAllowed("The contest has closed.")
        if len(recent := self.todays_submissions(connection, account)) >= most:
            wait = recent[-most].received_at + DAY - now
            raise TooOften(f"You have made the limit of {most} submissions in 24 hours.", wait)

    def todays_submissions(self, connection: Connection, account: Account) -> list[Submission]:
        recent = submissions_of(connection, account, since=time.time() - DAY)
        return [one for one in recent if one.status != "error"]

    def submit(self, account: Account, files: Mapping[str, bytes]) -> Submission:
        """Store an upload, to be checked. Once this returns, a kill cannot lose it."""
        now, named = time.time(), {storable(name): content for name, content in files.items()}

        def store(connection: Connection) -> Submission:
            self.check_may_submit(connection, get_account(connection, account.id))
            return add_submission(connection, account, named, now)

        return self.database.write(store)


@contextmanager
def open_contest(source: Path | Config, db: Location, create: bool = True) -> Iterator[Contest]:
    config = source if isinstance(source, Config) else load_config(source)
    keys, name = config.keys, str(config.keys.name)
    if keys.contest is None:
        raise InputError(f"{config.where('contest')}: this table is missing. Add a line [contest].")
    if keys.submissions is not None:
        raise InputError(
            f"{config.where('submissions')}: a contest takes uploads. Remove this key."
        )
    if keys.seed is not None:
        raise InputError(
            f"{config.where('seed')}: one that a person chose could be guessed from the matches' "
            "ids, and would give away the deals. Remove it."
        )
    if keys.max_cost is not None:
        raise InputError(f"{config.where('max_cost')}: a contest has no end to stop at. Remove it.")
    with Database(db, create=create) as database:
        number, secret = database.write(lambda connection: ensure_contest(connection, name))
        yield Contest(config, keys.contest, name, number, secret, db, database)


def format_time(moment: datetime) -> str:
    return moment.isoformat(" ", "minutes")
