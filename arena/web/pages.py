"""The pages."""

from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from sqlalchemy import Connection

from arena.web.crosstables import read_crosstable
from arena.web.listings import MatchFilter, list_matches
from arena.web.paging import paginate
from arena.web.parameters import Filtered, Id, Offset, Ordered, Role, Site
from arena.web.profiles import read_profile
from arena.web.rendering import pack_replay, render
from arena.web.replays import find_replay
from arena.web.scoreboards import BoardReader, Order, find_reader, list_readers, revision

STANDINGS_A_PAGE = 100
ROWS_A_PAGE = 50
OTHER_BOARDS = 12
RECENT_MATCHES = 5

router = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)


@router.get("/")
def home(request: Request, site: Site, order: Ordered, offset: Offset = 0) -> str:
    """The leaderboard of the last tournament to start, with the other boards beneath."""
    with site.database.reading() as connection:
        if not (readers := list_readers(connection)):
            return _live(request, connection, "empty.html", database=site.database.name)
        others = paginate([reader.board for reader in readers[1:]], 0, OTHER_BOARDS)
        context = _standings(readers[0], order, offset)
        return _live(request, connection, "leaderboard.html", others=others, **context)


@router.get("/boards")
def boards(request: Request, site: Site, offset: Offset = 0) -> str:
    with site.database.reading() as connection:
        if not (readers := list_readers(connection)):
            return _live(request, connection, "empty.html", database=site.database.name)
        page = paginate([reader.board for reader in readers], offset, STANDINGS_A_PAGE)
        return _live(request, connection, "boards.html", page=page)


@router.get("/boards/{board_id}")
def leaderboard(
    request: Request, site: Site, board_id: Id, order: Ordered, offset: Offset = 0
) -> str:
    with site.database.reading() as connection:
        context = _standings(find_reader(connection, board_id), order, offset)
        return _live(request, connection, "leaderboard.html", others=None, **context)


@router.get("/boards/{board_id}/crosstable")
def crosstable(
    request: Request,
    site: Site,
    board_id: Id,
    row: Offset = 0,
    column: Offset = 0,
    role: Role = None,
) -> str:
    with site.database.reading() as connection:
        reader = find_reader(connection, board_id)
        role = role or next(iter(reader.board.roles), None)
        table = read_crosstable(reader, row, column, role=role)
        return _live(request, connection, "crosstable.html", reader=reader, table=table, role=role)


@router.get("/boards/{board_id}/agents/{agent_id}")
def agent(
    request: Request, site: Site, board_id: Id, agent_id: Id, offset: Offset = 0, role: Role = None
) -> str:
    with site.database.reading() as connection:
        reader = find_reader(connection, board_id)
        profile = read_profile(reader, agent_id, offset, ROWS_A_PAGE, role)
        its_own = MatchFilter(agent_id, role=profile.standing.role)
        recent = list_matches(connection, reader.scope, its_own, RECENT_MATCHES)
    return page(request, "agent.html", reader=reader, profile=profile, recent=recent)


@router.get("/boards/{board_id}/matches")
def matches(request: Request, site: Site, board_id: Id, wanted: Filtered) -> str:
    with site.database.reading() as connection:
        reader = find_reader(connection, board_id)
        named = [entrant for entrant in (wanted.agent, wanted.opponent) if entrant is not None]
        agents = reader.rows_of(named) if named else []
        listing = list_matches(connection, reader.scope, wanted, ROWS_A_PAGE)
    return page(
        request,
        "matches.html",
        reader=reader,
        listing=listing,
        agents=agents,
        faults=wanted.faults,
        role=wanted.role,
    )


@router.get("/matches/{match_id}")
def match(request: Request, site: Site, match_id: str) -> str:
    with site.database.reading() as connection:
        replay = find_replay(connection, match_id)
        pool = next(
            reader
            for reader in list_readers(connection)
            if reader.scope.pool == replay.match.pool and not reader.scope.tournament
        )
    return page(request, "match.html", board=pool.board, replay=pack_replay(replay, site.logs))


@router.get("/api")
def api(request: Request) -> str:
    return page(request, "api.html", paths=request.app.openapi()["paths"])


def page(request: Request, template: str, revision: str | None = None, **context: Any) -> str:
    def link(**changes: object) -> str:
        """This page's address with some parameters changed. One that is false is dropped."""
        query = {key: value for key, value in {**request.query_params, **changes}.items() if value}
        return f"?{urlencode(query)}"

    return render(template, link=link, query=request.query_params, revision=revision, **context)


def _live(request: Request, connection: Connection, template: str, **context: Any) -> str:
    """A page that redraws itself when the database changes."""
    return page(request, template, revision(connection), **context)


def _standings(reader: BoardReader, order: Order, offset: int) -> dict[str, Any]:
    rows, split = reader.page(order, offset, STANDINGS_A_PAGE)
    return {"reader": reader, "page": rows, "split": split, **vars(order)}
