"""Who has an account in a contest. A token is stored only as its hash."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, select

from arena.store.db.bulk import next_number
from arena.store.schema import authors, contests, entrants, entries, scopes, submissions

TOKEN_BYTES = 20

Change = Literal["revoke", "withdraw", "disqualify", "reinstate"]


@dataclass(frozen=True, slots=True)
class Account:
    id: int
    contest_id: int
    name: str
    """Also that of their entrant."""
    student: str | None
    """The key of their row in the roster."""
    token_hash: str | None
    """None once it is revoked."""
    entry_id: int | None
    """The submission that plays for them."""
    disqualified: bool


def ensure_contest(connection: Connection, name: str) -> tuple[int, str]:
    """The contest's id, and the secret that signs its cookies."""
    query = select(contests.c.id, contests.c.secret).where(contests.c.name == name)
    if row := connection.execute(query).first():
        return row.id, row.secret
    number, secret = next_number(connection, contests.c.id), secrets.token_hex()
    connection.execute(contests.insert().values(id=number, name=name, secret=secret, frozen=False))
    return number, secret


def is_frozen(connection: Connection, contest_id: int) -> bool:
    return bool(connection.scalar(select(contests.c.frozen).filter_by(id=contest_id)))


def set_frozen(connection: Connection, contest_id: int, frozen: bool) -> None:
    connection.execute(contests.update().filter_by(id=contest_id).values(frozen=frozen))


def new_token() -> str:
    return f"arena_{secrets.token_hex(TOKEN_BYTES)}"


def hash_token(token: str) -> str:
    """A plain hash is enough, since a token is random and too long to guess."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def list_accounts(connection: Connection, contest_id: int) -> list[Account]:
    return _read(connection, authors.c.contest_id == contest_id)


def get_account(connection: Connection, author_id: int) -> Account:
    return _read(connection, authors.c.id == author_id)[0]


def find_by_token(connection: Connection, contest_id: int, token: str) -> Account | None:
    holder = authors.c.contest_id == contest_id, authors.c.token_hash == hash_token(token)
    return next(iter(_read(connection, *holder)), None)


def add_account(connection: Connection, contest_id: int, name: str, student: str | None) -> Account:
    number = next_number(connection, authors.c.id)
    values = {"id": number, "contest_id": contest_id, "name": name, "student": student}
    connection.execute(authors.insert().values(**values, disqualified=False))
    return get_account(connection, number)


def update_account(connection: Connection, account: Account, **values: Any) -> None:
    connection.execute(authors.update().where(authors.c.id == account.id).values(values))


def change_account(connection: Connection, account: Account, change: Change) -> None:
    if change == "revoke":
        update_account(connection, account, token_hash=None)
    elif change == "withdraw":
        update_account(connection, account, entry_id=None)
    else:
        update_account(connection, account, disqualified=change == "disqualify")
    if change in ("withdraw", "disqualify"):
        rank_only(connection, account, None)
    elif change == "reinstate":  # It may come so soon that no ladder has noticed the change.
        entry = select(submissions.c.version).filter_by(id=account.entry_id)
        rank_only(connection, account, connection.scalar(entry))


def rank_only(connection: Connection, account: Account, version: str | None) -> None:
    """Retire all of the author's versions but this, at once, even if no ladder is running."""
    contest = select(contests.c.name).where(contests.c.id == account.contest_id)
    ladders = select(scopes.c.id).where(scopes.c.tournament.in_(contest))
    own = select(entrants.c.id).where(entrants.c.name == account.name)
    current = own.where(entrants.c.version == version)
    theirs = entries.c.scope_id.in_(ladders), entries.c.entrant_id.in_(own)
    retired = entries.c.entrant_id.not_in(current)
    connection.execute(entries.update().where(*theirs).values(retired=retired))


def _read(connection: Connection, *conditions: ColumnElement[bool]) -> list[Account]:
    query = select(authors).where(*conditions).order_by(authors.c.id)
    return [Account(*row) for row in connection.execute(query)]
