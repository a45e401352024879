"""Boards: each pool and tournament, with its progress and its standings."""

import re
import time
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from hashlib import blake2b
from itertools import groupby
from typing import Literal

from sqlalchemy import Connection

from arena.core.checkpoint_names import checkpoint_run
from arena.core.errors import InputError
from arena.core.game import Scoring
from arena.core.teams import Teams
from arena.core.text import without_colour
from arena.store.log.scopes import Scope, all_scopes, is_restricted
from arena.store.log.tournaments import Entry, Tournament, list_tournaments
from arena.store.ratings.standings import Key, Leaderboard, Standing, Table, check_role
from arena.web.paging import Page, paginate
from arena.web.restricted import WITHHELD

QUIET_SECONDS = 900
"""A killed run stays "running" in the database, so after this long it is shown as "quiet"."""
ACTIVE_SECONDS = 30
"""A run that stored a match this recently is keeping the stored ratings current."""
FRESH_MATCHES = 20_000
FRESH_MATCHES_DURING_A_RUN = 500
"""Up to so many matches, a page rates a board itself if the stored ratings have fallen behind."""

Sort = Literal["rank", "agent", "strength", "rating", "games", "score", "faults", "time"]


class NotFound(InputError):
    """An id that the database does not hold."""


@dataclass(frozen=True)
class Progress:
    """How far a tournament's latest run has got. It holds no seed, so none can be served."""

    status: Literal["running", "idle", "quiet", "stopped", "finished"]
    played: int
    planned: int
    started_at: float
    updated_at: float


@dataclass(frozen=True)
class SetAside:
    """An entrant that the latest run listed, and could not play."""

    agent: str
    reason: str
    """Why it did not play."""


@dataclass(frozen=True)
class Board:
    """A set of matches that is rated together: a whole pool, or one tournament in it."""

    id: int
    tournament: str | None
    game: str
    clock: str
    scoring: Scoring
    matches: int
    progress: Progress | None
    """The tournament's, or for a pool that of a tournament now running in it."""
    teams: Teams = ()
    """The seats of each team."""
    roles: tuple[str, ...] = ()
    """Each role once. Agents are ranked within a role."""
    rules_version: str = ""
    """The version of the game's rules."""
    set_aside: tuple[SetAside, ...] = ()
    """In a pool, those that the last tournament to list them set aside."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Row(Standing):
    """A standing, with the id by which its agent is asked for."""

    id: int
    set_aside: str | None = None
    """Why the name's newest submission did not play. The rating is then an earlier one's."""


@dataclass(frozen=True)
class Order:
    """Which of a board's rows to list, and by which column."""

    sort: Sort = "rank"
    reverse: bool = False
    all_versions: bool = False
    role: str | None = None
    search: str = ""


@dataclass(frozen=True)
class Strength:
    """A strength and its 95% interval: Elo, or where the score counts the return that ranks."""

    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class BoardReader:
    """Reads one board's standings through an open connection."""

    connection: Connection
    scope: Scope
    board: Board
    fresh: bool
    """Whether to rate matches that the stored ratings lack, which reads all of the scope's."""

    @property
    def active(self) -> bool:
        """Whether a run is keeping the stored ratings current."""
        return _is_active(self.board)

    @property
    def unrated(self) -> int:
        return 0 if self.fresh else self.scope.matches - self.scope.rated

    def rows(self, all_versions: bool = False) -> list[Row]:
        return self.as_rows(self.leaderboard().table(all_versions))

    def history(self, name: str, role: str | None = None) -> list[Row]:
        """The rows of a name's versions or a model's checkpoints, oldest first."""
        return self.as_rows(self.leaderboard().history(name, role))

    def as_rows(self, table: Table) -> list[Row]:
        names = [field.name for field in fields(Standing)]
        reasons = {one.agent: one.reason for one in self.board.set_aside}
        return [
            Row(
                id=entrant_id,
                set_aside=reasons.get(standing.agent),
                **{name: getattr(standing, name) for name in names},
            )
            for (entrant_id, _), standing in table.items()
        ]

    def leaderboard(self, *entrant_ids: int) -> Leaderboard:
        """The board's leaderboard. Raises `NotFound` unless these agents are on it."""
        leaderboard = Leaderboard(self.connection, self.scope, self.fresh)
        for unknown in set(entrant_ids) - {entrant_id for entrant_id, _ in leaderboard.entrants}:
            raise NotFound(f"No agent with the id {unknown} has a rating in {self.scope}.")
        return leaderboard

    def page(self, leaderboard: Leaderboard, order: Order, offset: int, limit: int) -> Page[Row]:
        """Some of the standings. In order of rank, no other agent's whole row is read."""
        check_role(order.role, [self.scope])
        ranked = leaderboard.ranks(order.all_versions, order.role)
        keys = [key for key in ranked if is_found(leaderboard.entrants[key].name, order.search)]
        if order.sort == "rank":
            shown = keys[:: -1 if order.reverse else 1][offset : offset + limit]
            table = leaderboard.standings(shown, order.all_versions)
            return Page(self.as_rows(table), len(keys), offset, limit)
        everyone = self.as_rows(leaderboard.standings(keys, order.all_versions))
        roles = groupby(everyone, lambda row: row.role)
        rows = [
            row for _, rows in roles for row in _sort_rows(list(rows), order, self.board.scoring)
        ]
        return paginate(rows, offset, limit)


