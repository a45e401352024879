"""Matches that authors ask for against a baseline. They are outside the log, and count nowhere."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, select

from arena.core.match import Match
from arena.store.contest.authors import Account
from arena.store.db.bulk import next_number
from arena.store.log.usage import forget_answers
from arena.store.log.void import match_from_json, match_to_json
from arena.store.schema import authors, challenges

KEPT = 10
"""How many of an author's are kept."""


@dataclass(frozen=True, slots=True)
class Challenge:
    id: int
    author_id: int
    baseline: str
    waiting: bool
    match: Match | None
    """None while it waits, and if it could not be played."""


def add_challenge(connection: Connection, account: Account, baseline: str) -> None:
    """Ask for a match, unless the author is waiting for one already."""
    earlier = challenges_of(connection, account)
    if not any(one.waiting for one in earlier):
        values = {"id": next_number(connection, challenges.c.id), "baseline": baseline}
        connection.execute(challenges.insert().values(**values, author_id=account.id, waiting=True))
        outdated = [one.id for one in earlier[::-1][KEPT - 1 :]]
        connection.execute(challenges.delete().where(challenges.c.id.in_(outdated)))


def challenges_of(connection: Connection, account: Account) -> list[Challenge]:
    """Oldest first."""
    return _read(connection, challenges.c.author_id == account.id)


def waiting_challenges(connection: Connection, contest_id: int) -> list[Challenge]:
    members = select(authors.c.id).where(authors.c.contest_id == contest_id)
    return _read(connection, challenges.c.waiting, challenges.c.author_id.in_(members))


def finish_challenge(connection: Connection, challenge_id: int, match: Match | None) -> None:
    forget_answers(connection, [match.id] if match else [])
    update = challenges.update().filter_by(id=challenge_id)
    connection.execute(update.values(waiting=False, record=match and match_to_json(match)))


def _read(connection: Connection, *conditions: ColumnElement[bool]) -> list[Challenge]:
    query = select(challenges).where(*conditions).order_by(challenges.c.id)
    return [
        Challenge(
            row.id,
            row.author_id,
            row.baseline,
            row.waiting,
            row.record and match_from_json(row.record),
        )
        for row in connection.execute(query)
    ]
