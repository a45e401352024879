"""Storing an import's matches in batches, each in its pool and its tournaments."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import Connection

from arena.core.errors import InputError
from arena.core.match import Match, Pool
from arena.core.partnerships import openspiel_teams
from arena.records.format import LoggedMatch
from arena.store.log import import_queries, write
from arena.store.log.scopes import Scope, all_scopes, ensure_scope
from arena.store.log.teams import declare_seating, rescored
from arena.transfer.former_ids import FormerIds

BATCH_SIZE = 5_000


class FormerReading(NamedTuple):
    """A match as an earlier release read its record."""

    id: str
    warning: str
    """What to say if it is stored so, where that had other players, result or pool."""


@dataclass
class _Batch:
    """One pool's matches that are waiting to be stored."""

    matches: list[Match] = field(default_factory=list)
    logged: list[LoggedMatch] = field(default_factory=list)
    given_ids: list[str] = field(default_factory=list)
    """The ids that a file gave, which may be those of matches that Arena played."""
    former: dict[str, FormerReading] = field(default_factory=dict)
    """By the match's id."""


class BatchWriter:
    """Adds one import's matches to the log in batches, and counts the new and the known."""

    def __init__(self, connection: Connection, tournament: str | None, drift: float | None) -> None:
        self.connection = connection
        self.added = Counter[Pool]()
        self.known = 0
        self.misread: list[str] = []
        """A warning for each known match that its file now contradicts."""
        self.pool_ids: set[int] = set()
        self._tournament, self._drift = tournament, drift
        self._batches: dict[Pool, _Batch] = defaultdict(_Batch)
        self._waiting = 0
        self._scopes = {_key(s.pool): s for s in all_scopes(connection) if not s.tournament}
        self._seats = {
            key: import_queries.seat_count(connection, scope) for key, scope in self._scopes.items()
        }

    def check_seats(self, match: Match) -> None:
        key, seats = _key(match.pool), len(match.entrants)
        expected = self._seats[key] = self._seats.get(key) or seats
        if seats != expected:
            raise InputError(
                f"it has {seats} players, and the other matches of {match.pool} have {expected}. "
                "Import it under another --game."
            )

    def add(
        self,
        match: Match,
        given_id: bool = False,
        logged: LoggedMatch | None = None,
        former: FormerReading | None = None,
    ) -> None:
        batch = self._batches[match.pool]
        if former:
            batch.former[match.id] = former
        batch.matches.append(match)
        if given_id:
            batch.given_ids.append(match.id)
        if logged:
            batch.logged.append(logged)
        self._waiting += 1
        if self._waiting == BATCH_SIZE:
            self.flush()

    def flush(self) -> None:
        for pool, batch in self._batches.items():
            if batch.former:
                self._use_former_ids(batch)
            self._store(pool, batch)
        self._batches.clear()
        self._waiting = 0

    @cached_property
    def _former_ids(self) -> FormerIds:
        return FormerIds(self.connection)

    def _use_former_ids(self, batch: _Batch) -> None:
        """Give each match that is stored under a former id that id, unless it is now at odds."""
        stored = self._former_ids.resolve({id: one.id for id, one in batch.former.items()})
        self._former_ids.save()
        matches, batch.matches = batch.matches, []
        for match in matches:
            if match.id not in stored:
                batch.matches.append(match)
            elif warning := batch.former[match.id].warning:
                self.misread.append(warning)
                self.known += 1
            else:
                batch.matches.append(replace(match, id=stored[match.id]))

    def _store(self, pool: Pool, batch: _Batch) -> None:
        connection = self.connection
        # A stored match is left as it is, except that a full export may add it to tournaments.
        stored = import_queries.pool_ids(connection, batch.given_ids)
        here = known.pool_id if (known := self._scopes.get(_key(pool))) else None
        logged = [one for one in batch.logged if stored.get(one.match.id, here) == here]
        wanted = {one.match.id for one in logged}
        matches = [match for match in batch.matches if match.id in wanted or match.id not in stored]
        new: list[Match] = []
        if matches:
            whole = self._scopes[_key(pool)] = self._whole_pool(matches)
            matches = [_scored_as(whole.pool, match) for match in matches]
            self.pool_ids.add(whole.pool_id)
            # A file's drift applies to a pool that it starts, and never changes one in use.
            drift = logged[0].drift if logged and not whole.matches else None
            if (drift := drift if self._drift is None else self._drift) is not None:
                import_queries.set_drift(connection, whole, drift)
            self._enter(whole, [(one.match, one.entered_at) for one in logged])
            scope = ensure_scope(connection, pool, self._tournament)
            new = write.save_matches(connection, scope, matches)
            self._join_tournaments(pool, logged)
        if new:
            self.added[pool] += len(new)
        self.known += len(batch.matches) - len(new)

    def _whole_pool(self, matches: Sequence[Match]) -> Scope:
        """The matches' pool. A file may give it teams or roles, but never changes those it has."""
        given = [ensure_scope(self.connection, matches[0].pool).pool, *(m.pool for m in matches)]
        teams = next((pool.teams for pool in given if pool.teams), ())
        teams = teams or openspiel_teams(given[0].game, len(matches[0].entrants))
        roles = next((pool.roles for pool in given if pool.roles), ())
        return declare_seating(self.connection, replace(given[0], teams=teams, roles=roles))

    def _join_tournaments(self, pool: Pool, logged: Sequence[LoggedMatch]) -> None:
        members = defaultdict(list)
        for one in logged:
            for name, times in one.tournaments.items():
                members[name].append((one.match, times))
        for name, entered in members.items():
            scope = ensure_scope(self.connection, pool, name)
            self._enter(scope, entered)
            numbers = write.match_numbers(self.connection, [match.id for match, _ in entered])
            write.adopt_matches(self.connection, scope, numbers.values())

    def _enter(self, scope: Scope, entered: Sequence[tuple[Match, Sequence[float]]]) -> None:
        pairs = (
            pair for match, times in entered for pair in zip(match.entrants, times, strict=True)
        )
        if when := dict(sorted(pairs, key=lambda pair: pair[1])):
            import_queries.merge_entries(self.connection, scope, when)


def _scored_as(pool: Pool, match: Match) -> Match:
    """The match as it counts under the pool's teams, which its file may not have known."""
    if match.pool.teams == pool.teams:
        return match
    return replace(match, pool=pool, play=rescored(match.play, match.pool.teams, pool.teams))


def _key(pool: Pool) -> tuple[str, str, str]:
    return pool.game, pool.rules_version, pool.clock
