"""Scoring stored matches again, once their game is known to have teams."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from sqlalchemy import Connection, bindparam, select

from arena.core.errors import InputError
from arena.core.match import Forfeit, Play, Pool, rank
from arena.core.partnerships import openspiel_teams
from arena.core.teams import Teams, sides_of, with_partners
from arena.store.db.bulk import LOOKUP_SIZE, rows_with
from arena.store.log.import_queries import seat_count
from arena.store.log.scopes import Scope, all_scopes, ensure_scope, seating_columns
from arena.store.schema import matches, pools, scopes, seats


def declare_seating(connection: Connection, pool: Pool) -> Scope:
    """The whole pool's scope, with these teams and roles. Its matches are scored to fit them."""
    scope = ensure_scope(connection, pool)
    if (scope.pool.teams, scope.pool.roles) == (pool.teams, pool.roles):
        return scope
    players = len(pool.roles) or sum(map(len, pool.teams))
    if players and (stored := seat_count(connection, scope)) not in (None, players):
        raise InputError(
            f"{pool} now has {players} seats, and its stored matches have {stored}. "
            "Give the game a new version."
        )
    connection.execute(pools.update().filter_by(id=scope.pool_id).values(seating_columns(pool)))
    connection.execute(scopes.update().filter_by(pool_id=scope.pool_id).values(rated=0))
    if scope.pool.teams != pool.teams:
        _rescore_pool(connection, scope, pool.teams)
    return ensure_scope(connection, pool)


def declare_partnerships(connection: Connection) -> None:
    """Give their teams to the pools of OpenSpiel's games that Arena 0.1.0 scored without them."""
    for scope in all_scopes(connection):
        if not scope.tournament and not scope.pool.teams:
            teams = openspiel_teams(scope.pool.game, seat_count(connection, scope) or 0)
            declare_seating(connection, replace(scope.pool, teams=teams))


def rescored(play: Play, old: Teams, new: Teams) -> Play:
    """A result that was scored under the `old` teams, under the `new`."""
    returns = play.returns
    if play.forfeits:
        returns = _forfeit_returns(returns, [forfeit.seat for forfeit in play.forfeits], old, new)
    return replace(play, returns=returns, ranks=rank(returns, play.forfeits, new))


def _forfeit_returns(
    returns: tuple[float, ...], at_fault: Sequence[int], old: Teams, new: Teams
) -> tuple[float, ...]:
    """What `forfeit_returns` would give, with the game's bounds read from the old returns."""

    def winning_sides(teams: Teams) -> int:
        return sum(set(side).isdisjoint(at_fault) for side in sides_of(teams, len(returns)))

    worst, old_losers = returns[at_fault[0]], with_partners(at_fault, old)
    shares = {value for seat, value in enumerate(returns) if seat not in old_losers}
    if len(shares) != 1 or any(returns[seat] != worst for seat in old_losers):
        return returns  # Every side forfeited, or another program scored it.
    share = shares.pop()
    if share > max(worst, 0):  # Otherwise it is a bound, and no part of a prize.
        share = round(share * winning_sides(old), 12) / max(winning_sides(new), 1)
    losers = with_partners(at_fault, new)
    return tuple(worst if seat in losers else share for seat in range(len(returns)))


def _rescore_pool(connection: Connection, scope: Scope, teams: Teams) -> None:
    numbers = connection.scalars(select(matches.c.number).filter_by(pool_id=scope.pool_id)).all()
    query = select(*seats.c["match_number", "seat", "rank", "score", "at_fault"])
    query = query.order_by(*seats.primary_key)
    update = seats.update().filter_by(match_number=bindparam("number"), seat=bindparam("place"))
    for start in range(0, len(numbers), LOOKUP_SIZE):
        page, changes = numbers[start : start + LOOKUP_SIZE], []
        rows = rows_with(connection, query, seats.c.match_number, page)
        for number, group in groupby(rows, lambda row: row.match_number):
            seated = list(group)
            forfeits = tuple(Forfeit(row.seat, "", "") for row in seated if row.at_fault)
            old = Play(tuple(row.score for row in seated), (), forfeits=forfeits)
            new = rescored(old, scope.pool.teams, teams)
            changes += [
                {"number": number, "place": row.seat, "rank": place, "score": score}
                for row, place, score in zip(seated, new.ranks, new.returns, strict=True)
                if (row.rank, row.score) != (place, score)
            ]
        if changes:
            connection.execute(update, changes)
