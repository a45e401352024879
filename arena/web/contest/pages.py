"""The pages and forms of a contest's authors."""

from functools import partial
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from arena.contest import accounts
from arena.contest.contest import NotAllowed
from arena.core.errors import InputError, suggest
from arena.store.contest.challenges import add_challenge, challenges_of
from arena.web.contest import access
from arena.web.contest.access import Fields, Served, SignedIn, Visitor
from arena.web.contest.overview import read_overview
from arena.web.long_replays import pack_for_report, pack_for_server
from arena.web.pages import page
from arena.web.parameters import Id, Site
from arena.web.replays import ReplayedMatch
from arena.web.restricted import find_visible_match, withhold
from arena.web.scoreboards import NotFound, revision

router = APIRouter(include_in_schema=False)


@router.get("/me")
def me(request: Request, site: Site, served: Served, visitor: Visitor) -> Response:
    """An author's private page, or for anyone else the way in."""
    if visitor is None:
        return _private(request, "contest/sign_in.html")
    with site.database.reading() as connection:
        overview = read_overview(connection, served.contest, visitor)
        # No database has this revision, so the page redraws itself for as long as it waits.
        seen = "waiting" if overview.is_waiting else revision(connection)
    context = {"overview": overview, "baselines": served.baselines}
    return _private(request, "contest/me.html", revision=seen, **context)


@router.post("/login")
def login(request: Request, served: Served, fields: Fields) -> Response:
    access.authenticate(request, served, token := fields.get("token", ""))
    _sign_in(request, token.strip())
    return _back()


@router.post("/logout")
def logout(request: Request, fields: Fields) -> Response:
    request.session.clear()
    return _back()


@router.post("/join")
def join(request: Request, served: Served, fields: Fields) -> Response:
    contest, limiter, address = served.contest, served.limiter, access.address_of(request)
    if contest.rules.join_code is None:
        raise HTTPException(403, "This contest is by invitation. Ask its organiser for a token.")
    # Unlike a token, a code can be guessed, so even the right one waits.
    limiter.check(access.WRONG_CODES, "wrong codes", address)
    if not accounts.is_join_code(contest, fields.get("code", "")):
        limiter.count(access.WRONG_CODES, "wrong codes", address)
        raise HTTPException(403, "That is not the join code.")
    limiter.count(access.JOINS, "new accounts", address)
    token = accounts.join(contest, fields.get("name", ""), served.reserved_names)
    _sign_in(request, token)
    return _private(request, "contest/joined.html", token=token)


@router.post("/me/submissions")
async def submit(request: Request, served: Served, account: SignedIn) -> Response:
    await access.take_upload(request, served, account, from_page=True)
    return _back()


@router.post("/me/challenges")
def challenge(served: Served, account: SignedIn, fields: Fields) -> Response:
    if (baseline := fields.get("baseline", "")) not in served.baselines:
        raise InputError(
            f'No baseline is named "{baseline}". {suggest(baseline, served.baselines)}'
        )
    if account.entry_id is None or account.disqualified:
        raise NotAllowed("You have no entry to play with.")
    served.limiter.count(access.CHALLENGES, "matches on demand", str(account.id))
    served.contest.database.write(partial(add_challenge, account=account, baseline=baseline))
    return _back()


@router.get("/me/challenges/{challenge_id}")
def challenge_replay(request: Request, site: Site, account: SignedIn, challenge_id: Id) -> Response:
    with site.database.reading() as connection:
        played = {one.id: one.match for one in challenges_of(connection, account)}
    if (match := played.get(challenge_id)) is None:
        raise NotFound(f"You have no match on demand with the id {challenge_id}.")
    replay = pack_for_report(ReplayedMatch(withhold(match, account.name), True), logs=True)
    return _private(request, "match.html", board=None, replay=replay, served=False)


@router.get("/me/matches/{match_id}")
def own_replay(request: Request, site: Site, account: SignedIn, match_id: str) -> Response:
    """A replay, with what this author's own agent printed and raised."""
    with site.database.reading() as connection:
        try:
            match = find_visible_match(connection, match_id, account.name)
        except InputError as error:
            raise NotFound(str(error)) from error
    if account.name not in match.agents:
        raise NotFound("You did not play in that match.")
    replay = pack_for_server(ReplayedMatch(match, True), logs=True)
    return _private(request, "match.html", board=None, replay=replay, served=True)


def _sign_in(request: Request, token: str) -> None:
    request.session.clear()  # With it goes a form key that someone else may have planted.
    request.session["token"] = token


def _back() -> Response:
    return RedirectResponse("/me", 303)


def _private(request: Request, template: str, **context: Any) -> Response:
    text = page(request, template, form_key=access.form_key(request), **context)
    return HTMLResponse(text, headers=access.PRIVATE)
