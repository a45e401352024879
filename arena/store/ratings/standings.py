"""Leaderboards: a scope's stored ratings, ranked and filtered."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import groupby
from math import inf
from operator import attrgetter
from typing import Any, Literal, NamedTuple, get_args

from sqlalchemy import Connection, select

from arena.core.checkpoint_names import checkpoint_run, checkpoint_step
from arena.core.errors import InputError, suggest
from arena.store.db.bulk import rows_with
from arena.store.db.database import Database
from arena.store.db.url import Location
from arena.store.log.scopes import Scope, find_scopes
from arena.store.log.usage import total_usage
from arena.store.ratings.anchors import anchored, check_anchor
from arena.store.schema import entrants, entries, ratings

RankBy = Literal["elo", "trueskill"]

_RATING_KEYS = ratings.columns.keys()


@dataclass(frozen=True, slots=True)
class Standing:
    """One row of a leaderboard. Intervals are 95%, and None stands for too little evidence."""

    rank: int
    """From 1, within its pool, role and group. Equals share a rank, and the next are skipped."""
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
    adjusted_return: float | None = None
    """The mean return, adjusted for the strength of partners and opponents where those vary."""
    adjusted_low: float | None = None
    adjusted_high: float | None = None
    role: str | None = None
    """An agent has a row for each role that it has played. None in a game without roles."""
    input_tokens: int | None = None
    """Summed over its games. Like the next three, it is None unless this is a language model."""
    output_tokens: int | None = None
    """Those of its replies, with their reasoning."""
    cost: float | None = None
    """At the prices that its spec gives."""
    illegal_tries: int | None = None
    """Replies that held no legal move."""
    rules_version: str = ""
    """With `game` and `clock`, it tells one pool from another."""


Key = tuple[int, str]
"""What is rated: an entrant's id and a role, which is empty in a game without roles."""

Table = dict[Key, Standing]
"""Standings in order: role by role, best first."""

_COPIED_KEYS = {field.name for field in fields(Standing)}.intersection(_RATING_KEYS) - {"role"}


class RatedEntrant(NamedTuple):
    """An entrant with the few columns that ranking needs. They are read for everyone."""

    id: int
    name: str
    version: str
    role: str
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
    adjusted_return: float | None
    adjusted_low: float | None
    adjusted_high: float | None

    @property
    def key(self) -> Key:
        return self.id, self.role


_RANKING_KEYS = ("role", "component", *RatedEntrant._fields[5:])


class _Group:
    """Entrants that are ranked together, best first."""

    def __init__(
        self, members: Sequence[RatedEntrant], everyone: Collection[Key], by_score: bool
    ) -> None:
        self.members, self._everyone = members, everyone
        by_return = by_score or members[0].elo is None  # A game for one player has no Elo.
        ends = ("return_low", "return_high") if by_return else ("elo_low", "elo_high")
        if members[0].adjusted_return is not None:
            ends = ("adjusted_low", "adjusted_high")
        self._interval = attrgetter(*ends)

    def rank_range(self, entrant: RatedEntrant, rating: Mapping[str, Any]) -> tuple[int, int]:
        """The ranks that are left once the surely better and the surely worse have theirs."""
        better = worse = 0
        if rating["surely_better"] is not None:
            better, worse = (
                (int.from_bytes(rating[key], "little") & self._bits).bit_count()
                for key in ("surely_better", "surely_worse")
            )
        elif None not in self._interval(entrant):
            (low, high), (lows, highs) = self._interval(entrant), self._interval_ends
            better, worse = len(lows) - bisect_right(lows, high), bisect_left(highs, low)
        return 1 + better, len(self.members) - worse

    @cached_property
    def _bits(self) -> int:
        """The members as a set of bits, laid out as in `surely_better`."""
        bit = {key: index for index, key in enumerate(sorted(self._everyone))}
        return sum(1 << bit[member.key] for member in self.members)

    @cached_property
    def _interval_ends(self) -> tuple[list[float], list[float]]:
        known = [ends for ends in map(self._interval, self.members) if None not in ends]
        return sorted(low for low, _ in known), sorted(high for _, high in known)


class _Ranking(NamedTuple):
    """Ranks in the order of a table, and the groups by role and number."""

    ranks: dict[Key, int]
    groups: dict[tuple[str, int], _Group]


