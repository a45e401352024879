"""Who is asking, how often they may, and how much they may send."""

import secrets
import time
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from limits import RateLimitItem, parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile
from starlette.types import Message

from arena.contest.contest import Contest, TooOften
from arena.core.errors import InputError
from arena.store.contest.authors import Account, find_by_token
from arena.store.contest.submissions import Submission

WRONG_TOKENS = parse("10/minute")
WRONG_CODES = parse("10/10 minutes")
JOINS = parse("200/hour")
"""Like those above, for one address, which a whole class may share."""
CHALLENGES = parse("60/hour")

FORM_BYTES = 2**14
"""For a form without files, and for what surrounds the files of one that has them."""
MAX_FILES = 50
PRIVATE = {"Cache-Control": "no-store", "X-Frame-Options": "DENY"}


class Limiter:
    """Counts in memory, so a restart forgets. The limit on submissions is the database's."""

    def __init__(self) -> None:
        self._windows = MovingWindowRateLimiter(MemoryStorage())

    def check(self, limit: RateLimitItem, what: str, who: str) -> None:
        """Raise `TooOften` if the limit has been reached."""
        reset, left = self._windows.get_window_stats(limit, what, who)
        if not left:
            raise TooOften(f"Too many {what}.", reset - time.time())

    def count(self, limit: RateLimitItem, what: str, who: str) -> None:
        self.check(limit, what, who)
        self._windows.hit(limit, what, who)


@dataclass(frozen=True)
class Services:
    contest: Contest
    baselines: Collection[str]
    reserved_names: Collection[str]
    """Those that nobody may sign up as. They include the roster's, so are never shown."""
    limiter: Limiter
    on_upload: Callable[[], None]


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Served = Annotated[Services, Depends(_services)]


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def authenticate(request: Request, served: Services, token: str) -> Account:
    """A right token always passes, so that no neighbour's guesses can lock its holder out."""
    if account := _find(served, token):
        return account
    served.limiter.count(WRONG_TOKENS, "wrong tokens", address_of(request))
    message = "This token is not known here, or has been revoked."
    raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def _find(served: Services, token: str) -> Account | None:
    contest = served.contest
    return contest.database.read(partial(find_by_token, contest_id=contest.id, token=token.strip()))


def _bearer(request: Request, served: Served) -> Account:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        message = "Give your token in the header `Authorization: Bearer TOKEN`."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    return authenticate(request, served, token)


def _visitor(request: Request, served: Served) -> Account | None:
    token = request.session.get("token")
    return _find(served, token) if token else None


Bearer = Annotated[Account, Depends(_bearer)]
"""The API never reads the cookie, so no other site can make a browser call it as an author."""
Visitor = Annotated[Account | None, Depends(_visitor)]


async def _signed_in(visitor: Visitor) -> Account:
    if visitor is None:
        raise HTTPException(401, "Sign in first, under “Your entry”.")
    return visitor


SignedIn = Annotated[Account, Depends(_signed_in)]


def form_key(request: Request) -> str:
    """What each of this browser's forms must send back, and no other site can read."""
    if "form_key" not in request.session:
        request.session["form_key"] = secrets.token_hex()
    return str(request.session["form_key"])


def check_form_key(request: Request, form: FormData) -> None:
    given = str(form.get("form_key")).encode(errors="replace")
    if not secrets.compare_digest(given, request.session.get("form_key", "").encode()) or not given:
        raise HTTPException(403, "This form is out of date, or from another site. Load it again.")


@asynccontextmanager
async def read_form(request: Request, most_bytes: int, too_large: str) -> AsyncIterator[FormData]:
    """The request's form. It is refused as soon as it is known to be too large."""
    refusal, received = HTTPException(413, too_large), 0
    if int(request.headers.get("Content-Length", 0)) > most_bytes:
        raise refusal

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        if (received := received + len(message.get("body", b""))) > most_bytes:
            raise refusal
        return message

    async with Request(request.scope, receive).form(max_files=MAX_FILES) as form:
        yield form


async def _fields(request: Request) -> dict[str, str]:
    async with read_form(request, FORM_BYTES, "This form is too large.") as form:
        check_form_key(request, form)
        return {key: value for key, value in form.items() if isinstance(value, str)}


Fields = Annotated[dict[str, str], Depends(_fields)]


async def take_upload(
    request: Request, served: Services, account: Account, from_page: bool
) -> Submission:
    """Store the files of a multipart form. What would be refused anyway is not read."""
    contest = served.contest
    await run_in_threadpool(
        contest.database.read, partial(contest.check_may_submit, account=account)
    )
    too_large = f"The upload is larger than the limit of {contest.rules.upload_mb:g} MB."
    async with read_form(request, contest.upload_bytes + FORM_BYTES, too_large) as form:
        if from_page:
            check_form_key(request, form)
        sent = [one for one in form.getlist("file") if isinstance(one, UploadFile) and one.filename]
        files = {str(one.filename): await one.read() for one in sent}
    if not files or len(files) < len(sent):
        raise InputError("Send at least one `file`, and no two of the same name.")
    if sum(map(len, files.values())) > contest.upload_bytes:
        raise HTTPException(413, too_large)
    submission = await run_in_threadpool(contest.submit, account, files)
    served.on_upload()
    return submission
