"""Scopes, the sets of matches that are rated together, and who has entered each."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Row, Select, bindparam, select

from arena.core.errors import InputError, suggest
from arena.core.match import Entrant, Pool
from arena.core.options import plain
from arena.core.specs import Spec, parse_spec
from arena.core.teams import Teams
from arena.core.text import storable
from arena.store.db.bulk import insert_rows, next_number, rows_with
from arena.store.schema import entrants, entries, pools, scopes

MAX_KEY_BYTES = 2_600
"""Of a name with its version, or a game with its clock. PostgreSQL can index little more."""

POOL_COLUMNS = pools.c["game", "rules_version", "clock", "scoring", "teams", "roles"]

_ONLY = "arena_tournaments"


@dataclass(frozen=True, slots=True)
class Scope:
    """A whole pool, or one tournament in it, as it stood when it was read."""

    id: int
    pool_id: int
    pool: Pool
    tournament: str | None
    matches: int
    rated: int
    """How many of the matches the stored ratings cover."""
    drift: float | None

    def __str__(self) -> str:
        return f"{self.tournament}: {self.pool}" if self.tournament else str(self.pool)


def all_scopes(connection: Connection) -> list[Scope]:
    """Every scope, or on a connection that is `restricted`, those of its tournaments."""
    if (names := connection.get_execution_options().get(_ONLY)) is None:
        return _read(connection, _query())
    return _read(connection, _query().where(scopes.c.tournament.in_(names)))


def restricted(connection: Connection, tournaments: Sequence[str]) -> Connection:
    """The connection, on which only these tournaments can be found. The first is the default."""
    return connection.execution_options(**{_ONLY: tuple(tournaments)})


def is_restricted(connection: Connection) -> bool:
    return _ONLY in connection.get_execution_options()


def get_scope(connection: Connection, scope_id: int) -> Scope | None:
    return next(iter(_read(connection, _query().where(scopes.c.id == scope_id))), None)


def find_scope(connection: Connection, pool: Pool, tournament: str | None = None) -> Scope | None:
    """The scope of this pool, or of this tournament in it, if there is one."""
    wanted = (s for s in all_scopes(connection) if (s.pool, s.tournament) == (pool, tournament))
    return next(wanted, None)


def find_scopes(
    connection: Connection, game: str | None = None, tournament: str | None = None
) -> list[Scope]:
    """The whole pools, or the named tournament's part of each, that are of this game.

    A game's bare name means all of its variants, and each option given narrows them.
    """
    known = all_scopes(connection)
    default = connection.get_execution_options().get(_ONLY, [None])[0]
    found = [s for s in known if s.tournament == (default if tournament is None else tournament)]
    if tournament is not None and not found:
        names = {scope.tournament for scope in known if scope.tournament}
        raise InputError(f'no tournament named "{tournament}". {suggest(tournament, names)}')
    if game is None or not found:
        return found
    if of_game := [scope for scope in found if _is_variant(scope.pool.game, game)]:
        return of_game
    games = {scope.pool.game for scope in found}
    raise InputError(f'no matches of "{game}". {suggest(game, games)}')


def ensure_scope(connection: Connection, pool: Pool, tournament: str | None = None) -> Scope:
    """The scope of this pool, or of this tournament in it, made if it is new."""
    key = {"game": pool.game, "rules_version": pool.rules_version, "clock": pool.clock}
    _check_key("the game", *key.values())
    _check_key("the tournament's name", tournament or "")
    pool_id = connection.scalar(select(pools.c.id).filter_by(**key))
    if pool_id is None:
        pool_id = next_number(connection, pools.c.id)
        values = {"id": pool_id, **key, "scoring": pool.scoring, **seating_columns(pool)}
        connection.execute(pools.insert().values(values))
    name = tournament or ""
    query = _query().where(scopes.c.pool_id == pool_id, scopes.c.tournament == name)
    if found := _read(connection, query):
        return found[0]
    insert_rows(connection, scopes, [(next_number(connection, scopes.c.id), pool_id, name, 0, 0)])
    return _read(connection, query)[0]


def ensure_entrants(connection: Connection, wanted: Collection[Entrant]) -> dict[Entrant, int]:
    """Each entrant's row id, made if it is new."""
    for entrant in wanted:
        _check_key("the name", *entrant)
    named = rows_with(connection, select(entrants), entrants.c.name, {e.name for e in wanted})
    ids = {Entrant(name, version): entrant_id for entrant_id, name, version in named}
    if new := sorted(set(wanted) - ids.keys()):
        numbered = list(enumerate(new, next_number(connection, entrants.c.id)))
        insert_rows(connection, entrants, [(number, *entrant) for number, entrant in numbered])
        ids |= {entrant: number for number, entrant in numbered}
    return {entrant: ids[entrant] for entrant in wanted}


