"""A scope's rated entrants: their order, and a full standing for those that are asked about."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from math import inf
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from arena.store.db.bulk import rows_with
from arena.store.log.scopes import Scope
from arena.store.schema import entrants, entries, ratings

_RATING_KEYS = ratings.columns.keys()
_BRIEF_KEYS = ("component", "mu", "sigma", "mean_return", "seconds_per_move")


@dataclass(frozen=True, slots=True)
class Standing:
    """One row of a leaderboard. Intervals are 95%, and None stands for too little evidence."""

    rank: int
    """From 1, within its pool and group."""
    agent: str
    version: str
    game: str
    mu: float
    sigma: float
    games: int
    wins: int
    draws: int
    losses: int
    faults: int
    mean_return: float | None
    elo: float | None
    elo_low: float | None
    elo_high: float | None
    return_low: float | None
    return_high: float | None
    seconds_per_move: float | None
    group: int
    """Agents in different groups never met, even through others, and cannot be compared."""
    clock: str
    """The pool's time limits."""


Table = dict[int, Standing]
"""Standings in order, by entrant id."""


class Brief(NamedTuple):
    """As much of an entrant as it takes to place it in the field."""

    id: int
    name: str
    version: str
    group: int
    mu: float
    sigma: float
    mean_return: float | None
    seconds_per_move: float | None


class Field:
    """With `fresh`, matches that the stored ratings lack are counted too.

    With `among`, the only matches that count are those between these entrants.
    """

    def __init__(
        self,
        connection: Connection,
        scope: Scope,
        fresh: bool = True,
        among: Collection[int] | None = None,
    ) -> None:
        self._connection, self._scope = connection, scope
        self._unstored: dict[int, dict[str, Any]] | None = None
        query = select(entrants).join_from(entries, entrants).where(entries.c.scope_id == scope.id)
        query = query.order_by(entries.c.entered_at, entrants.c.version, entrants.c.name)
        rows: Iterable[Iterable[Any]]
        behind = scope.rated < scope.matches  # A run is going on, or was killed.
        if (fresh and behind) or among is not None:
            self._unstored = rated = _rate_afresh(connection, scope, among)
            rows = (
                (*row, *(rated[row.id][key] for key in _BRIEF_KEYS))
                for row in connection.execute(query)
                if row.id in rated
            )
        else:
            its_own = (ratings.c.scope_id == scope.id) & (ratings.c.entrant_id == entrants.c.id)
            query = query.join(ratings, its_own).add_columns(*ratings.c[_BRIEF_KEYS])
            rows = connection.execute(query).all()
        self.entrants = {brief.id: brief for brief in map(Brief._make, rows)}
        """By id, the last to enter last."""
        best_first = sorted(self.entrants.values(), key=self._order)
        latest = {brief.name: brief.id for brief in self.entrants.values()}
        self._all_ranks = self._latest_ranks = _ranks(best_first)
        if len(latest) < len(best_first):
            self._latest_ranks = _ranks(b for b in best_first if latest[b.name] == b.id)

    def ranks(self, all_versions: bool = False) -> Mapping[int, int]:
        """By entrant id, best first. Without `all_versions`, of each name's latest alone."""
        return self._all_ranks if all_versions else self._latest_ranks

    def table(self, all_versions: bool = False) -> Table:
        return self.standings(self.ranks(all_versions))

    def history(self, name: str) -> Table:
        """A name's versions, oldest first. A model's `name@N` entrants count as versions of it."""
        family, ranks = _split_checkpoint(name)[0], self.ranks(all_versions=True)
        members = [b for b in self.entrants.values() if _split_checkpoint(b.name)[0] == family]
        members.sort(key=lambda brief: _split_checkpoint(brief.name)[1])
        return self.standings({brief.id: ranks[brief.id] for brief in members})

    def standings(self, ranks: Mapping[int, int]) -> Table:
        """The standings of these entrants, given their ranks, in the order given."""
        if (rated := self._unstored) is None:
            query = select(ratings).where(ratings.c.scope_id == self._scope.id)
            rated = _by_entrant(rows_with(self._connection, query, ratings.c.entrant_id, ranks))
        return {
            entrant_id: self._standing(self.entrants[entrant_id], rank, rated[entrant_id])
            for entrant_id, rank in ranks.items()
        }

    def _order(self, brief: Brief) -> tuple[int, float, str, str]:
        strength = brief.mu - 3 * brief.sigma
        if self._scope.pool.scoring == "score":
            strength = -inf if brief.mean_return is None else brief.mean_return
        return brief.group, -strength, brief.name, brief.version

    def _standing(self, brief: Brief, rank: int, rating: dict[str, Any]) -> Standing:
        return Standing(
            rank=rank,
            agent=brief.name,
            version=brief.version,
            game=self._scope.pool.game,
            clock=self._scope.pool.clock,
            group=brief.group,
            games=rating["wins"] + rating["draws"] + rating["losses"],
            **{key: rating[key] for key in _RATING_KEYS[2:] if key != "component"},
        )


def _ranks(best_first: Iterable[Brief]) -> dict[int, int]:
    groups = groupby(best_first, attrgetter("group"))
    return {brief.id: rank for _, group in groups for rank, brief in enumerate(group, 1)}


def _rate_afresh(
    connection: Connection, scope: Scope, among: Collection[int] | None
) -> dict[int, dict[str, Any]]:
    from arena.store.ratings import recompute

    log = recompute.load_log(connection, scope, among)
    if not len(log.seats):
        return {}
    return _by_entrant(recompute.as_rows(scope, recompute.rate(log, scope.drift).ratings))


def _by_entrant(rows: Iterable[Any]) -> dict[int, dict[str, Any]]:
    return {row[1]: dict(zip(_RATING_KEYS, row, strict=True)) for row in rows}


def _split_checkpoint(name: str) -> tuple[str, float]:
    found = "@" in name and re.fullmatch(r"(.+?)@([0-9]+)(\(.*\))?", name)
    return (found[1] + (found[3] or ""), int(found[2])) if found else (name, inf)
