"""All that a board says about one agent."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from arena.store.log.browse import pairings_between
from arena.store.ratings.head_to_head import Pairing
from arena.store.ratings.ranking import Brief
from arena.web.crosstables import Tally, tally, tally_by
from arena.web.listings import MatchFilter, Summary, list_matches
from arena.web.paging import Page, paginate
from arena.web.scoreboards import Row, Source, as_rows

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


def read_profile(source: Source, agent: int, offset: int, limit: int) -> Profile:
    """Whole rows are read only for the agent and one page of opponents, however large the field."""
    connection, scope = source.connection, source.scope
    field = source.field_with(agent)
    everyone, latest = field.ranks(all_versions=True), field.ranks()
    pairings = pairings_between(connection, scope, {agent}, None, source.fresh)
    met = defaultdict(list)
    for pairing in pairings:
        met[pairing.opponent_id].append(pairing)
    page = paginate([field.entrants[other] for other in everyone if other in met], offset, limit)

    def opponent(other: Brief) -> Opponent:
        results = tally(met[other.id]), _by_seat(met[other.id])
        return Opponent(other.id, other.name, other.version, other.id in latest, *results)

    times = [field.entrants[one].seconds_per_move for one in latest]
    known_times = [time for time in times if time is not None]
    return Profile(
        as_rows(field.standings([agent], all_versions=agent not in latest))[0],
        agent in latest,
        tally(pairings) if pairings else None,
        _by_seat(pairings),
        Page(list(map(opponent, page.items)), page.total, offset, limit),
        list_matches(connection, scope, MatchFilter(agent, faults=True), RECENT_FAULTS).items,
        median(known_times) if known_times else None,
        as_rows(field.history(field.entrants[agent].name)),
    )


def _by_seat(pairings: Sequence[Pairing]) -> dict[int, Tally]:
    return dict(sorted(tally_by(pairings, lambda pairing: pairing.seat).items()))