class Leaderboard:
    """A scope's entrants in order of rank. Whole rows are read only for those asked about.

    With `fresh`, matches that the stored ratings lack are counted too. With `among`, the only
    matches that count are those between these entrants. The `unranked` have no row or rank,
    though their matches count.
    """

    def __init__(
        self,
        connection: Connection,
        scope: Scope,
        fresh: bool = True,
        among: Collection[int] | None = None,
        rank_by: RankBy = "elo",
        unranked: Collection[int] = (),
    ) -> None:
        self._connection, self._scope, self._rank_by = connection, scope, rank_by
        self._by_score = scope.pool.scoring == "score"
        self._role_order = {
            role: n for n, role in enumerate(dict.fromkeys(scope.pool.roles or [""]))
        }
        self._unstored: dict[Key, dict[str, Any]] | None = None
        query = select(entrants).join_from(entries, entrants).where(entries.c.scope_id == scope.id)
        query = query.order_by(entries.c.entered_at, entrants.c.version, entrants.c.name)
        rows: Iterable[Iterable[Any]]
        behind = scope.rated < scope.matches  # A run is going on, or was killed.
        if (fresh and behind) or among is not None:
            from arena.store.ratings.recompute import as_rows, load_log, rate  # NumPy loads slowly.

            log = load_log(connection, scope, among)
            unstored = as_rows(scope, rate(log, scope.drift).ratings) if len(log.seats) else []
            self._unstored = rated = _by_key(unstored)
            rows = (
                (*row, *(rated[row.id, role][key] for key in _RANKING_KEYS))
                for row in connection.execute(query)
                for role in self._role_order
                if (row.id, role) in rated
            )
        else:
            its_own = (ratings.c.scope_id == scope.id) & (ratings.c.entrant_id == entrants.c.id)
            query = query.join(ratings, its_own).add_columns(*ratings.c[_RANKING_KEYS])
            rows = connection.execute(query).all()
        self.entrants = {entrant.key: entrant for entrant in map(RatedEntrant._make, rows)}
        """The last to enter last."""
        gone = select(entries.c.entrant_id).where(entries.c.scope_id == scope.id, entries.c.retired)
        retired = set(connection.scalars(gone))
        ranked = (entrant for entrant in self.entrants.values() if entrant.id not in unranked)
        best_first = sorted(ranked, key=self._order)
        latest = {(e.name, e.role): e.id for e in self.entrants.values() if e.id not in retired}
        self._all = self._latest = self._rank(best_first)
        if len(latest) < len(best_first):
            current = set(latest.values())
            self._latest = self._rank(e for e in best_first if e.id in current)

    def ranks(self, all_versions: bool = False, role: str | None = None) -> Mapping[Key, int]:
        """Role by role, best first. Without `all_versions`, of each name's latest alone."""
        ranks = (self._all if all_versions else self._latest).ranks
        return ranks if role is None else {key: n for key, n in ranks.items() if key[1] == role}

    def table(self, all_versions: bool = False) -> Table:
        return self.standings(self.ranks(all_versions), all_versions)

    def history(self, name: str, role: str | None = None) -> Table:
        """A name's versions, oldest first in each role. A model's `name@N` count as versions."""
        family = checkpoint_run(name)
        members = [e for e in self.entrants.values() if checkpoint_run(e.name) == family]
        members.sort(key=lambda e: (self._role_order[e.role], _step_order(e.name)))
        return self.standings([e.key for e in members if role in (None, e.role)], all_versions=True)

    def standings(self, keys: Collection[Key], all_versions: bool) -> Table:
        """These entrants' standings in the order given, ranked among all versions or the latest."""
        if (rated := self._unstored) is None:
            query = select(ratings).where(ratings.c.scope_id == self._scope.id)
            rows = rows_with(self._connection, query, ratings.c.entrant_id, {id for id, _ in keys})
            rated = _by_key(rows)
        ranking = self._all if all_versions else self._latest
        table = {one: self._standing(self.entrants[one], ranking, rated[one]) for one in keys}
        for key, used in total_usage(self._connection, self._scope, {id for id, _ in keys}).items():
            if key in table:
                table[key] = replace(table[key], **used._asdict())
        return table

    def _order(self, entrant: RatedEntrant) -> tuple[int, int, int, float, str, str]:
        by_elo = self._rank_by == "elo"
        strength = entrant.elo if by_elo else entrant.mu - 3 * entrant.sigma
        if self._by_score:
            adjusted = entrant.adjusted_return
            strength = entrant.mean_return if adjusted is None else adjusted
        return (
            self._role_order[entrant.role],
            entrant.group,
            entrant.tier if by_elo else 0,
            -(strength or 0),
            entrant.name,
            entrant.version,
        )

    def _rank(self, best_first: Iterable[RatedEntrant]) -> _Ranking:
        ranking = _Ranking({}, {})
        for number, run in groupby(best_first, attrgetter("role", "group")):
            group = ranking.groups[number] = _Group(list(run), self.entrants, self._by_score)
            rank_of_tier: dict[int, int] = {}
            for place, entrant in enumerate(group.members, 1):
                shared = rank_of_tier.setdefault(entrant.tier, place)
                ranking.ranks[entrant.key] = shared if self._rank_by == "elo" else place
        return ranking

    def _standing(
        self, entrant: RatedEntrant, ranking: _Ranking, rating: dict[str, Any]
    ) -> Standing:
        rank = ranking.ranks[entrant.key]
        low, high = ranking.groups[entrant.role, entrant.group].rank_range(entrant, rating)
        return Standing(
            rank=rank,
            rank_low=min(low, rank),  # TrueSkill's rank can lie outside the range.
            rank_high=max(high, rank),
            agent=entrant.name,
            version=entrant.version,
            game=self._scope.pool.game,
            clock=self._scope.pool.clock,
            rules_version=self._scope.pool.rules_version,
            group=entrant.group,
            role=entrant.role or None,
            games=rating["wins"] + rating["draws"] + rating["losses"],
            **{key: rating[key] for key in _COPIED_KEYS},
        )