def list_readers(connection: Connection) -> list[BoardReader]:
    """Every board: the tournaments, the last to start first, and then the pools."""
    runs = list_tournaments(connection)
    by_scope = {run.scope.id: run for run in runs}
    running = sorted((run for run in runs if run.status == "running"), key=lambda r: r.updated_at)
    by_pool = {run.scope.pool_id: run for run in running if _progress(run).status == "running"}
    listed = defaultdict[int, dict[str, Entry]](dict)
    for run in runs:
        listed[run.scope.pool_id] |= {entry.name: entry for entry in run.entries}

    def reader(scope: Scope) -> BoardReader:
        run = by_scope.get(scope.id) if scope.tournament else by_pool.get(scope.pool_id)
        pool, progress = scope.pool, _progress(run) if run else None
        own = run.entries if run else ()
        entries = own if scope.tournament else listed[scope.pool_id].values()
        reasons = {e.name: without_colour(e.set_aside) for e in entries if e.set_aside}
        if is_restricted(connection):
            reasons = dict.fromkeys(reasons, WITHHELD)
        board = Board(
            scope.id,
            scope.tournament,
            pool.game,
            pool.clock,
            pool.scoring,
            scope.matches,
            progress,
            pool.teams,
            tuple(dict.fromkeys(pool.roles)),
            pool.rules_version,
            tuple(SetAside(*each) for each in reasons.items()),
        )
        limit = FRESH_MATCHES_DURING_A_RUN if _is_active(board) else FRESH_MATCHES
        return BoardReader(connection, scope, board, scope.matches <= limit)

    def recency(scope: Scope) -> tuple[bool, float, int]:
        run = by_scope.get(scope.id)
        return scope.tournament is not None, run.started_at if run else 0, scope.id

    return list(map(reader, sorted(all_scopes(connection), key=recency, reverse=True)))


def find_reader(connection: Connection, board_id: int) -> BoardReader:
    for reader in list_readers(connection):
        if reader.board.id == board_id:
            return reader
    raise NotFound(f"No pool or tournament has the id {board_id}.")


def revision(connection: Connection) -> str:
    """A token that changes whenever a board does."""
    state = [(reader.board, reader.unrated, reader.active) for reader in list_readers(connection)]
    return blake2b(repr(state).encode(), digest_size=8).hexdigest()


def is_split(leaderboard: Leaderboard, order: Order) -> bool:
    """Whether the agents of some role fall into groups that never met."""
    keys = leaderboard.ranks(order.all_versions, order.role)
    groups = {(role, leaderboard.entrants[one, role].group) for one, role in keys}
    return len(groups) > len({role for role, _ in groups})


def with_curves(leaderboard: Leaderboard) -> set[Key]:
    """The agents that have a learning curve: several versions, or other checkpoints of a run."""
    runs = {key: (checkpoint_run(one.name), one.role) for key, one in leaderboard.entrants.items()}
    sizes = Counter(runs.values())
    return {key for key, run in runs.items() if sizes[run] > 1}


def is_found(name: str, search: str) -> bool:
    """Whether a name holds every word of a search, whatever their case and accents."""
    return all(_fold(word) in _fold(name) for word in search.split())


def name_order(name: str) -> str:
    """A key by which "ada-9" comes before "Ada-10"."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(12), _fold(name))


def _fold(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def strength(row: Standing, scoring: Scoring) -> Strength:
    if scoring == "score" and row.adjusted_return is not None:
        return Strength(row.adjusted_return, row.adjusted_low, row.adjusted_high)
    if scoring == "score":
        return Strength(row.mean_return, row.return_low, row.return_high)
    return Strength(row.elo, row.elo_low, row.elo_high)


def sort_value(row: Standing, sort: Sort, scoring: Scoring) -> float | str | None:
    """What a column is sorted by. Ascending order puts the best, or the most, first."""
    return _SORT_VALUES[sort](row, scoring)


def _sort_rows(rows: list[Row], order: Order, scoring: Scoring) -> list[Row]:
    """The rows, given in order of rank, in the order of a column. Those without a value go last."""
    values = {r.id: v for r in rows if (v := sort_value(r, order.sort, scoring)) is not None}
    known = [row for row in rows if row.id in values]
    known.sort(key=lambda row: values[row.id], reverse=order.reverse)
    return known + [row for row in rows if row.id not in values]


def _negated(value: float | None) -> float | None:
    return None if value is None else -value


_SORT_VALUES: Mapping[Sort, Callable[[Standing, Scoring], float | str | None]] = {
    "rank": lambda row, _: row.rank,
    "agent": lambda row, _: name_order(row.agent),
    "strength": lambda row, scoring: _negated(strength(row, scoring).value),
    "rating": lambda row, _: 3 * row.sigma - row.mu,
    "games": lambda row, _: -row.games,
    "score": lambda row, _: -(row.wins + row.draws / 2) / row.games,
    "faults": lambda row, _: -row.faults,
    "time": lambda row, _: _negated(row.seconds_per_move),
}


def _progress(run: Tournament) -> Progress:
    quiet = run.status == "running" and time.time() - run.updated_at > QUIET_SECONDS
    return Progress(
        "quiet" if quiet else run.status, run.played, run.planned, run.started_at, run.updated_at
    )


def _is_active(board: Board) -> bool:
    if board.progress is None or board.progress.status != "running":
        return False
    return time.time() - board.progress.updated_at < ACTIVE_SECONDS
