"""Head-to-head results, as they stood when their scope was last rated."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from arena.core.match import Pool
from arena.store.log.scopes import Scope
from arena.store.ratings.standings import Key, Table
from arena.store.schema import COUNT, entrants, pairings

REPETITIVE_FROM = 6
"""Fewer games than this between two agents are too few to call repetitive."""


class Pairing(NamedTuple):
    """One entrant's results from one seat against one opponent."""

    entrant_id: int
    opponent_id: int
    seat: int
    opponent_role: str
    wins: int
    draws: int
    losses: int
    distinct_games: int
    total_return: float

    def rated_as(self, pool: Pool) -> tuple[Key, Key]:
        """The entrant and the opponent, each in its role."""
        role = pool.roles[self.seat] if pool.roles else ""
        return (self.entrant_id, role), (self.opponent_id, self.opponent_role)


class Repetition(NamedTuple):
    agent: str
    opponent: str
    games: int
    distinct_games: int


def read_pairings(
    connection: Connection,
    scope: Scope,
    entrant_ids: Collection[int] | None = None,
    opponent_ids: Collection[int] | None = None,
) -> list[Pairing]:
    query = select(*pairings.c[Pairing._fields]).where(pairings.c.scope_id == scope.id)
    if entrant_ids is not None:
        query = query.where(pairings.c.entrant_id.in_(entrant_ids))
    if opponent_ids is not None:
        query = query.where(pairings.c.opponent_id.in_(opponent_ids))
    # In order, so that sums round alike. Asked to sort them, PostgreSQL would scan the whole scope.
    return sorted(map(Pairing._make, connection.execute(query).all()))


def repetitive_pairs(connection: Connection, scope: Scope, table: Table) -> list[Repetition]:
    """The pairs in a table of which half the games repeat another move for move, worst first."""
    p, one, other = pairings.c, entrants.alias(), entrants.alias()
    games = func.sum(p.wins + p.draws + p.losses).cast(COUNT)  # PostgreSQL's sum is a decimal.
    distinct = func.sum(p.distinct_games).cast(COUNT)
    query = (
        select(one.c.id, other.c.id, one.c.name, other.c.name, games, distinct)
        .join_from(pairings, one, one.c.id == p.entrant_id)
        .join(other, other.c.id == p.opponent_id)
        .where(p.scope_id == scope.id, one.c.name < other.c.name)
        .group_by(one.c.id, other.c.id)
        .having(games >= REPETITIVE_FROM, 2 * distinct <= games)
        .order_by(distinct - games, one.c.name, other.c.name, games)
    )
    rows, shown = connection.execute(query), {entrant_id for entrant_id, _ in table}
    return [Repetition(*row[2:]) for row in rows if row[0] in shown and row[1] in shown]
