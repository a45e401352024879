"""The pages."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse
from sqlalchemy import Connection

from arena.core.match import FAULTS
from arena.store.log.browse import count_seats
from arena.store.log.schedule_state import read_state
from arena.store.ratings.standings import short_version
from arena.web.crosstables import read_crosstable
from arena.web.listings import MatchFilter, list_matches
from arena.web.long_replays import pack_for_server, stretch_of
from arena.web.paging import paginate
from arena.web.parameters import Filtered, Id, Offset, OpponentsOrdered, Ordered, Role, Site
from arena.web.profiles import read_profile
from arena.web.rendering import render
from arena.web.replays import find_replay
from arena.web.scoreboards import (
    BoardReader,
    Order,
    find_reader,
    is_found,
    is_split,
    list_readers,
    name_order,
    revision,
    with_curves,
)

STANDINGS_A_PAGE = 100
ROWS_A_PAGE = 50
OTHER_BOARDS = 12
RECENT_MATCHES = 5
AGENTS_TO_CHOOSE = 2_000
"""In a larger field, the filter of matches is reached from an agent's page."""

router = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)


@router.get("/")
def home(
    request: Request,
    site: Site,
    order: Ordered,
    offset: Offset = 0,
    board: Annotated[int | None, Query(ge=0)] = None,
) -> str:
    """The leaderboard of the last tournament to start, with the other boards beneath.

    Its links and its updates give `board`, so that it stays when another tournament starts.
    """
    with site.database.reading() as connection:
        if not (readers := list_readers(connection)):
            return _live(request, connection, "empty.html", database=site.database_name)
        shown = next((reader for reader in readers if reader.board.id == board), readers[0])
        others = paginate([one.board for one in readers if one is not shown], 0, OTHER_BOARDS)
        context = _standings(shown, order, offset) | {"kept": {"board": shown.board.id}}
        return _live(request, connection, "leaderboard.html", others=others, **context)


@router.get("/boards")
def boards(request: Request, site: Site, offset: Offset = 0) -> str:
    with site.database.reading() as connection:
        if not (readers := list_readers(connection)):
            return _live(request, connection, "empty.html", database=site.database_name)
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
    request: Request,
    site: Site,
    board_id: Id,
    agent_id: Id,
    order: OpponentsOrdered,
    offset: Offset = 0,
    role: Role = None,
) -> str:
    with site.database.reading() as connection:
        reader = find_reader(connection, board_id)
        profile = read_profile(reader, agent_id, role, order, offset, ROWS_A_PAGE)
        its_own = MatchFilter(agent_id, role=profile.standing.role)
        recent = list_matches(connection, reader.scope, its_own, RECENT_MATCHES)
        context = {"profile": profile, "recent": recent, "order": order}
        return _live(request, connection, "agent.html", reader=reader, **context)


@router.get("/boards/{board_id}/matches")
def matches(request: Request, site: Site, board_id: Id, wanted: Filtered) -> str:
    if wanted.agent is None:  # The form lets either be chosen alone.
        wanted = replace(wanted, agent=wanted.opponent, opponent=None)
    with site.database.reading() as connection:
        reader = find_reader(connection, board_id)
        named = [entrant for entrant in (wanted.agent, wanted.opponent) if entrant is not None]
        context = {
            "choices": _agents_to_choose(reader, named),
            "listing": list_matches(connection, reader.scope, wanted, ROWS_A_PAGE),
            "seats": {n: f"Player {n}" for n in range(count_seats(connection, reader.scope))},
            "roles": {role: role for role in reader.board.roles},
            "faults": {kind: kind.capitalize() for kind in FAULTS},
        }
        return _live(request, connection, "matches.html", reader=reader, wanted=wanted, **context)


@router.get("/matches/{match_id}")
def match(request: Request, site: Site, match_id: str, tournament: str | None = None) -> str:
    """A replay. It leads back to the tournament that it was opened from, or else to its pool."""
    with site.database.reading() as connection:
        replay = find_replay(connection, match_id, site.anonymous)
        readers = [r for r in list_readers(connection) if r.scope.pool == replay.match.pool]
    boards = {reader.board.tournament: reader.board for reader in readers}
    board = boards.get(tournament) or boards.get(None) or readers[0].board
    packed = pack_for_server(replay, site.logs)
    return page(request, "match.html", board=board, replay=packed, served=True)


@router.get("/matches/{match_id}/moves")
def moves(site: Site, match_id: str, move: Offset = 0) -> str:
    """The part of a long replay's list that holds this move, for the page's script."""
    with site.database.reading() as connection:
        record = find_replay(connection, match_id, site.anonymous).record(logs=False)
    return render("moves.html", record=record, listed=stretch_of(record, move))


@router.get("/api")
def api(request: Request) -> str:
    return page(request, "api.html", paths=request.app.openapi()["paths"])


def page(
    request: Request,
    template: str,
    revision: str | None = None,
    kept: Mapping[str, object] | None = None,
    **context: Any,
) -> str:
    """A page's HTML. `kept` are parameters that its own links give, though its address may not."""
    query = {**request.query_params, **(kept or {})}

    def link(**changes: object) -> str:
        """This page's address with some parameters changed. One that is false is dropped."""
        return f"?{urlencode({key: value for key, value in (query | changes).items() if value})}"

    context |= {"contest": request.app.state.contest}
    return render(template, link=link, query=query, revision=revision, **context)


def _live(request: Request, connection: Connection, template: str, **context: Any) -> str:
    """A page that redraws itself when the database changes."""
    return page(request, template, revision(connection), **context)


def _standings(reader: BoardReader, order: Order, offset: int) -> dict[str, Any]:
    leaderboard = reader.leaderboard()
    return {
        "reader": reader,
        "order": order,
        "page": reader.page(leaderboard, order, offset, STANDINGS_A_PAGE),
        "split": is_split(leaderboard, order),
        "curves": with_curves(leaderboard),
        "current": leaderboard.ranks(),
        "ids": {entrant.name: entrant.id for entrant in leaderboard.entrants.values()},
        "set_aside": [one for one in reader.board.set_aside if is_found(one.agent, order.search)],
        "state": read_state(reader.connection, reader.scope),
    }


def _agents_to_choose(reader: BoardReader, chosen: Sequence[int]) -> dict[int, str]:
    """Labels by id, in order of name: the latest versions, and those already chosen."""
    leaderboard = reader.leaderboard(*chosen)
    latest = {entrant_id for entrant_id, _ in leaderboard.ranks()}
    offered = {*chosen, *(latest if len(latest) <= AGENTS_TO_CHOOSE else ())}
    agents = [one for one in leaderboard.entrants.values() if one.id in offered]
    return {
        one.id: one.name if one.id in latest else f"{one.name} [{short_version(one.version)}]"
        for one in sorted(agents, key=lambda one: name_order(one.name))
    }
