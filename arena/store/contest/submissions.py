"""What authors have uploaded, and the verdict on each upload."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Literal

from sqlalchemy import ColumnElement, Connection, select

from arena.store.contest.authors import Account, get_account, rank_only, update_account
from arena.store.db.bulk import next_number
from arena.store.schema import authors, submissions, uploads

Status = Literal["queued", "accepted", "rejected", "error"]
"""An "error" is the machine's, and does not count as one of the day's submissions."""

MAX_LABEL = 200


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Status
    version: str | None = None
    reason: str = ""
    detail: str = ""
    """A traceback, or what a build printed."""


@dataclass(frozen=True, slots=True)
class Submission:
    id: int
    author_id: int
    label: str
    """Its files' names."""
    received_at: float
    status: Status
    version: str | None
    reason: str
    detail: str


def add_submission(
    connection: Connection, account: Account, files: Mapping[str, bytes], received_at: float
) -> Submission:
    """Queue an upload. The same moment twice, as when a commit is repeated, is one upload."""
    same = submissions.c.author_id == account.id, submissions.c.received_at == received_at
    if not _read(connection, *same):
        number, label = next_number(connection, submissions.c.id), ", ".join(files)[:MAX_LABEL]
        row = Submission(number, account.id, label, received_at, "queued", None, "", "")
        connection.execute(submissions.insert().values(asdict(row)))
        rows = [{"submission_id": number, "name": n, "content": c} for n, c in files.items()]
        connection.execute(uploads.insert(), rows)
    return _read(connection, *same)[0]


def submissions_of(connection: Connection, account: Account, since: float = 0) -> list[Submission]:
    """Oldest first."""
    own = submissions.c.author_id == account.id
    return _read(connection, own, submissions.c.received_at > since)


def find_submission(connection: Connection, account: Account, number: int) -> Submission | None:
    found = _read(connection, submissions.c.author_id == account.id, submissions.c.id == number)
    return next(iter(found), None)


def queued_submissions(connection: Connection, contest_id: int) -> list[Submission]:
    """Oldest first."""
    members = select(authors.c.id).where(authors.c.contest_id == contest_id)
    return _read(connection, submissions.c.status == "queued", submissions.c.author_id.in_(members))


def read_files(connection: Connection, submission_id: int) -> dict[str, bytes]:
    query = select(uploads.c.name, uploads.c.content).filter_by(submission_id=submission_id)
    return {name: bytes(content) for name, content in connection.execute(query)}


def save_verdict(connection: Connection, submission: Submission, verdict: Verdict) -> None:
    """The first verdict stands. An accepted upload becomes its author's entry."""
    update = submissions.update().filter_by(id=submission.id, status="queued")
    if connection.execute(update.values(asdict(verdict))).rowcount and verdict.status == "accepted":
        account = get_account(connection, submission.author_id)
        update_account(connection, account, entry_id=submission.id)
        rank_only(connection, account, verdict.version)


def _read(connection: Connection, *conditions: ColumnElement[bool]) -> list[Submission]:
    query = select(submissions).where(*conditions).order_by(submissions.c.id)
    return [Submission(*row) for row in connection.execute(query)]
