"""Rating a scope from its matches, and storing the result."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, func, select

from arena.core.arrays import BoolArray, Float64Array
from arena.ratings import ranks, strengths
from arena.ratings.adjusted_returns import adjusted_returns
from arena.ratings.results import Results, renumber, sum_by
from arena.ratings.returns import mean_returns
from arena.store import schema
from arena.store.db.bulk import insert_rows, next_number, pages_of
from arena.store.db.database import Database
from arena.store.log.scopes import Scope, all_scopes, get_scope

FETCH_SIZE = 20_000
ELO_DECIMALS = 9
"""Rounding hides the noise in the last bits, so that equal ratings are stored equal."""

_MATCH = np.dtype([("number", "i8"), ("id", "S32"), ("sample", "i8"), ("game", "i8"), ("at", "f8")])
_SEAT = np.dtype(
    [
        ("number", "i8"),
        ("entrant", "i4"),
        ("rank", "i2"),
        ("score", "f8"),
        ("fault", "?"),
        ("seconds", "f8"),
        ("moves", "i4"),
    ]
)


@dataclass(frozen=True, slots=True)
class Log:
    """A scope's matches in the order that they are rated."""

    entrant_ids: NDArray[np.int64]
    """The row id behind each entrant index. With roles, an entrant has an index in each."""
    roles: NDArray[np.str_]
    """The role behind each entrant index; empty in a game without roles."""
    results: Results
    seats: NDArray[np.void]
    """The rows of `seats`, as [matches, players]."""
    game_keys: NDArray[np.int64]
    by_return: bool
    """Whether mean return decides the rank: in a game of scores, or one without rivals."""
    is_ladder: bool = False
    """Whether it is a contest's, in which no two entrants have met the same field."""

    @property
    def lost_by_fault(self) -> BoolArray:
        """Whether each seat or one of its partners forfeited, [matches, players]."""
        lost: BoolArray = self.seats["fault"].copy()
        for team in map(list, self.results.teams):
            lost[:, team] = lost[:, team].any(axis=1, keepdims=True)
        return lost

    @property
    def informative(self) -> Results:
        """The results but those that every side forfeited, which say nothing of who is stronger."""
        return self.results.only(self.lost_by_fault.sum(axis=1) < self.results.players)


@dataclass(frozen=True, slots=True)
class Rated:
    """The columns of `ratings` and of `pairings`, less the scope."""

    ratings: list[NDArray[Any]]
    pairings: list[NDArray[Any]]


@dataclass(frozen=True, slots=True)
class _Update:
    """New ratings, with the state of the database that they were worked out from."""

    scope: Scope
    rated: Rated
    next_void: int


def refresh(database: Database, scopes: Iterable[Scope], rebuild: bool = False) -> None:
    """Bring these scopes' stored ratings up to date. Other writers wait only for the storing."""
    # A tournament as large as its pool is the same matches, so they are rated once.
    done: dict[int, _Update] = {}
    for given in sorted(scopes, key=lambda scope: scope.tournament is not None):
        if update := database.read(partial(_rate_if_stale, given.id, rebuild, done)):
            if given.tournament is None:
                done = {given.pool_id: update}
            database.write(partial(_store, update))


def refresh_all(connection: Connection) -> None:
    """Bring every scope's stored ratings up to date inside the caller's transaction."""
    for scope in all_scopes(connection):
        if update := _rate_if_stale(scope.id, False, {}, connection):
            _store(update, connection)


