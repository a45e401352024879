"""The routes that `arena submit` uses. Each needs a token, and tells only of its holder."""

from dataclasses import dataclass
from functools import partial

from fastapi import APIRouter, Depends, Request, Response

from arena.store.contest.submissions import Submission, find_submission, submissions_of
from arena.web.contest.access import PRIVATE, Bearer, Served, take_upload
from arena.web.parameters import Id
from arena.web.scoreboards import NotFound


async def _private(response: Response) -> None:
    response.headers.update(PRIVATE)


router = APIRouter(prefix="/api", include_in_schema=False, dependencies=[Depends(_private)])


@dataclass(frozen=True)
class Author:
    name: str
    entry: int | None
    """The id of the submission that plays."""
    upload_bytes: int
    submissions: list[Submission]


@router.get("/me")
def me(served: Served, account: Bearer) -> Author:
    sent = served.contest.database.read(partial(submissions_of, account=account))
    return Author(account.name, account.entry_id, served.contest.upload_bytes, sent)


@router.post("/submissions", status_code=202)
async def submit(request: Request, served: Served, account: Bearer) -> Submission:
    return await take_upload(request, served, account, from_page=False)


@router.get("/submissions/{submission_id}")
def submission(served: Served, account: Bearer, submission_id: Id) -> Submission:
    find = partial(find_submission, account=account, number=submission_id)
    if (found := served.contest.database.read(find)) is None:
        raise NotFound(f"You have no submission with the id {submission_id}.")
    return found
