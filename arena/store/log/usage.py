"""What language models have used, and their answers in matches that are not yet stored."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import Connection, func, select

from arena.core.notes import Usage
from arena.store.db.bulk import LOOKUP_SIZE, insert_rows, rows_with
from arena.store.log.scopes import Scope
from arena.store.log.texts import pack, unpack
from arena.store.schema import COUNT, answers, matches, tournament_matches, usage


def total_usage(
    connection: Connection, scope: Scope, entrant_ids: Collection[int]
) -> dict[tuple[int, str], Usage]:
    """The sums over a scope's matches, by entrant and role, for those that have noted any."""
    u, links = usage.c, tournament_matches.c
    inside = (
        (links.scope_id == scope.id) & (links.match_number == u.match_number)
        if scope.tournament
        else (matches.c.pool_id == scope.pool_id) & (matches.c.number == u.match_number)
    )
    sums = [func.sum(u[key]).cast(u.cost.type if key == "cost" else COUNT) for key in Usage._fields]
    query = select(u.entrant_id, u.seat, *sums).where(select(1).where(inside).exists())
    query = query.group_by(u.entrant_id, u.seat).order_by(u.entrant_id, u.seat)
    totals: dict[tuple[int, str], Usage] = {}
    for entrant_id, seat, *figures in rows_with(connection, query, u.entrant_id, entrant_ids):
        key = entrant_id, scope.pool.roles[seat] if scope.pool.roles else ""
        totals[key] = Usage._make(map(sum, zip(totals.get(key, Usage()), figures, strict=True)))
    # Rounded, so that the order of the sum does not show.
    return {key: one._replace(cost=round(one.cost, 9)) for key, one in totals.items()}


def load_answers(connection: Connection, match_ids: Collection[str]) -> dict[str, dict[str, Any]]:
    """By match, and then by request."""
    kept = defaultdict[str, dict[str, Any]](dict)
    for row in rows_with(connection, select(answers), answers.c.match_id, match_ids):
        kept[row.match_id][row.request] = unpack(row.answer)
    return kept


def save_answers(connection: Connection, given: Iterable[tuple[str, str, Any]]) -> None:
    """Keep each match's answer to a request, unless it has one."""
    new = {(match_id, request): answer for match_id, request, answer in given}
    query = select(answers.c.match_id, answers.c.request)
    for row in rows_with(connection, query, answers.c.match_id, {key[0] for key in new}):
        new.pop(tuple(row), None)
    insert_rows(connection, answers, [(*key, pack(answer)) for key, answer in new.items()])


def forget_answers(connection: Connection, match_ids: list[str]) -> None:
    for start in range(0, len(match_ids), LOOKUP_SIZE):
        some = match_ids[start : start + LOOKUP_SIZE]
        connection.execute(answers.delete().where(answers.c.match_id.in_(some)))