def load_log(
    connection: Connection, scope: Scope, among: Collection[int] | None = None, after: int = 0
) -> Log:
    """Read a scope that has at least one match, or only its matches `among` these entrants.

    Those with a running number up to `after` are left out.
    """
    m, s = schema.matches.c, schema.seats.c
    links, entries = schema.tournament_matches.c, schema.entries.c
    inside = (
        select(links.match_number).where(links.scope_id == scope.id, links.match_number > after)
        if scope.tournament
        else select(m.number).where(m.pool_id == scope.pool_id, m.number > after).correlate(None)
    )
    query = select(m.number, m.id, m.sample_key, m.game_key, func.coalesce(m.played_at, 0.0))
    matches = _fetch(connection, query.where(m.number.in_(inside)).order_by(m.number), _MATCH)
    seated = select(
        *s["match_number", "entrant_id", "rank", "score", "at_fault", "seconds", "moves"]
    )
    seated = seated.where(s.match_number.in_(inside)).order_by(s.match_number, s.seat)
    seats = _fetch(connection, seated, _SEAT).reshape(len(matches), -1)

    order = np.argsort(matches["id"])
    if scope.drift is not None:
        order = order[np.argsort(matches["at"][order], kind="stable")]
    if among is not None:
        order = order[np.isin(seats["entrant"][order], list(among)).all(axis=1)]
    matches, seats = matches[order], seats[order]
    # Entrants are numbered as they first appear. Row ids differ from one database to another,
    # and would change the order of floating-point sums.
    pool, roles = scope.pool, np.array(scope.pool.roles or [""])
    names, seat_role = np.unique(roles, return_inverse=True)
    keys = (seats["entrant"] * len(names) + seat_role if pool.roles else seats["entrant"]).ravel()
    keys, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    by_appearance = np.argsort(first)
    ids, role = np.divmod(keys[by_appearance].astype(np.int64), len(names))
    # A forfeit is evidence however often its moves have been seen, so each is a game of its own.
    own_game = np.arange(len(matches)) + len(matches)
    results = Results(
        entrants=len(ids),
        seats=np.argsort(by_appearance)[inverse].reshape(seats.shape).astype(np.int32),
        ranks=seats["rank"],
        returns=seats["score"],
        samples=matches["sample"].copy(),
        games=np.where(seats["fault"].any(axis=1), own_game, renumber(matches["game"])),
        teams=pool.teams,
        roles=pool.roles,
        agents=ids if pool.roles else None,
        entrant_roles=role if pool.roles else None,
    )
    by_return = pool.scoring == "score" or len(results.sides) == 1
    on_ladder = select(1).where(entries.scope_id == scope.id, entries.retired.is_(False))
    is_ladder = bool(connection.scalar(on_ladder.limit(1)))
    return Log(ids, names[role], results, seats, matches["game"], by_return, is_ladder)


def rate(log: Log, drift: float | None) -> Rated:
    results = log.results
    rated, returns = strengths.rate(log.informative, drift or 0.0), mean_returns(results)
    fit, tier = rated.fit, rated.tier
    adjusted = tuple(np.full((3, results.entrants), np.nan))
    if log.by_return:
        opponents_vary = results.is_mixed or len(set(results.roles)) > 1
        opponents_vary |= log.is_ladder and len(results.sides) > 1
        if opponents_vary:
            forfeited = np.asarray(log.seats["fault"].any(axis=1))
            adjusted = adjusted_returns(results, fit.group, forfeited)
        tier = ranks.tiers_by_return((adjusted if opponents_vary else returns)[0], fit.group)
    ratings = [
        log.entrant_ids,
        log.roles,
        rated.mu,
        rated.sigma,
        *count_outcomes(log),
        *returns,
        *adjusted,
        fit.elo.round(ELO_DECIMALS),
        fit.low.round(ELO_DECIMALS),
        fit.high.round(ELO_DECIMALS),
        rated.group,
        seconds_per_move(log),
        tier,
        *_surely_better_and_worse(log, rated),
    ]
    first_of_its_kind = np.zeros(len(results.games), bool)
    first_of_its_kind[np.unique(results.games, return_index=True)[1]] = True
    return Rated(ratings, count_pairings(log, first_of_its_kind))


def count_outcomes(log: Log) -> list[NDArray[np.int64]]:
    """Each entrant's wins, draws, losses and faults."""
    counted = log.results.counted
    won, drawn = (counted & ~log.lost_by_fault & best for best in log.results.wins_and_draws())
    kinds = won, drawn, counted & ~won & ~drawn, _faults(log)
    return [_total(log, kind).astype(np.int64) for kind in kinds]


def seconds_per_move(log: Log) -> Float64Array:
    with np.errstate(invalid="ignore"):
        return _total(log, log.seats["seconds"]) / _total(log, log.seats["moves"])


def _total(log: Log, values: NDArray[Any]) -> Float64Array:
    return sum_by(log.results.seats.ravel(), values.ravel(), log.results.entrants)


def as_rows(scope: Scope, columns: list[NDArray[Any]]) -> list[tuple[Any, ...]]:
    """Columns as rows of their table, with null for what is undefined and no sign on a zero."""
    return [(scope.id, *row) for row in zip(*map(_storable, columns), strict=True)]


def _storable(column: NDArray[Any]) -> list[Any]:
    if column.dtype.kind != "f":
        return list(column.tolist())
    values = (column + 0).astype(object)
    values[~np.isfinite(column)] = None
    return list(values.tolist())


def _faults(log: Log) -> BoolArray:
    """The seats at fault, [matches, players], but only the first of an entrant's in one team."""
    faults: BoolArray = log.seats["fault"].copy()
    seats = log.results.seats
    for team in log.results.teams:
        for earlier, later in combinations(team, 2):
            faults[:, later] &= ~faults[:, earlier] | (seats[:, earlier] != seats[:, later])
    return faults


