"""Leaderboards: the stored ratings, chosen and put in order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from math import isfinite
from typing import get_args

from sqlalchemy import Connection

from arena.core.errors import InputError, suggest
from arena.store.db.database import Database
from arena.store.db.url import Location
from arena.store.log.scopes import Scope, find_scopes
from arena.store.ratings.ranking import Field, RankBy
from arena.store.ratings.ranking import Standing as Standing
from arena.store.ratings.ranking import Table as Table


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
) -> list[Standing]:
    """The standings of each pool in turn, best first.

    `tournament` rates that tournament's matches alone. `agent`, a pattern such as `ppo*`, and
    `min_games` hide rows without changing ranks. `anchor` fixes an agent's Elo, and so the scale.
    `rank_by="trueskill"` ranks by `mu - 3 * sigma`. A game of scores is ranked by mean return.
    """
    if rank_by not in get_args(RankBy):
        raise InputError(f'rank_by: cannot rank by {rank_by!r}. Write "elo" or "trueskill".')
    with Database(db) as database, database.reading() as connection:
        scopes = find_scopes(connection, game, tournament)
        tables = query_tables(
            connection, scopes, agent, min_games, all_versions, anchor, rank_by=rank_by
        )
    return [standing for table in tables for standing in table.values()]


def query_tables(
    connection: Connection,
    scopes: Sequence[Scope],
    agent: str | None = None,
    min_games: int = 0,
    all_versions: bool = False,
    anchor: Mapping[str, float] | None = None,
    fresh: bool = True,
    rank_by: RankBy = "elo",
) -> list[Table]:
    """`leaderboard`, as one table a scope."""
    fields = [Field(connection, scope, fresh, rank_by=rank_by) for scope in scopes]
    tables = [field.table(all_versions) for field in fields]
    if anchor:
        _check_anchor(anchor, [row for table in tables for row in table.values()])
        tables = [
            _anchored(table, [table[latest] for latest in field.ranks()], anchor)
            for field, table in zip(fields, tables, strict=True)
        ]
    return [
        {
            entrant_id: row
            for entrant_id, row in table.items()
            if row.games >= min_games
            and (agent in (None, row.agent) or fnmatchcase(row.agent, agent or ""))
        }
        for table in tables
    ]


def read_table(
    connection: Connection, scope: Scope, all_versions: bool = False, fresh: bool = True
) -> Table:
    """A scope's standings. With `fresh`, matches that the stored ratings lack are counted too."""
    return Field(connection, scope, fresh).table(all_versions)


def read_history(connection: Connection, scope: Scope, name: str, fresh: bool = True) -> Table:
    """A name's versions, oldest first. A model's `name@N` entrants count as versions of it."""
    return Field(connection, scope, fresh).history(name)


def short_version(version: str) -> str:
    """Enough of a version to tell it from a name's others, the same wherever it is shown."""
    return version.rpartition(":")[2][:7]


def _check_anchor(anchor: Mapping[str, float], rows: Sequence[Standing]) -> None:
    names = {row.agent for row in rows if row.elo is not None}
    for name, elo in anchor.items():
        if name not in names:
            raise InputError(f'cannot anchor "{name}": it has no Elo. {suggest(name, names)}')
        if not isfinite(elo):
            raise InputError(f'cannot anchor "{name}" at {elo}. Give a finite Elo.')


def _anchored(table: Table, latest: Sequence[Standing], anchor: Mapping[str, float]) -> Table:
    shifts: dict[int, tuple[str, float]] = {}
    for row in latest:
        if row.agent in anchor and row.elo is not None:
            first, _ = shifts.setdefault(row.group, (row.agent, anchor[row.agent] - row.elo))
            if first != row.agent:
                raise InputError(f'"{first}" and "{row.agent}" are on one scale: anchor only one')

    def shifted(row: Standing) -> Standing:
        values = {key: getattr(row, key) for key in ("elo", "elo_low", "elo_high")}
        shift = shifts[row.group][1]
        return replace(row, **{key: v + shift for key, v in values.items() if v is not None})

    return {key: shifted(row) if row.group in shifts else row for key, row in table.items()}
