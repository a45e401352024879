"""Crosstables: who beats whom and from which seat, and what no single order can show."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import Connection

from arena.core.match import Pool
from arena.ratings import elo
from arena.ratings.cycles import significant_cycles
from arena.ratings.head_to_head import HeadToHead, head_to_head
from arena.ratings.nash import nash_average
from arena.ratings.results import Results
from arena.store.log.scopes import Scope
from arena.store.ratings.recompute import load_log
from arena.store.ratings.standings import Table, short_version


@dataclass(frozen=True, slots=True)
class NashRating:
    """An agent's part in the hardest mixture, and its score or margin against that mixture.

    Both are None unless every pair of agents has met.
    """

    agent: str
    version: str
    nash_weight: float | None
    nash_average: float | None


@dataclass(frozen=True, slots=True)
class Meeting:
    """One agent's results against another. At a larger table, to win is to finish ahead."""

    agent: str
    opponent: str
    games: int
    wins: int
    draws: int
    losses: int
    score: float
    margin: float
    """Half of the mean difference in return: in a zero-sum game of two, the mean return."""


@dataclass(frozen=True, slots=True)
class SeatRecord:
    """One agent's results from one seat, against all of its opponents."""

    agent: str
    seat: int
    games: int
    wins: int
    draws: int
    losses: int
    mean_return: float


@dataclass(frozen=True, slots=True)
class Crosstable:
    """A pool's results among some agents.

    `advantage` and `draw_rate` are the Elo fit's. They are None unless the game has two players
    and the results can tell them.
    """

    pool: Pool
    agents: list[NashRating]
    pairings: list[Meeting]
    seats: list[SeatRecord]
    cycles: list[list[str]]
    advantage: float | None
    draw_rate: float | None


def read_crosstable(connection: Connection, scope: Scope, standings: Table) -> Crosstable:
    """The crosstable of these standings of the scope, in their order."""
    log = load_log(connection, scope)
    results = log.results.only(log.seats["fault"].sum(axis=1) < log.results.players)
    fit = elo.fit(results) if results.players == 2 else None

    names = _distinct_names(standings)
    place = {entrant_id: index for index, entrant_id in enumerate(standings)}
    # Everyone who is not shown shares one last index, which keeps the tables small.
    index = np.array([place.get(entrant_id, len(names)) for entrant_id in log.entrant_ids.tolist()])
    results = replace(results, entrants=len(names) + 1, seats=index[results.seats])
    by_wins, by_returns = (head_to_head(results, by).among(len(names)) for by in (False, True))
    deciding, level = (by_returns, 0.0) if scope.pool.scoring == "score" else (by_wins, 0.5)
    return Crosstable(
        pool=scope.pool,
        agents=[
            NashRating(name, row.version, *nash)
            for name, row, nash in zip(
                names, standings.values(), _nash(deciding, level), strict=True
            )
        ],
        pairings=_meetings(names, by_wins, by_returns),
        seats=_seat_records(names, results),
        cycles=[[names[entrant] for entrant in cycle] for cycle in significant_cycles(deciding)],
        advantage=fit.advantage if fit else None,
        draw_rate=fit.draw_rate if fit else None,
    )


def _distinct_names(standings: Table) -> list[str]:
    uses = Counter(row.agent for row in standings.values())
    return [
        f"{row.agent} [{short_version(row.version)}]" if uses[row.agent] > 1 else row.agent
        for row in standings.values()
    ]


def _nash(table: HeadToHead, level: float) -> list[tuple[float | None, float | None]]:
    payoff = table.payoff.copy()
    np.fill_diagonal(payoff, 0.0)
    if len(payoff) < 2 or np.isnan(payoff).any():
        return [(None, None)] * len(payoff)
    weights, averages = nash_average(payoff)
    return list(zip(weights.tolist(), (level + averages).tolist(), strict=True))


def _meetings(names: list[str], by_wins: HeadToHead, by_returns: HeadToHead) -> list[Meeting]:
    meetings = []
    for one, other in np.argwhere(~np.isnan(by_wins.payoff)).tolist():
        wins, losses = int(by_wins.wins[one, other]), int(by_wins.wins[other, one])
        draws = int(by_wins.draws[one, other])
        games, margin = wins + draws + losses, float(by_returns.payoff[one, other])
        score = (wins + draws / 2) / games
        meetings.append(
            Meeting(names[one], names[other], games, wins, draws, losses, score, margin)
        )
    return meetings


def _seat_records(names: list[str], results: Results) -> list[SeatRecord]:
    best = results.ranks == 0
    shared = best.sum(axis=1, keepdims=True) > 1
    cells = (results.seats * results.players + np.arange(results.players)).ravel()
    games = np.bincount(cells)
    wins, draws, returns = (
        np.bincount(cells, values.ravel()).tolist()
        for values in (best & ~shared, best & shared, results.returns)
    )
    records = []
    for cell in np.flatnonzero(games[: len(names) * results.players]).tolist():
        entrant, seat = divmod(cell, results.players)
        played, won, drawn = int(games[cell]), int(wins[cell]), int(draws[cell])
        lost, mean = played - won - drawn, returns[cell] / played
        records.append(SeatRecord(names[entrant], seat, played, won, drawn, lost, mean))
    return records
