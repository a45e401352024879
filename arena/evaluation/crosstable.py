"""`arena.crosstable`: head-to-head results, from Python."""

from arena.store.db.database import Database
from arena.store.db.url import Location
from arena.store.log.scopes import find_scopes
from arena.store.ratings.crosstable import Crosstable, read_crosstable
from arena.store.ratings.standings import check_role, query_tables


def crosstable(
    db: Location = None,
    game: str | None = None,
    *,
    tournament: str | None = None,
    agent: str | None = None,
    min_games: int = 0,
    all_versions: bool = False,
    role: str | None = None,
) -> list[Crosstable]:
    """A crosstable for each pool, among the agents that `leaderboard` lists with these arguments.

    Its `pairings` hold each pair that has met, once from each side. With `role`, the other
    roles appear only as opponents.
    """
    with Database(db) as database, database.reading() as connection:
        scopes = find_scopes(connection, game, tournament)
        check_role(role, scopes)
        tables = query_tables(connection, scopes, agent, min_games, all_versions)
        return [
            read_crosstable(connection, scope, standings, role)
            for scope, standings in zip(scopes, tables, strict=True)
            if standings and role in (None, *scope.pool.roles)
        ]
