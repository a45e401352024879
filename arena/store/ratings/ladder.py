"""A contest's stored ratings, brought up to date from its new matches and its last fit.

Nothing is kept in memory between calls. Matches and ratings are stored in one transaction, so after
a kill they still agree.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Connection, case, func, select

from arena.core.arrays import BoolArray, Float64Array
from arena.core.match import Match
from arena.ratings import trueskill
from arena.ratings.ladder import RETIRED, Field, Records, exhausted_pairs, refit
from arena.ratings.results import Z_95, sum_by
from arena.ratings.strengths import as_individuals
from arena.store import schema
from arena.store.db.bulk import add_to_rows, insert_rows, next_number, pages_of, rows_with
from arena.store.log.scopes import Scope
from arena.store.log.write import save_matches
from arena.store.ratings import recompute
from arena.store.schema import entries, ladder_games, pairings, ratings

TIERS_AN_ELO = 1000

_COUNTS = ("wins", "draws", "losses", "faults")
_MEANS = ("mean_return", "seconds_per_move")

_Columns = dict[str, Float64Array]
"""Columns of `ratings`, for the current entrants in order. Null is NaN."""


def keep_current(
    connection: Connection, scope: Scope, entrant_ids: Collection[int], is_ladder: bool = True
) -> None:
    """Mark all but these entrants as retired. Only on a ladder are these marked as current."""
    absent = entries.c.entrant_id.not_in(entrant_ids)
    update = entries.update().where(entries.c.scope_id == scope.id)
    connection.execute(update.values(retired=absent if is_ladder else case((absent, True))))


@dataclass(frozen=True)
class LadderRatings:
    """For a game of wins and losses, in which each side is one entrant and none has a role."""

    scope: Scope
    entrant_ids: Sequence[int]
    """The current entrants, in the order of a `Field`."""
    sides: int
    least_games: int
    precision: float

    def add(self, connection: Connection, matches: Sequence[Match]) -> tuple[list[Match], Field]:
        """Store and rate matches between current entrants. Returns those that were new."""
        last = next_number(connection, schema.matches.c.number) - 1
        new, columns = save_matches(connection, self.scope, matches), self._read(connection)
        if new:
            log = recompute.load_log(connection, self.scope, after=last)
            self._count(log, columns)
            met = recompute.count_pairings(log, self._note_games(connection, log))
            add_to_rows(connection, pairings, recompute.as_rows(self.scope, met))
            update = schema.scopes.update().filter_by(id=self.scope.id)
            connection.execute(update.values(rated=schema.scopes.c.rated + len(new)))
        records = self._records(connection)
        elo, covariance = refit(records, columns["elo"], self.sides)
        exhausted = exhausted_pairs(records, len(elo))
        games = _games(columns).astype(int)
        field = Field(elo, covariance, games, exhausted, self.least_games, self.precision)
        self._write(connection, columns, field)
        return new, field

    def _read(self, connection: Connection) -> _Columns:
        new = {"mu": trueskill.MU, "sigma": trueskill.SIGMA, "elo": None}
        new |= dict.fromkeys(_COUNTS, 0) | dict.fromkeys(_MEANS)
        query = select(ratings.c.entrant_id, *ratings.c[tuple(new)])
        query = query.where(ratings.c.scope_id == self.scope.id)
        rows = rows_with(connection, query, ratings.c.entrant_id, self.entrant_ids)
        stored = {row[0]: row[1:] for row in rows}
        table = np.array([stored.get(one, tuple(new.values())) for one in self.entrant_ids], float)
        return dict(zip(new, table.T, strict=True))

    def _count(self, log: recompute.Log, columns: _Columns) -> None:
        """Add the log's matches to the counts, the means and TrueSkill."""
        results, places = log.results, self._places(log.entrant_ids)
        before = _games(columns)[places]
        for name, counts in zip(_COUNTS, recompute.count_outcomes(log), strict=True):
            columns[name][places] += counts
        added, counted = _games(columns)[places] - before, results.counted
        returns = sum_by(results.seats[counted], results.own_returns[counted]) / added
        for name, mean in zip(_MEANS, (returns, recompute.seconds_per_move(log)), strict=True):
            old = columns[name][places]
            both = (old * before + mean * added) / (before + added)
            columns[name][places] = np.where(np.isnan(both), np.fmax(old, mean), both)
        start = columns["mu"][places], columns["sigma"][places]
        after = trueskill.rate(as_individuals(log.informative)[0], start=start)
        columns["mu"][places], columns["sigma"][places] = after

    def _note_games(self, connection: Connection, log: recompute.Log) -> BoolArray:
        """Whether each of the log's matches is the first of its kind, as a forfeit always is."""
        keys, first = np.unique(log.game_keys, return_index=True)
        query = select(ladder_games.c.game_key).where(ladder_games.c.scope_id == self.scope.id)
        seen = rows_with(connection, query, ladder_games.c.game_key, keys.tolist())
        unseen = ~np.isin(keys, np.array([key for (key,) in seen], np.int64))
        insert_rows(connection, ladder_games, recompute.as_rows(self.scope, [keys[unseen]]))
        is_first: BoolArray = np.asarray(log.seats["fault"].any(axis=1))
        is_first[first[unseen]] = True
        return is_first

    def _records(self, connection: Connection) -> Records:
        p, r = pairings.c, ratings.c
        its_rating = (r.scope_id == p.scope_id) & (r.entrant_id == p.opponent_id)
        error = (r.elo_high - r.elo_low) / (2 * Z_95)
        query = select(*p["entrant_id", "opponent_id", "seat", "wins", "draws", "losses"])
        query = query.add_columns(p.distinct_games, func.coalesce(r.elo, 0.0))
        query = query.add_columns(func.coalesce(error, 1e6)).outerjoin(ratings, its_rating)
        query = query.where(p.scope_id == self.scope.id, p.entrant_id.in_(self.entrant_ids))
        pages = (list(map(tuple, page)) for page in pages_of(connection, query, 5_000))
        table = np.concatenate([np.empty((0, 9)), *map(np.array, pages)])
        own, other, seat, wins, draws, losses, distinct, elo, errors = table.T
        advantage = np.where(seat == 0, 1.0, -1.0) * (self.sides == 2)
        games = wins + draws + losses
        places = self._places(own), self._places(other)
        return Records(*places, elo, errors, advantage, games, distinct, (wins + draws / 2) / games)

    def _places(self, ids: Any) -> Any:
        """Each id's index among the current entrants, or `RETIRED`."""
        places = np.full(int(max(ids.max(initial=0), *self.entrant_ids)) + 1, RETIRED)
        places[list(self.entrant_ids)] = range(len(self.entrant_ids))
        return places[ids.astype(int)]

    def _write(self, connection: Connection, columns: _Columns, field: Field) -> None:
        count = len(self.entrant_ids)
        values: dict[str, Any] = {
            **columns,
            **{name: columns[name].astype(int) for name in _COUNTS},
            "entrant_id": np.array(self.entrant_ids),
            "role": np.full(count, ""),
            "elo": field.elo,
            "elo_low": field.elo - field.margin,
            "elo_high": field.elo + field.margin,
            "component": np.zeros(count, int),
            "tier": np.rint(-TIERS_AN_ELO * field.ranked_by).astype(int),
        }
        played, unknown = field.games > 0, np.full(count, None)
        listed = [values.get(name, unknown)[played] for name in ratings.c.keys()[1:]]
        current = ratings.c.scope_id == self.scope.id, ratings.c.entrant_id.in_(self.entrant_ids)
        connection.execute(ratings.delete().where(*current))
        insert_rows(connection, ratings, recompute.as_rows(self.scope, listed))


def _games(columns: _Columns) -> Float64Array:
    return columns["wins"] + columns["draws"] + columns["losses"]
