"""What importing and exporting ask of the log, beyond saving and loading matches."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy import Connection, func, select

from arena.core.match import Entrant
from arena.store import schema
from arena.store.db.bulk import next_number, rows_with
from arena.store.log.scopes import Scope, ensure_entrants, enter


def seat_count(connection: Connection, scope: Scope) -> int | None:
    """How many seats the matches of the scope's pool have, if it has any."""
    one = select(func.min(schema.matches.c.number)).filter_by(pool_id=scope.pool_id)
    query = select(func.count()).where(schema.seats.c.match_number == one.scalar_subquery())
    return connection.scalar(query) or None


def pool_ids(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    """The pool of each of these matches that is stored."""
    columns = schema.matches.c
    query = select(columns.id, columns.pool_id)
    return dict(rows_with(connection, query, columns.id, ids))


def set_drift(connection: Connection, scope: Scope, drift: float) -> None:
    """Have the scope's pool rated in date order. If that is a change, its ratings are stale."""
    pools, scopes = schema.pools, schema.scopes
    changed = pools.c.id == scope.pool_id, pools.c.drift.is_distinct_from(drift)
    if connection.execute(pools.update().where(*changed).values(drift=drift)).rowcount:
        connection.execute(scopes.update().filter_by(pool_id=scope.pool_id).values(rated=0))


def entry_times(connection: Connection, scope: Scope) -> dict[Entrant, float]:
    """When each entrant last entered the scope, the last to enter last."""
    entries, entrants = schema.entries, schema.entrants
    query = (
        select(entrants.c.name, entrants.c.version, entries.c.entered_at)
        .join_from(entries, entrants)
        .where(entries.c.scope_id == scope.id)
        .order_by(entries.c.entered_at, entrants.c.version, entrants.c.name)
    )
    return {Entrant(name, version): when for name, version, when in connection.execute(query)}


def merge_entries(connection: Connection, scope: Scope, when: Mapping[Entrant, float]) -> None:
    """Note when these entrants entered, unless they are known to have entered since."""
    known = entry_times(connection, scope)
    later = {e: moment for e, moment in when.items() if e not in known or moment > known[e]}
    ids = ensure_entrants(connection, later)
    enter(connection, scope, {ids[e]: moment for e, moment in later.items()}, again=True)


def memberships(
    connection: Connection, scopes: Sequence[Scope], numbers: Sequence[int]
) -> dict[int, list[int]]:
    """For each match, the ids of those of these tournaments that it belongs to."""
    links, found = schema.tournament_matches.c, defaultdict(list)
    query = select(links.match_number, links.scope_id).order_by(links.scope_id)
    query = query.where(links.scope_id.in_([scope.id for scope in scopes]))
    for number, scope_id in rows_with(connection, query, links.match_number, numbers):
        found[number].append(scope_id)
    return found


def earlier_sources(connection: Connection, size: int) -> Iterator[tuple[str, bytes]]:
    """The salt and fingerprints of each source that is no larger than `size`, largest first."""
    columns = schema.sources.c
    query = select(columns.id).where(columns.size <= size).order_by(columns.size.desc(), columns.id)
    for source_id in connection.scalars(query).all():
        one = select(columns.salt, columns.fingerprints).where(columns.id == source_id)
        salt, fingerprints = connection.execute(one).one()
        yield salt, fingerprints


def save_source(connection: Connection, salt: str, fingerprints: bytes) -> None:
    values = {"salt": salt, "size": len(fingerprints), "fingerprints": fingerprints}
    if connection.scalar(select(schema.sources.c.id).filter_by(**values)) is None:
        source_id = next_number(connection, schema.sources.c.id)
        connection.execute(schema.sources.insert().values(id=source_id, **values))
