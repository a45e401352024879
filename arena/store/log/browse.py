"""Queries for the web pages: a page of matches, and part of the head-to-head results."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, Connection, Select, and_, func, select, true

from arena.core.match import Match, Pool
from arena.store.log.read import Selection, load_matches, select_numbers
from arena.store.log.scopes import Scope
from arena.store.ratings.head_to_head import Pairing, read_pairings
from arena.store.schema import entrants, reports, seats

Outcome = Literal["win", "draw", "loss"]


@dataclass(frozen=True, slots=True)
class SeatFilter:
    """How the selection's entrant fared, or if it has none, how any one seat did."""

    outcome: Outcome | None = None
    """The selection must be of one scope, whose teams tell a win from a draw."""
    termination: str | None = None
    """The kind of its forfeit."""


def page_of_matches(
    connection: Connection,
    selection: Selection,
    limit: int,
    before: int | None = None,
    seat: SeatFilter | None = None,
) -> tuple[list[Match], int | None]:
    """The newest `limit` matches below the running number `before`, and the next page's `before`.

    An agent's index spans every tournament that it ever played in. So the walk is kept to the
    stretch of the log in which the scope, the agent and the opponent all have matches.
    """
    parts = (
        Selection(scopes=selection.scopes),
        Selection(entrant_ids=selection.entrant_ids),
        Selection(entrant_ids=selection.opponent_ids),
    )
    spans = [_span(connection, part) for part in parts if part != Selection()]
    first = max((span.start for span in spans), default=0)
    stops = [span.stop for span in spans] + ([] if before is None else [before])
    query = select_numbers(selection, True, min(stops, default=None))
    query = _narrow(query, selection, seat or SeatFilter())
    query = query.where(query.selected_columns[0] >= first).limit(limit + 1)
    numbers = connection.scalars(query).all()
    following = numbers[limit - 1] if len(numbers) > limit else None
    return load_matches(connection, numbers[:limit]), following


def count_seats(connection: Connection, scope: Scope) -> int:
    """How many seats the scope's matches have; 0 while it has none."""
    first = select_numbers(Selection([scope])).limit(1).scalar_subquery()
    return connection.execute(
        select(func.count()).where(seats.c.match_number == first)
    ).scalar_one()


def is_entrant(connection: Connection, entrant_id: int) -> bool:
    return connection.scalar(select(entrants.c.id).filter_by(id=entrant_id)) is not None


def pairings_between(
    connection: Connection,
    scope: Scope,
    entrant_ids: Collection[int],
    opponent_ids: Collection[int] | None,
    fresh: bool,
) -> list[Pairing]:
    """`read_pairings`. With `fresh`, matches that the stored results lack are counted too."""
    if not fresh or scope.rated == scope.matches:
        return read_pairings(connection, scope, entrant_ids, opponent_ids)
    from arena.store.ratings import recompute

    rated = recompute.rate(recompute.load_log(connection, scope), scope.drift)
    pairings = (Pairing._make(row[1:]) for row in recompute.as_rows(scope, rated.pairings))
    return [
        pairing
        for pairing in pairings
        if pairing.entrant_id in entrant_ids
        and (opponent_ids is None or pairing.opponent_id in opponent_ids)
    ]


def _narrow(query: Select[int], selection: Selection, seat: SeatFilter) -> Select[int]:
    conditions = []
    if seat.outcome and selection.scopes:
        conditions.append(_has_outcome(seat.outcome, selection.scopes[0].pool))
    if seat.termination:
        its_own = reports.c.match_number == seats.c.match_number, reports.c.seat == seats.c.seat
        forfeit = select(1).where(*its_own, reports.c.termination == seat.termination)
        conditions.append(forfeit.correlate(seats).exists())
    number = query.selected_columns[0]
    if number is seats.c.match_number:
        return query.where(*conditions)
    if selection.seats is not None:
        conditions.append(seats.c.seat.in_(selection.seats))
    if not conditions:
        return query
    return query.where(select(1).where(seats.c.match_number == number, *conditions).exists())


def _has_outcome(outcome: Outcome, pool: Pool) -> ColumnElement[bool]:
    """`core.match.outcome`, for a row of `seats`."""
    own, other = seats.c, seats.alias().c
    first = and_(own.rank == 0, ~own.at_fault)
    if outcome == "loss":
        return ~first
    rival = select(1).where(
        other.match_number == own.match_number, other.rank == 0, other.seat != own.seat
    )
    for team in pool.teams:
        rival = rival.where(~(other.seat.in_(team) & own.seat.in_(team)))
    level = true() if len(pool.teams) == 1 else rival.correlate(seats).exists()
    return first & (level if outcome == "draw" else ~level)


def _span(connection: Connection, selection: Selection) -> range:
    """The running numbers from the selection's oldest match to its newest."""
    oldest, newest = (
        connection.scalar(select_numbers(selection, newest_first).limit(1))
        for newest_first in (False, True)
    )
    return range(0) if oldest is None or newest is None else range(oldest, newest + 1)
