"""All that a board says about one agent."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from statistics import median
from typing import Literal

from arena.store.log.browse import pairings_between
from arena.store.ratings.head_to_head import Pairing
from arena.store.ratings.standings import Key
from arena.web.crosstables import Tally, tally, tally_by
from arena.web.listings import MatchFilter, Summary, list_matches
from arena.web.paging import Page, paginate
from arena.web.scoreboards import BoardReader, NotFound, Row, is_found, name_order

RECENT_FAULTS = 10

OpponentSort = Literal["rank", "agent", "score"]


@dataclass(frozen=True)
class OpponentOrder:
    """Which of an agent's opponents to list, and by which column."""

    sort: OpponentSort = "rank"
    reverse: bool = False
    search: str = ""


@dataclass(frozen=True)
class Opponent:
    """The agent's results against one other."""

    id: int
    agent: str
    version: str
    latest: bool
    """Whether this is the name's latest version."""
    overall: Tally
    by_seat: dict[int, Tally]
    """By the agent's own seat."""
    role: str | None = None


@dataclass(frozen=True)
class Profile:
    """One version of an agent, on one board and in one role."""

    standing: Row
    latest: bool
    """If it is not the name's latest version, its rank is among all versions."""
    overall: Tally | None
    """None in a game for one player."""
    by_seat: dict[int, Tally]
    opponents: Page[Opponent]
    """The strongest first, unless they are sorted otherwise."""
    faults: list[Summary]
    """Its most recent forfeits."""
    median_seconds_per_move: float | None
    """Of all the board's agents."""
    history: list[Row]
    """The name's versions or a model's checkpoints, oldest first."""
    roles: list[str]
    """All those in which the agent has a rating."""


def read_profile(
    reader: BoardReader, agent: int, role: str | None, order: OpponentOrder, offset: int, limit: int
) -> Profile:
    """The agent in this role, or in the first that it has played.

    Whole rows are read only for the agent and one page of opponents, however large the field.
    """
    connection, scope = reader.connection, reader.scope
    leaderboard = reader.leaderboard(agent)
    roles = [its for its in reader.board.roles if (agent, its) in leaderboard.entrants]
    if role is not None and role not in roles:
        raise NotFound(f'The agent with the id {agent} has no rating as "{role}" in {scope}.')
    role = role or next(iter(roles), None)
    me = agent, role or ""
    everyone, latest = leaderboard.ranks(all_versions=True), leaderboard.ranks()
    pairings, met = [], defaultdict(list)
    for pairing in pairings_between(connection, scope, {agent}, None, reader.fresh):
        own, other = pairing.rated_as(scope.pool)
        if own == me:
            pairings.append(pairing)
            met[other].append(pairing)
    names = {other: leaderboard.entrants[other].name for other in everyone if other in met}
    others = [other for other, name in names.items() if is_found(name, order.search)]
    if order.sort == "agent":
        others.sort(key=lambda other: name_order(names[other]))
    elif order.sort == "score":
        measure = attrgetter("mean_return" if scope.pool.scoring == "score" else "score")
        others.sort(key=lambda other: -measure(tally(met[other])))
    page = paginate(others[:: -1 if order.reverse else 1], offset, limit)

    def opponent(other: Key) -> Opponent:
        one, results = leaderboard.entrants[other], (tally(met[other]), _by_seat(met[other]))
        return Opponent(one.id, one.name, one.version, other in latest, *results, one.role or None)

    times = [leaderboard.entrants[one].seconds_per_move for one in leaderboard.ranks(role=role)]
    known_times = [time for time in times if time is not None]
    faults = MatchFilter(agent, fault="any", role=role)
    return Profile(
        reader.as_rows(leaderboard.standings([me], all_versions=me not in latest))[0],
        me in latest,
        tally(pairings) if pairings else None,
        _by_seat(pairings),
        Page(list(map(opponent, page.items)), page.total, offset, limit),
        list_matches(connection, scope, faults, RECENT_FAULTS).items,
        median(known_times) if known_times else None,
        reader.as_rows(leaderboard.history(leaderboard.entrants[me].name, role)),
        roles,
    )


def _by_seat(pairings: Sequence[Pairing]) -> dict[int, Tally]:
    return dict(sorted(tally_by(pairings, lambda pairing: pairing.seat).items()))