def _surely_better_and_worse(log: Log, rated: strengths.Strengths) -> list[NDArray[np.object_]]:
    """The columns `surely_better` and `surely_worse`.

    Ranges of ranks are counted from these sets when they are read, since which versions are shown
    can change without a new match.
    """
    fit, cautious = rated.fit, rated.cautious_elo
    if log.by_return or fit.covariance is None:
        return [np.full(len(log.entrant_ids), None)] * 2

    in_key_order = np.lexsort((log.roles, log.entrant_ids))

    def bit_sets(members: BoolArray) -> NDArray[np.object_]:
        packed = np.packbits(members[:, in_key_order], axis=1, bitorder="little")
        return np.array([row.tobytes() for row in packed], dtype=object)

    significant = ranks.significant_leads(cautious, fit.covariance, fit.group)
    better = fit.elo > fit.elo[:, None]
    significant &= better == (cautious > cautious[:, None])
    return [bit_sets(significant & better), bit_sets(significant & ~better)]


def count_pairings(log: Log, first_of_its_kind: BoolArray) -> list[NDArray[Any]]:
    """Results by entrant, opponent and the entrant's seat. A table counts as all of its pairs."""
    results, faults = log.results, log.lost_by_fault
    players, count = results.players, results.entrants
    mine, theirs = np.nonzero(results.side[:, None] != results.side)
    cells = (results.seats[:, mine].astype(np.int64) * count + results.seats[:, theirs]) * players
    met: BoolArray | slice = slice(None)
    if results.teams or results.roles:  # Here an entrant may fill several seats.
        is_other = results.seats[:, mine] != results.seats[:, theirs]
        met = (results.counted[:, mine] & results.counted[:, theirs] & is_other).ravel()
    keys, cell = np.unique((cells + mine).ravel()[met], return_inverse=True)
    lead = np.where(faults[:, mine], -1, results.ranks[:, theirs] - results.ranks[:, mine])
    lead = lead.ravel()[met]
    tallies = lead > 0, lead == 0, lead < 0, np.repeat(first_of_its_kind, len(mine))[met]
    pair, seat = np.divmod(keys, players)
    entrant_ids, opponent_ids = log.entrant_ids[pair // count], log.entrant_ids[pair % count]
    columns = [
        entrant_ids,
        opponent_ids,
        seat,
        log.roles[pair % count],
        *(np.bincount(cell[tally], minlength=len(keys)) for tally in tallies),
        np.bincount(cell, results.own_returns[:, mine].ravel()[met], len(keys)),
    ]
    in_key_order = np.lexsort((seat, opponent_ids, entrant_ids))  # The quickest way to insert.
    return [column[in_key_order] for column in columns]


def _fetch(
    connection: Connection, query: Select[*tuple[Any, ...]], dtype: np.dtype[np.void]
) -> NDArray[np.void]:
    pages = pages_of(connection, query, FETCH_SIZE)
    return np.concatenate([np.fromiter(map(tuple, page), dtype, len(page)) for page in pages])


def _rate_if_stale(
    scope_id: int, rebuild: bool, done: Mapping[int, _Update], connection: Connection
) -> _Update | None:
    scope = get_scope(connection, scope_id)
    if scope is None or not scope.matches or (scope.rated == scope.matches and not rebuild):
        return None
    next_void = next_number(connection, schema.void_matches.c.number)
    if pool := done.get(scope.pool_id):
        now = get_scope(connection, pool.scope.id)
        same = now is not None and now.matches == pool.scope.matches == scope.matches
        if same and (pool.scope.drift, pool.next_void) == (scope.drift, next_void):
            return _Update(scope, pool.rated, next_void)
    return _Update(scope, rate(load_log(connection, scope), scope.drift), next_void)


def _store(update: _Update, connection: Connection) -> None:
    scope, rated, now = update.scope, update.rated, get_scope(connection, update.scope.id)
    if now is None or now.rated > scope.matches or now.drift != scope.drift:
        return  # Meanwhile another run has stored newer ratings, or an import has set a drift.
    if next_number(connection, schema.void_matches.c.number) != update.next_void:
        return  # A match was played again, which changes the results but not their number.
    connection.execute(schema.scopes.update().filter_by(id=scope.id).values(rated=scope.matches))
    for table, arrays in ((schema.ratings, rated.ratings), (schema.pairings, rated.pairings)):
        connection.execute(table.delete().where(table.c.scope_id == scope.id))
        for start in range(0, len(arrays[0]), FETCH_SIZE):
            page = [array[start : start + FETCH_SIZE] for array in arrays]
            insert_rows(connection, table, as_rows(scope, page))
