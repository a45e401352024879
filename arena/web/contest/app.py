"""The contest's application, and serving it beside its ladder and its checker."""

from collections.abc import Callable
from contextlib import suppress

from fastapi import FastAPI, Request, Response
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import ClientDisconnect

from arena.contest.accounts import baseline_names, students_names
from arena.contest.checking import Checker
from arena.contest.contest import Contest, NotAllowed, TooOften
from arena.contest.coordinator import Coordinator
from arena.core.stored_games import trust_game
from arena.store.contest.authors import hash_token
from arena.web import server
from arena.web.app import create_app, error_response
from arena.web.contest import api, pages
from arena.web.contest.access import Limiter, Services
from arena.web.restricted import RestrictedDatabase

SESSION_DAYS = 30


def create_contest_app(
    contest: Contest, database: RestrictedDatabase, on_upload: Callable[[], None]
) -> FastAPI:
    app = create_app(database)
    app.state.contest = contest
    baselines = baseline_names(contest)
    reserved = [*baselines, *students_names(contest)]
    app.state.services = Services(contest, baselines, reserved, Limiter(), on_upload)
    app.include_router(api.router)
    app.include_router(pages.router)
    app.add_middleware(
        SessionMiddleware,
        secret_key=contest.secret,
        # A browser sends one host's cookies to all of its ports, where other contests may be.
        session_cookie=f"arena-{hash_token(contest.secret)[:8]}",
        max_age=SESSION_DAYS * 86_400,
        https_only=contest.rules.https,
    )
    app.exception_handler(NotAllowed)(_not_allowed)
    app.exception_handler(TooOften)(_too_often)
    app.exception_handler(ClientDisconnect)(lambda request, error: Response(status_code=400))
    return app


def serve_contest(
    contest: Contest,
    host: str,
    port: int,
    workers: int | None,
    scheduler: str | None,
    announce: Callable[[str], None],
) -> None:
    """Serve until interrupted. Submissions are opened and run only in other processes."""
    with (
        suppress(KeyboardInterrupt),
        server.listen(host, port) as listener,
        Coordinator(contest, workers, scheduler),
        Checker(contest) as checker,
        RestrictedDatabase(contest.db, [contest.name, contest.final_name]) as database,
    ):
        trust_game(contest.config.keys.game, contest.config.game_folder)  # To draw its replays.
        app = create_contest_app(contest, database, checker.wake)
        server.run(app, listener, host, contest.name, announce)


def _not_allowed(request: Request, error: NotAllowed) -> Response:
    return error_response(request, 403, str(error))


def _too_often(request: Request, error: TooOften) -> Response:
    return error_response(request, 429, str(error), {"Retry-After": str(error.seconds)})