def enter(connection: Connection, scope: Scope, when: Mapping[int, float], again: bool) -> None:
    """Note when these entrants entered. With `again`, one that is there already is renewed."""
    here = entries.c.scope_id == scope.id
    present = set(connection.scalars(select(entries.c.entrant_id).where(here)))
    if again and (renewed := present & when.keys()):
        renew = entries.update().where(here, entries.c.entrant_id == bindparam("entrant"))
        connection.execute(renew, [{"entrant": one, "entered_at": when[one]} for one in renewed])
    rows = [(scope.id, new, when[new], None) for new in when.keys() - present]
    insert_rows(connection, entries, rows)


def read_pool(row: Row[Any]) -> Pool:
    """The pool of a row that has `POOL_COLUMNS`."""
    seating = _read_seating(row.teams, row.roles)
    return Pool(row.game, row.rules_version, row.clock, row.scoring, *seating)


def seating_columns(pool: Pool) -> dict[str, str | None]:
    """The pool's teams and roles as they are stored: by seat, so that a view can look one up."""
    team_of = {seat: number for number, team in enumerate(pool.teams) for seat in team}
    by_seat = {"teams": [team_of[seat] for seat in sorted(team_of)], "roles": list(pool.roles)}
    return {column: json.dumps(items) if items else None for column, items in by_seat.items()}


@lru_cache(maxsize=64)
def _read_seating(teams: str | None, roles: str | None) -> tuple[Teams, tuple[str, ...]]:
    members = defaultdict(list)
    for seat, number in enumerate(json.loads(teams or "[]")):
        members[number].append(seat)
    return tuple(map(tuple, members.values())), tuple(json.loads(roles or "[]"))


def _check_key(what: str, *parts: str) -> None:
    key = "".join(parts)
    if storable(key) != key:
        raise InputError(f"{what} {parts[0]!a} holds a NUL, or is not UTF-8. Change it.")
    if len(key.encode()) > MAX_KEY_BYTES:
        raise InputError(
            f'{what} "{parts[0][:40]}..." is too long to store: the limit is {MAX_KEY_BYTES:,} '
            "bytes, with its version. Give a shorter one."
        )


def _query() -> Select[*tuple[Any, ...]]:
    return (
        select(scopes, *POOL_COLUMNS, pools.c.drift).join_from(scopes, pools).order_by(scopes.c.id)
    )


def _read(connection: Connection, query: Select[*tuple[Any, ...]]) -> list[Scope]:
    return [
        Scope(
            row.id,
            row.pool_id,
            read_pool(row),
            row.tournament or None,
            row.matches,
            row.rated,
            row.drift,
        )
        for row in connection.execute(query)
    ]


def _is_variant(stored: str, wanted: str) -> bool:
    if stored == wanted:
        return True
    have, want = _as_spec(stored), _as_spec(wanted)
    return have.target in (_file_name(want.target), want.target, f"{want.target}.py") and all(
        key in have.options and plain(have.options[key]) in (plain(value), _file_name(plain(value)))
        for key, value in want.options.items()
    )


def _file_name(value: Any) -> Any:
    """A pool names a game's file without its folder."""
    return value.rpartition("/")[2] if isinstance(value, str) and ".py" in value else value


def _as_spec(text: str) -> Spec:
    try:
        return parse_spec(text)
    except InputError:  # Imported results may name their game in any words.
        return Spec(text)
