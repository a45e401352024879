"""The JSON API. A route's docstring is its description in OpenAPI."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Response

from arena.store.log.schedule_state import Bracket, SequentialTest, read_state
from arena.store.log.scopes import find_scopes
from arena.store.ratings.standings import RankBy, Standing, check_role, query_tables
from arena.web import scoreboards
from arena.web.crosstables import WINDOW, Crosstable, read_crosstable
from arena.web.listings import Listing, list_matches
from arena.web.paging import Page, paginate
from arena.web.parameters import (
    LARGEST_ID,
    AllVersions,
    Filtered,
    Id,
    Limit,
    Offset,
    OpponentsOrdered,
    Ordered,
    Role,
    Site,
)
from arena.web.profiles import Profile, read_profile
from arena.web.replays import Frame, Record, find_replay
from arena.web.scoreboards import FRESH_MATCHES, Board, NotFound, Row, find_reader, list_readers

PAGE = 100


@dataclass(frozen=True)
class Error:
    """The answer to an unknown id (404), a bad parameter (422) or an unreadable database (503)."""

    detail: str


router = APIRouter(
    prefix="/api", responses={status: {"model": Error} for status in (404, 422, 503)}
)


@router.get("/leaderboard")
def leaderboard(
    site: Site,
    response: Response,
    game: Annotated[str | None, Query(description="A name or a spec.")] = None,
    tournament: Annotated[str | None, Query(description="Rate this one alone.")] = None,
    agent: Annotated[str | None, Query(description="A pattern, such as `ppo*`.")] = None,
    min_games: Annotated[int, Query(ge=0, description="Only agents with this many.")] = 0,
    all_versions: AllVersions = False,
    offset: Offset = 0,
    limit: Annotated[int | None, Query(ge=1, description="Default: all.")] = None,
    rank_by: Annotated[RankBy, Query(description="What orders a game of outcomes.")] = "elo",
    role: Role = None,
) -> list[Standing]:
    """What `arena leaderboard --format json` prints. `X-Total-Count` gives the whole length."""
    standings: list[Standing] = []
    with site.database.reading() as connection:
        active = {reader.scope.id for reader in list_readers(connection) if reader.active}
        scopes = find_scopes(connection, game, tournament)
        check_role(role, scopes)
        for scope in (scope for scope in scopes if role in (None, *scope.pool.roles)):
            # Stored ratings are either current, or about to be refreshed, or left by a killed run.
            fresh = scope.matches <= FRESH_MATCHES or scope.id not in active
            (table,) = query_tables(
                connection, [scope], agent, min_games, all_versions, None, rank_by, fresh, role
            )
            standings += table.values()
    response.headers["X-Total-Count"] = str(len(standings))
    return standings[offset:][:limit]


@router.get("/boards")
def all_boards(site: Site, offset: Offset = 0, limit: Limit = PAGE) -> Page[Board]:
    """The tournaments, the last to start first, and then the pools."""
    with site.database.reading() as connection:
        return paginate([reader.board for reader in list_readers(connection)], offset, limit)


@router.get("/boards/{board_id}")
def board(site: Site, board_id: Id) -> Board:
    """One pool or tournament, with its progress and the entrants that were set aside."""
    with site.database.reading() as connection:
        return find_reader(connection, board_id).board


@router.get("/boards/{board_id}/standings")
def standings(
    site: Site, board_id: Id, order: Ordered, offset: Offset = 0, limit: Limit = PAGE
) -> Page[Row]:
    """A board's standings, each with its agent's id."""
    with site.database.reading() as connection:
        reader = find_reader(connection, board_id)
        return reader.page(reader.leaderboard(), order, offset, limit)


@router.get("/boards/{board_id}/bracket")
def bracket(site: Site, board_id: Id) -> Bracket:
    """A knockout's ties so far, round by round."""
    with site.database.reading() as connection:
        state = read_state(connection, find_reader(connection, board_id).scope)
    if not isinstance(state, Bracket):
        raise NotFound(f"The board with the id {board_id} has no bracket.")
    return state


@router.get("/boards/{board_id}/test")
def sequential_test(site: Site, board_id: Id) -> SequentialTest:
    """The verdict of `arena compare`, and the log-likelihood ratio over time."""
    with site.database.reading() as connection:
        state = read_state(connection, find_reader(connection, board_id).scope)
    if not isinstance(state, SequentialTest):
        raise NotFound(f"The board with the id {board_id} has no test.")
    return state


@router.get("/boards/{board_id}/crosstable")
def crosstable(
    site: Site,
    board_id: Id,
    row: Offset = 0,
    column: Offset = 0,
    size: Annotated[int, Query(ge=1, le=100, description="Rows and columns.")] = WINDOW,
    role: Role = None,
) -> Crosstable:
    """A square of the head-to-head table, in order of rank. `role` chooses the rows."""
    with site.database.reading() as connection:
        return read_crosstable(find_reader(connection, board_id), row, column, size, role)


@router.get("/boards/{board_id}/agents/{agent_id}")
def agent(
    site: Site,
    board_id: Id,
    agent_id: Id,
    order: OpponentsOrdered,
    offset: Offset = 0,
    limit: Limit = PAGE,
    role: Role = None,
) -> Profile:
    """An agent's results by seat and opponent, its faults, and its versions, in one role."""
    with site.database.reading() as connection:
        reader = find_reader(connection, board_id)
        return read_profile(reader, agent_id, role, order, offset, limit)


@router.get("/matches")
def matches(
    site: Site,
    wanted: Filtered,
    board: Annotated[int | None, Query(ge=0, le=LARGEST_ID, description="A board's id.")] = None,
    limit: Limit = PAGE,
) -> Listing:
    """Matches, newest first."""
    with site.database.reading() as connection:
        scope = None if board is None else find_reader(connection, board).scope
        return list_matches(connection, scope, wanted, limit)


@router.get("/matches/{match_id}")
def match(site: Site, match_id: str) -> Record:
    """A match's steps, with each agent's time and notes. The start of an id is enough."""
    with site.database.reading() as connection:
        return find_replay(connection, match_id, site.anonymous).record(site.logs)


@router.get("/matches/{match_id}/frames")
def frames(
    site: Site,
    match_id: str,
    viewer: Annotated[int | None, Query(ge=0, description="Only what this seat saw.")] = None,
    offset: Offset = 0,
    limit: Limit = PAGE,
) -> Page[Frame]:
    """A match's positions, drawn. The first is the start."""
    with site.database.reading() as connection:
        replay = find_replay(connection, match_id, site.anonymous)
    drawn = replay.frames(viewer, offset, offset + limit) if replay.positions else []
    return Page(drawn, replay.positions, offset, limit)


@router.get("/revision")
def revision(site: Site) -> str:
    """A token that changes whenever a board does. Poll it to know when to read again."""
    with site.database.reading() as connection:
        return scoreboards.revision(connection)
