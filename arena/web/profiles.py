"""All that a board says about one agent."""

from dataclasses import dataclass
from statistics import median

from arena.store.browsing import pairings_between
from arena.store.standings import read_history
from arena.web.boards import NotFound, Row, Source, as_rows
from arena.web.crosstables import Tally, tally, tally_by
from arena.web.listings import Summary, list_matches
from arena.web.paging import Page, paginate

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
    connection, scope = source.connection, source.scope
    everyone = {row.id: row for row in source.rows(all_versions=True)}
    if agent not in everyone:
        raise NotFound(f"No agent with the id {agent} has a rating in {scope}.")
    resubmitted = len({row.agent for row in everyone.values()}) < len(everyone)
    latest = {row.id: row for row in source.rows()} if resubmitted else everyone
    pairings = pairings_between(connection, scope, {agent}, None, source.fresh)
    met = {pairing.opponent_id for pairing in pairings}
    page = paginate([row for row in everyone.values() if row.id in met], offset, limit)
    by_seat = tally_by(pairings, lambda pairing: pairing.seat)

    def opponent(row: Row) -> Opponent:
        against = [pairing for pairing in pairings if pairing.opponent_id == row.id]
        seats = tally_by(against, lambda pairing: pairing.seat)
        return Opponent(row.id, row.agent, row.version, row.id in latest, tally(against), seats)

    times = [row.seconds_per_move for row in latest.values() if row.seconds_per_move is not None]
    return Profile(
        latest.get(agent, everyone[agent]),
        agent in latest,
        tally(pairings) if pairings else None,
        dict(sorted(by_seat.items())),
        Page(list(map(opponent, page.items)), page.total, offset, limit),
        list_matches(connection, scope, RECENT_FAULTS, agent, faults=True).items,
        median(times) if times else None,
        as_rows(read_history(connection, scope, everyone[agent].agent, source.fresh)),
    )
