"""Crosstables: who beats whom and from which seat, and what no single order can show."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from arena.core.arrays import Float64Array
from arena.core.match import Pool
from arena.ratings import elo
from arena.ratings.cycles import significant_cycles
from arena.ratings.head_to_head import HeadToHead, head_to_head
from arena.ratings.nash import nash_average
from arena.ratings.results import Results, sum_by
from arena.ratings.strengths import as_individuals
from arena.store.log.scopes import Scope
from arena.store.ratings.recompute import load_log
from arena.store.ratings.standings import Standing, Table, short_version


@dataclass(frozen=True, slots=True)
class NashRating:
    """An agent's part in the hardest mixture, and its score or margin against that mixture.

    Both are None unless every pair of agents has met, and where there are several roles.
    """

    agent: str
    version: str
    nash_weight: float | None
    nash_average: float | None
    role: str | None = None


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
    mean_return: float = 0.0
    """The agent's own."""
    role: str | None = None
    opponent_role: str | None = None


@dataclass(frozen=True, slots=True)
class SeatRecord:
    """One agent's results from one seat, or from the first of those that it held in a team."""

    agent: str
    seat: int
    games: int
    wins: int
    draws: int
    losses: int
    mean_return: float
    role: str | None = None


@dataclass(frozen=True, slots=True)
class Crosstable:
    """A pool's results among some agents.

    `advantage` and `draw_rate` are the Elo fit's. They are None unless the game has two players
    or unmixed teams, of one role, and the results can tell them.
    """

    pool: Pool
    agents: list[NashRating]
    pairings: list[Meeting]
    seats: list[SeatRecord]
    cycles: list[list[str]]
    advantage: float | None
    draw_rate: float | None


class _Label(NamedTuple):
    name: str
    role: str | None


def read_crosstable(
    connection: Connection, scope: Scope, standings: Table, role: str | None = None
) -> Crosstable:
    """The crosstable of these standings of the scope, in their order.

    With `role`, the others appear only as opponents.
    """
    log = load_log(connection, scope)
    results, one_role = log.informative, len(set(scope.pool.roles)) <= 1
    individuals, _ = as_individuals(results)
    is_duel = one_role and individuals.players == 2 and not individuals.teams
    fit = elo.fit(individuals) if is_duel else None

    labels = _distinct_labels(list(standings.values()))
    # Everyone who is not shown shares one last index, which keeps the tables small.
    place = {key: index for index, key in enumerate(standings)}
    keys = zip(log.entrant_ids.tolist(), log.roles.tolist(), strict=True)
    index = np.array([place.get(key, len(labels)) for key in keys])
    results = replace(results, entrants=len(labels) + 1, seats=index[results.seats])
    by_wins, by_returns = (head_to_head(results, by).among(len(labels)) for by in (False, True))
    deciding, level = (by_returns, 0.0) if scope.pool.scoring == "score" else (by_wins, 0.5)
    # Between roles a lead may be the role's, so neither a cycle nor a mixture would mean anything.
    nash = _nash(deciding, level) if one_role else [(None, None)] * len(labels)
    cycles = significant_cycles(deciding) if one_role else []
    meetings = _meetings(labels, by_wins, by_returns, _total_returns(results))
    return Crosstable(
        pool=scope.pool,
        agents=[
            NashRating(label.name, row.version, *mixture, label.role)
            for label, row, mixture in zip(labels, standings.values(), nash, strict=True)
        ],
        pairings=[meeting for meeting in meetings if role in (None, meeting.role)],
        seats=[record for record in _seat_records(labels, results) if role in (None, record.role)],
        cycles=[[labels[entrant].name for entrant in cycle] for cycle in cycles],
        advantage=fit.advantage if fit else None,
        draw_rate=fit.draw_rate if fit else None,
    )


def best_of_each_role(standings: Table, top: int) -> Table:
    roles = groupby(standings.items(), lambda item: item[1].role)
    return {key: row for _, rows in roles for key, row in islice(rows, top)}


def _distinct_labels(rows: list[Standing]) -> list[_Label]:
    uses = Counter(name for name, _ in {(row.agent, row.version) for row in rows})
    return [
        _Label(row.agent + f" [{short_version(row.version)}]" * (uses[row.agent] > 1), row.role)
        for row in rows
    ]


def _nash(table: HeadToHead, level: float) -> list[tuple[float | None, float | None]]:
    payoff = table.payoff.copy()
    np.fill_diagonal(payoff, 0.0)
    if len(payoff) < 2 or np.isnan(payoff).any():
        return [(None, None)] * len(payoff)
    weights, averages = nash_average(payoff)
    return list(zip(weights.tolist(), (level + averages).tolist(), strict=True))


def _total_returns(results: Results) -> Float64Array:
    """The row's entrant's returns in its matches against the column's, [entrants, entrants]."""
    count, seats = results.entrants, results.seats.astype(np.int64)
    mine, theirs = np.nonzero(results.side[:, None] != results.side)
    met = results.counted[:, mine] & results.counted[:, theirs]
    cells = (seats[:, mine] * count + seats[:, theirs])[met]
    return sum_by(cells, results.own_returns[:, mine][met], count**2).reshape(count, count)


def _meetings(
    labels: list[_Label], by_wins: HeadToHead, by_returns: HeadToHead, returns: Float64Array
) -> list[Meeting]:
    meetings = []
    for one, other in np.argwhere(~np.isnan(by_wins.payoff)).tolist():
        wins, losses = int(by_wins.wins[one, other]), int(by_wins.wins[other, one])
        draws = int(by_wins.draws[one, other])
        games, margin = wins + draws + losses, float(by_returns.payoff[one, other])
        names, roles = (
            (labels[one].name, labels[other].name),
            (labels[one].role, labels[other].role),
        )
        figures = (wins + draws / 2) / games, margin, float(returns[one, other]) / games
        meetings.append(Meeting(*names, games, wins, draws, losses, *figures, *roles))
    return meetings


def _seat_records(labels: list[_Label], results: Results) -> list[SeatRecord]:
    cells = (results.seats * results.players + np.arange(results.players))[results.counted]
    games = np.bincount(cells)
    wins, draws, returns = (
        np.bincount(cells, values[results.counted]).tolist()
        for values in (*results.wins_and_draws(), results.own_returns)
    )
    records = []
    for cell in np.flatnonzero(games[: len(labels) * results.players]).tolist():
        entrant, seat = divmod(cell, results.players)
        played, won, drawn = int(games[cell]), int(wins[cell]), int(draws[cell])
        lost, mean, (name, role) = played - won - drawn, returns[cell] / played, labels[entrant]
        records.append(SeatRecord(name, seat, played, won, drawn, lost, mean, role))
    return records
