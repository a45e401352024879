"""Games where the order is least certain, until it is sure or the budget is spent."""

from collections import Counter
from collections.abc import Sequence
from math import comb
from statistics import NormalDist
from typing import Annotated

import numpy as np
from pydantic import Field

from arena.core.errors import InputError
from arena.plugins.schedules.tables import require_no_roles, require_players, ring
from arena.ratings.elo import fit_with_covariance
from arena.ratings.ordering import least_sure_step, most_telling_tables
from arena.ratings.results import Results
from arena.tournament.schedule import Fixture, Lineup, Result, Rounds, Schedule

MAX_ENTRANTS = 500
"""Choosing a table takes time in the square of the entrants."""
MAX_BUDGET = 10**18
"""The database counts planned matches in 64 bits."""
SMALLEST_ROUND = 8
GROWTH = 1 / 8
"""A round adds this share to the tables so far: a smaller one would hardly move the ratings."""


class Adaptive(Schedule):
    """Fits Elo ratings after each round, and plays the tables that would best settle the order.

    It stops after `budget` matches, by default half of a round robin's. It stops sooner once it
    is sure of each entrant, at `confidence`, that the next below is not `tolerance` Elo stronger.
    """

    uses_results = True

    def __init__(
        self,
        budget: Annotated[int, Field(ge=1, le=MAX_BUDGET)] | None = None,
        confidence: Annotated[float, Field(gt=0.5, lt=1)] = 0.95,
        tolerance: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.0,
    ) -> None:
        self._budget, self._confidence, self._tolerance = budget, confidence, tolerance
        self._conclusion: str | None = None

    def planned(self, lineup: Lineup) -> int:
        require_players("adaptive", lineup, more=True)
        require_no_roles("adaptive", lineup)
        count, players = len(lineup.entrants), lineup.players
        if lineup.scoring == "score":
            raise InputError("adaptive goes by wins, and this game by scores. Use round_robin.")
        if count > MAX_ENTRANTS:
            raise InputError(f"adaptive takes up to {MAX_ENTRANTS} agents, not {count}. Use swiss.")
        least = len(_first_tables(lineup))
        if self._budget is None:
            return max(least, comb(count, 2) * lineup.repetitions // 2) * players
        if self._budget < least * players:
            raise InputError(
                f"a budget of {self._budget} matches cannot link {count} agents. "
                f"Raise it to {least * players} or more."
            )
        return self._budget // players * players

    def rounds(self, lineup: Lineup) -> Rounds:
        budget, players = self.planned(lineup), lineup.players
        sure = NormalDist().inv_cdf(self._confidence)
        tables, results, met = _first_tables(lineup), list[Result](), Counter[frozenset[int]]()
        games = set[int]()
        while True:
            fixtures: list[Fixture] = []
            for table in map(frozenset, tables):
                fixtures += lineup.rotations(table, met[table])
                met[table] += 1
            latest = yield fixtures
            results += latest
            elo, covariance = fit_with_covariance(_as_arrays(lineup, results))
            if least_sure_step(elo, covariance, self._tolerance) >= sure:
                why = f"each step of the Elo order is {100 * self._confidence:g}% sure"
                break
            if len(results) >= budget:
                why = "the budget is spent, and some of the Elo order is still in doubt"
                break
            if games.issuperset(result.game for result in latest):
                why = "a whole round only repeated earlier games"
                break
            games.update(result.game for result in latest)
            size = max(SMALLEST_ROUND, len(lineup.entrants), int(GROWTH * met.total()))
            size = min(size, (budget - len(results)) // players)
            tables = most_telling_tables(elo, covariance, players, size)
        self._conclusion = f"Stopped after {len(results):,} matches: {why}."

    def conclusion(self) -> str | None:
        return self._conclusion


def _first_tables(lineup: Lineup) -> list[tuple[int, ...]]:
    """A ring of tables, which links all the entrants with few matches."""
    return ring(lineup, range(len(lineup.entrants)), lineup.players, "adaptive")


def _as_arrays(lineup: Lineup, results: Sequence[Result]) -> Results:
    return Results(
        entrants=len(lineup.entrants),
        seats=np.array([result.fixture.seats for result in results]),
        ranks=np.array([result.ranks for result in results]),
        returns=np.array([result.returns for result in results]),
        samples=np.array([result.sample for result in results]),
        games=np.array([result.game for result in results]),
    )
