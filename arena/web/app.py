"""The web application: its routes, the headers on every answer, and its error pages."""

from collections.abc import Awaitable, Callable, Mapping
from functools import cache, partial
from http import HTTPStatus
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from arena import __version__
from arena.core.errors import ArenaError, InputError
from arena.store.db.backend import Unusable
from arena.store.db.read_only import ReadOnlyDatabase
from arena.web import api, pages
from arena.web.anonymous import AnonymousDatabase
from arena.web.openapi import describe_fields
from arena.web.parameters import SiteConfig
from arena.web.restricted import RestrictedDatabase
from arena.web.scoreboards import NotFound

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
NO_SUCH_PAGE = "There is no page at this address."
UNREADABLE = "The database cannot be read."


def create_app(database: ReadOnlyDatabase, logs: bool = False) -> FastAPI:
    """The site for a database. With `logs`, it serves agents' output and tracebacks too."""
    # FastAPI's own documentation pages load their scripts from another site.
    app = FastAPI(title="Arena", version=__version__, docs_url=None, redoc_url=None)
    is_public = isinstance(database, AnonymousDatabase | RestrictedDatabase)
    app.state.settings, app.state.contest = SiteConfig(database, logs, is_public), None
    app.include_router(api.router)
    app.include_router(pages.router)
    app.openapi = cache(partial(describe_fields, app.openapi, api.router))  # type: ignore[method-assign]
    app.mount("/static", StaticFiles(packages=[("arena.web", "static")]))
    app.add_middleware(GZipMiddleware, compresslevel=3)
    app.middleware("http")(_around_routes)
    app.exception_handler(ArenaError)(_refused)
    app.exception_handler(HTTPException)(_unrouted)
    app.exception_handler(RequestValidationError)(_invalid)
    return app


async def _around_routes(
    request: Request, answer: Callable[[Request], Awaitable[Response]]
) -> Response:
    # A form sends its empty fields too, and they mean the same as none.
    given = [(key, value) for key, value in request.query_params.multi_items() if value]
    request.scope["query_string"] = urlencode(given).encode()
    response = await answer(request)
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _refused(request: Request, error: ArenaError) -> Response:
    if isinstance(error, NotFound):
        return error_response(request, 404, str(error))
    if isinstance(error, InputError) and not isinstance(error, Unusable):
        return error_response(request, 422, str(error))
    return error_response(
        request, 503, UNREADABLE if request.app.state.settings.anonymous else str(error)
    )


def _unrouted(request: Request, error: HTTPException) -> Response:
    message = NO_SUCH_PAGE if error.status_code == 404 else error.detail
    return error_response(request, error.status_code, message, error.headers)


def _invalid(request: Request, error: RequestValidationError) -> Response:
    problems = error.errors()
    if any(problem["loc"][0] == "path" for problem in problems):  # An id that cannot be one.
        return error_response(request, 404, NO_SUCH_PAGE)
    return error_response(request, 422, " ".join(f"{p['loc'][-1]}: {p['msg']}." for p in problems))


def error_response(
    request: Request, status: int, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"detail": message}, status, headers)
    title = "Bad parameter" if status == 422 else HTTPStatus(status).phrase.capitalize()
    # No database has this revision, so the page tries again as soon as one can be read.
    revision = "lost" if status == 503 or (status == 404 and message != NO_SUCH_PAGE) else None
    text = pages.page(request, "error.html", revision, status=status, title=title, message=message)
    return HTMLResponse(text, status, headers)
