"""A scope's rated entrants: their order, and a full standing for those that are asked about."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import groupby
from math import inf
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, select

from arena.store.db.bulk import rows_with
from arena.store.log.scopes import Scope
from arena.store.schema import entrants, entries, ratings

RankBy = Literal["elo", "trueskill"]

_RATING_KEYS = ratings.columns.keys()


@dataclass(frozen=True, slots=True)
class Standing:
    """One row of a leaderboard. Intervals are 95%, and None stands for too little evidence."""

    rank: int
    """From 1, within its pool and group. Equals share a rank, and the next are skipped."""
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
    rank_low: int = 0
    """The best rank that the evidence allows."""
    rank_high: int = 0
    """The worst rank that the evidence allows."""


Table = dict[int, Standing]
"""Standings in order, by entrant id."""

_COPIED_KEYS = [field.name for field in fields(Standing) if field.name in _RATING_KEYS]


class Brief(NamedTuple):
    """As much of an entrant as it takes to place it in the field."""

    id: int
    name: str
    version: str
    group: int
    tier: int
    mu: float
    sigma: float
    elo: float | None
    mean_return: float | None
    seconds_per_move: float | None
    elo_low: float | None
    elo_high: float | None
    return_low: float | None
    return_high: float | None


_BRIEF_KEYS = ("component", *Brief._fields[4:])


class _Group:
    """Entrants that are ranked together, best first."""

    def __init__(self, members: Sequence[Brief], everyone: Collection[int], by_score: bool) -> None:
        self.members, self._everyone = members, everyone
        by_return = by_score or members[0].elo is None  # A game for one player has no Elo.
        ends = ("return_low", "return_high") if by_return else ("elo_low", "elo_high")
        self._interval = attrgetter(*ends)

    def rank_range(self, brief: Brief, rating: Mapping[str, Any]) -> tuple[int, int]:
        """The ranks that are left once the surely better and the surely worse have theirs."""
        better = worse = 0
        if rating["surely_better"] is not None:
            better, worse = (
                (int.from_bytes(rating[key], "little") & self._bits).bit_count()
                for key in ("surely_better", "surely_worse")
            )
        elif None not in self._interval(brief):
            (low, high), (lows, highs) = self._interval(brief), self._interval_ends
            better, worse = len(lows) - bisect_right(lows, high), bisect_left(highs, low)
        return 1 + better, len(self.members) - worse

    @cached_property
    def _bits(self) -> int:
        """The members as a set of bits, laid out as in `surely_better`."""
        bit = {entrant_id: index for index, entrant_id in enumerate(sorted(self._everyone))}
        return sum(1 << bit[member.id] for member in self.members)

    @cached_property
    def _interval_ends(self) -> tuple[list[float], list[float]]:
        known = [ends for ends in map(self._interval, self.members) if None not in ends]
        return sorted(low for low, _ in known), sorted(high for _, high in known)


class _Ranking(NamedTuple):
    ranks: dict[int, int]
    groups: dict[int, _Group]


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
        rank_by: RankBy = "elo",
    ) -> None:
        self._connection, self._scope, self._rank_by = connection, scope, rank_by
        self._by_score = scope.pool.scoring == "score"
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
        self._all = self._latest = self._rank(best_first)
        if len(latest) < len(best_first):
            self._latest = self._rank(b for b in best_first if latest[b.name] == b.id)

    def ranks(self, all_versions: bool = False) -> Mapping[int, int]:
        """By entrant id, best first. Without `all_versions`, of each name's latest alone."""
        return (self._all if all_versions else self._latest).ranks

    def table(self, all_versions: bool = False) -> Table:
        return self.standings(self.ranks(all_versions), all_versions)

    def history(self, name: str) -> Table:
        """A name's versions, oldest first. A model's `name@N` entrants count as versions of it."""
        family = _split_checkpoint(name)[0]
        members = [b for b in self.entrants.values() if _split_checkpoint(b.name)[0] == family]
        members.sort(key=lambda brief: _split_checkpoint(brief.name)[1])
        return self.standings([brief.id for brief in members], all_versions=True)

    def standings(self, entrant_ids: Collection[int], all_versions: bool) -> Table:
        """These entrants' standings in the order given, ranked among all versions or the latest."""
        if (rated := self._unstored) is None:
            query = select(ratings).where(ratings.c.scope_id == self._scope.id)
            rows = rows_with(self._connection, query, ratings.c.entrant_id, entrant_ids)
            rated = _by_entrant(rows)
        ranking = self._all if all_versions else self._latest
        return {one: self._standing(self.entrants[one], ranking, rated[one]) for one in entrant_ids}

    def _order(self, brief: Brief) -> tuple[int, int, float, str, str]:
        by_elo = self._rank_by == "elo"
        strength = brief.elo if by_elo else brief.mu - 3 * brief.sigma
        if self._by_score:
            strength = brief.mean_return
        return brief.group, brief.tier if by_elo else 0, -(strength or 0), brief.name, brief.version

    def _rank(self, best_first: Iterable[Brief]) -> _Ranking:
        ranking = _Ranking({}, {})
        for number, run in groupby(best_first, attrgetter("group")):
            group = ranking.groups[number] = _Group(list(run), self.entrants, self._by_score)
            rank_of_tier: dict[int, int] = {}
            for place, brief in enumerate(group.members, 1):
                shared = rank_of_tier.setdefault(brief.tier, place)
                ranking.ranks[brief.id] = shared if self._rank_by == "elo" else place
        return ranking

    def _standing(self, brief: Brief, ranking: _Ranking, rating: dict[str, Any]) -> Standing:
        rank = ranking.ranks[brief.id]
        low, high = ranking.groups[brief.group].rank_range(brief, rating)
        return Standing(
            rank=rank,
            rank_low=min(low, rank),  # TrueSkill's rank can lie outside the range.
            rank_high=max(high, rank),
            agent=brief.name,
            version=brief.version,
            game=self._scope.pool.game,
            clock=self._scope.pool.clock,
            group=brief.group,
            games=rating["wins"] + rating["draws"] + rating["losses"],
            **{key: rating[key] for key in _COPIED_KEYS},
        )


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