def leaderboard(
    db: Location = None,
    game: str | None = None,
    *,
    tournament: str | None = None,
    agent: str | None = None,
    min_games: int = 0,
    all_versions: bool = False,
    anchor: Mapping[str, float] | None = None,
    rank_by: RankBy = "elo",
    role: str | None = None,
) -> list[Standing]:
    """The standings of each pool and role in turn, best first.

    `tournament` rates that tournament's matches alone. `agent`, a pattern such as `ppo*`,
    `min_games` and `role` hide rows without changing ranks. `anchor` fixes an agent's Elo, and so
    the scale. `rank_by="trueskill"` ranks by `mu - 3 * sigma`. A game of scores is ranked by
    mean return.
    """
    if rank_by not in get_args(RankBy):
        raise InputError(f'rank_by: cannot rank by {rank_by!r}. Write "elo" or "trueskill".')
    with Database(db) as database, database.reading() as connection:
        scopes = find_scopes(connection, game, tournament)
        tables = query_tables(
            connection, scopes, agent, min_games, all_versions, anchor, rank_by, role=role
        )
    return [standing for table in tables for standing in table.values()]


def query_tables(
    connection: Connection,
    scopes: Sequence[Scope],
    agent: str | None = None,
    min_games: int = 0,
    all_versions: bool = False,
    anchor: Mapping[str, float] | None = None,
    rank_by: RankBy = "elo",
    fresh: bool = True,
    role: str | None = None,
) -> list[Table]:
    """`leaderboard`, as one table a scope."""
    check_role(role, scopes)
    if not isinstance(agent, str | None):
        raise InputError(f'agent: should be one name or a pattern such as "ppo*", not {agent!r}')
    boards = [Leaderboard(connection, scope, fresh, rank_by=rank_by) for scope in scopes]
    tables = [board.table(all_versions) for board in boards]
    if anchor:
        check_anchor(anchor, [row for table in tables for row in table.values()])
        tables = [
            anchored(table, [table[latest] for latest in board.ranks()], anchor)
            for board, table in zip(boards, tables, strict=True)
        ]
    return [
        {
            key: row
            for key, row in table.items()
            if row.games >= min_games
            and role in (None, row.role)
            and (agent in (None, row.agent) or fnmatchcase(row.agent, agent or ""))
        }
        for table in tables
    ]


def check_role(role: str | None, scopes: Sequence[Scope]) -> None:
    """Raises `InputError` if a role is given that none of these scopes has."""
    roles = {name for scope in scopes for name in scope.pool.roles}
    if role is not None and role not in roles:
        advice = suggest(role, roles) if roles else "These games have no roles."
        raise InputError(f'no role named "{role}". {advice}')


def read_table(connection: Connection, scope: Scope) -> Table:
    """The standings of each name's latest version, with every match counted."""
    return Leaderboard(connection, scope).table()


def short_version(version: str) -> str:
    """Enough of a version to tell it from a name's others, the same wherever it is shown."""
    return version.rpartition(":")[2][:7]


def _by_key(rows: Iterable[Any]) -> dict[Key, dict[str, Any]]:
    return {(row[1], row[2]): dict(zip(_RATING_KEYS, row, strict=True)) for row in rows}


def _step_order(name: str) -> float:
    step = checkpoint_step(name)
    return inf if step is None else step
