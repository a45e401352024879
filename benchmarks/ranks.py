"""Whether the leaderboard's ranks and their ranges keep their promises, on known strengths."""

import tempfile
from contextlib import contextmanager
from hashlib import md5
from itertools import count
from pathlib import Path

import numpy as np

from arena.core.match import Entrant, Match, Play, Pool
from arena.plugins.schedules.adaptive import Adaptive
from arena.plugins.schedules.swiss import Swiss
from arena.store.db.database import Database
from arena.store.log.scopes import ensure_scope, get_scope
from arena.store.log.write import save_matches
from arena.store.ratings.standings import query_tables
from benchmarks import Figure, simulation
from benchmarks.simulation import USUAL, chain, round_robin, tournament

FIELDS = {
    "round robin of 8, 20 games a pairing": (8, 200, round_robin(8, 10)),
    "round robin of 8 near equals": (8, 20, round_robin(8, 10)),
    "round robin of 20, 2 games a pairing": (20, 200, round_robin(20, 1)),
    "chain of 12, 40 games a link": (12, 400, chain(12, 20)),
}
"""By name: the number of agents, the deviation of their Elo, and the tables."""


def measure():
    with leaderboards() as leaderboard:
        yield from contradictions(leaderboard)
        yield from range_coverage(leaderboard)


@contextmanager
def leaderboards():
    """Yield a function that stores two-player results and gives their standings, by entrant."""
    numbers = count()

    def leaderboard(results):
        pool = Pool(f"simulation{next(numbers)}")
        entrants = [Entrant(f"{index:05}", "1") for index in range(results.entrants)]
        columns = results.seats, results.returns, results.ranks, results.samples
        rows = zip(*(column.tolist() for column in columns), strict=True)
        matches = [
            Match(
                md5(f"{pool}/{index}".encode()).hexdigest(),
                pool,
                tuple(entrants[seat] for seat in seats),
                Play(tuple(returns), tuple(ranks)),
                deal=sample,
            )
            for index, (seats, returns, ranks, sample) in enumerate(rows)
        ]
        with database.writing() as connection:
            scope = ensure_scope(connection, pool)
            save_matches(connection, scope, matches)
            (table,) = query_tables(connection, [get_scope(connection, scope.id)])
        return sorted(table.values(), key=lambda row: row.agent)

    with (
        tempfile.TemporaryDirectory() as folder,
        Database(Path(folder, "arena.db"), create=True) as database,
    ):
        yield leaderboard


def play(rng, truth, schedule):
    """The results of a schedule among agents of these strengths."""
    referee = simulation.elo_referee(rng, truth, **USUAL)
    rounds = simulation.play_schedule(schedule, simulation.lineup(len(truth)), referee)
    return simulation.as_duels(len(truth), rounds)


def contradicted(rows, ranks):
    """How many agents fail to rank above one whose Elo interval lies wholly below their own."""
    low, high = np.array([(row.elo_low, row.elo_high) for row in rows]).T
    ranks = np.array(ranks)
    return int(((low[:, None] > high) & (ranks[:, None] >= ranks)).sum())


def contradictions(leaderboard):
    """Schedules in which agents meet only their neighbours, with TrueSkill's order beside."""
    rng = np.random.default_rng(6)
    events = {
        "a chain of 40": tournament(rng, 150.0 * np.arange(40), chain(40, 50), **USUAL),
        "`adaptive` with 30": play(rng, rng.normal(0, 600, 30), Adaptive()),
        "`swiss` with 2,000": play(rng, rng.normal(0, 400, 2000), Swiss()),
    }
    for name, results in events.items():
        rows = leaderboard(results)
        wrong = contradicted(rows, [row.rank for row in rows])
        by_trueskill = contradicted(rows, [3 * row.sigma - row.mu for row in rows])
        measure = f"Pairs ranked against two Elo intervals that do not overlap: {name}"
        yield Figure(measure, "none", f"{wrong} (by TrueSkill, {by_trueskill:,})", wrong == 0)


def ranges(leaderboard, rng, field, runs):
    """Whether each range holds the true rank, and its number of places: [runs, agents] each."""
    agents, spread, tables = field
    held, widths = [], []
    for _ in range(runs):
        truth = np.sort(rng.normal(0, spread, agents))[::-1]
        rows = leaderboard(tournament(rng, truth, tables, **USUAL, decided=0.3))
        held.append([row.rank_low <= rank <= row.rank_high for rank, row in enumerate(rows, 1)])
        widths.append([row.rank_high - row.rank_low + 1 for row in rows])
    return np.array(held), np.array(widths)


def range_coverage(leaderboard, runs=1000):
    """The target is held to the true rank that is covered least often, not to their average."""
    rng = np.random.default_rng(7)
    for name, field in FIELDS.items():
        held, widths = ranges(leaderboard, rng, field, runs)
        worst, whole = held.mean(axis=0).min(), held.all(axis=1).mean()
        result = (
            f"{held.mean():.1%} (worst rank {worst:.1%}, whole table {whole:.1%}), "
            f"{widths.mean():.1f} places wide"
        )
        measure = f"True rank within `rank_low` to `rank_high`: {name}"
        yield Figure(measure, "95% or more", result, bool(worst >= 0.95))
