"""All that a board says about one agent."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from arena.store.log.browse import pairings_between
from arena.store.ratings.head_to_head import Pairing
from arena.web.crosstables import Tally, tally, tally_by
from arena.web.listings import MatchFilter, Summary, list_matches
from arena.web.paging import Page, paginate
from arena.web.scoreboards import BoardReader, Row, as_rows

RECENT_FAULTS = 10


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


@dataclass(frozen=True)
class Profile:
    """One version of an agent, on one board."""

    standing: Row
    latest: bool
    """If it is not the name's latest version, its rank is among all versions."""
    overall: Tally | None
    """None in a game for one player."""
    by_seat: dict[int, Tally]
    opponents: Page[Opponent]
    """The strongest first."""
    faults: list[Summary]
    """Its most recent forfeits."""
    median_seconds_per_move: float | None
    """Of all the board's agents."""
    history: list[Row]
    """The name's versions or a model's checkpoints, oldest first."""


def read_profile(reader: BoardReader, agent: int, offset: int, limit: int) -> Profile:
    """Whole rows are read only for the agent and one page of opponents, however large the field."""
    connection, scope = reader.connection, reader.scope
    leaderboard = reader.leaderboard(agent)
    everyone, latest = leaderboard.ranks(all_versions=True), leaderboard.ranks()
    pairings = pairings_between(connection, scope, {agent}, None, reader.fresh)
    met = defaultdict(list)
    for pairing in pairings:
        met[pairing.opponent_id].append(pairing)
    page = paginate([other for other in everyone if other in met], offset, limit)

    def opponent(other: int) -> Opponent:
        entrant, results = leaderboard.entrants[other], (tally(met[other]), _by_seat(met[other]))
        return Opponent(other, entrant.name, entrant.version, other in latest, *results)

    times = [leaderboard.entrants[one].seconds_per_move for one in latest]
    known_times = [time for time in times if time is not None]
    return Profile(
        as_rows(leaderboard.standings([agent], all_versions=agent not in latest))[0],
        agent in latest,
        tally(pairings) if pairings else None,
        _by_seat(pairings),
        Page(list(map(opponent, page.items)), page.total, offset, limit),
        list_matches(connection, scope, MatchFilter(agent, faults=True), RECENT_FAULTS).items,
        median(known_times) if known_times else None,
        as_rows(leaderboard.history(leaderboard.entrants[agent].name)),
    )


def _by_seat(pairings: Sequence[Pairing]) -> dict[int, Tally]:
    return dict(sorted(tally_by(pairings, lambda pairing: pairing.seat).items()))
