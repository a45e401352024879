"""Head-to-head results: tallies, and a window onto the crosstable."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from arena.core.game import Scoring
from arena.core.match import Pool
from arena.core.teams import with_partners
from arena.store.log.browse import pairings_between
from arena.store.ratings.head_to_head import Pairing
from arena.store.ratings.standings import check_role
from arena.web.paging import Page
from arena.web.scoreboards import BoardReader, Order, Row

WINDOW = 24
"""How many rows and columns are shown at once."""

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Tally:
    """An agent's results. A match with several opponents counts once for each."""

    games: int
    wins: int
    draws: int
    losses: int
    score: float
    """From 0 to 1, with a draw as half a win."""
    mean_return: float


@dataclass(frozen=True)
class Crosstable:
    """`cells[i][j]` is how row i did against column j, or None if they never met."""

    rows: Page[Row]
    columns: Page[Row]
    cells: list[list[Tally | None]]


def read_crosstable(
    reader: BoardReader, row: int = 0, column: int = 0, size: int = WINDOW, role: str | None = None
) -> Crosstable:
    """The square of the table, in order of rank, that starts at this row and column.

    With a `role`, the rows are that role's agents, and the columns those that they can face.
    """
    check_role(role, [reader.scope])
    leaderboard, pool = reader.leaderboard(), reader.scope.pool
    rows = reader.page(leaderboard, Order(role=role), row, size)
    faced = None if role is None else _roles_faced(pool, role)
    keys = [key for key in leaderboard.ranks() if faced is None or key[1] in faced]
    shown = leaderboard.standings(keys[column : column + size], all_versions=False)
    columns = Page(reader.as_rows(shown), len(keys), column, size)
    mine, theirs = ({entry.id for entry in page.items} for page in (rows, columns))
    pairings = pairings_between(reader.connection, reader.scope, mine, theirs, reader.fresh)
    met = tally_by(pairings, lambda pairing: pairing.rated_as(pool))
    cells = [[met.get(((one.id, one.role or ""), other)) for other in shown] for one in rows.items]
    return Crosstable(rows, columns, cells)


def _roles_faced(pool: Pool, role: str) -> set[str]:
    sides = (
        with_partners([seat], pool.teams) for seat, its in enumerate(pool.roles) if its == role
    )
    return {other for side in sides for seat, other in enumerate(pool.roles) if seat not in side}


def tally_by(pairings: Iterable[Pairing], key: Callable[[Pairing], Key]) -> dict[Key, Tally]:
    groups = defaultdict(list)
    for pairing in pairings:
        groups[key(pairing)].append(pairing)
    return {name: tally(group) for name, group in groups.items()}


def shading(tallies: Iterable[Tally | None], scoring: Scoring) -> Callable[[Tally], float]:
    """How far ahead a tally is, from -1 to 1. Returns are scaled to the largest of `tallies`."""
    if scoring == "outcome":
        return lambda cell: 2 * cell.score - 1
    largest = max((abs(cell.mean_return) for cell in tallies if cell), default=0) or 1
    return lambda cell: cell.mean_return / largest


def tally(pairings: Sequence[Pairing]) -> Tally:
    wins = sum(pairing.wins for pairing in pairings)
    draws = sum(pairing.draws for pairing in pairings)
    losses = sum(pairing.losses for pairing in pairings)
    total, games = sum(pairing.total_return for pairing in pairings), wins + draws + losses
    return Tally(games, wins, draws, losses, (wins + draws / 2) / games, total / games)
