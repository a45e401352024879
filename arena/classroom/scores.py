"""Each entrant's score against a baseline, with its interval."""

from typing import NamedTuple

import numpy as np

from arena.core.arrays import Float64Array
from arena.ratings.results import Z_95, IntArray, Results, renumber
from arena.ratings.returns import distinct_games, mean_returns
from arena.store.ratings.recompute import Log


class Score(NamedTuple):
    """The share of games won, with a draw as half, or in a game of scores the mean return."""

    mean: float
    low: float
    """With `high`, the 95% interval. It is infinite where there are too few games to tell."""
    high: float


def scores_against(log: Log, baseline: int) -> dict[int, Score]:
    """By entrant id, for those who have met the baseline with this id, in all roles together."""
    ids, results = _meetings(log, baseline)
    mean, low, high = mean_returns(results)
    if log.by_return:
        low, high = np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)
    else:  # A repeat of a game is no new evidence.
        games = np.bincount(distinct_games(results).seats.ravel(), minlength=len(ids))
        low, high = wilson_interval(mean, games)
    return dict(zip(ids.tolist(), map(Score._make, np.c_[mean, low, high].tolist()), strict=True))


def wilson_interval(share: Float64Array, games: IntArray) -> tuple[Float64Array, Float64Array]:
    """Wilson's 95% interval, which keeps its width after a clean sweep."""
    spread = Z_95**2 / games
    centre = (share + spread / 2) / (1 + spread)
    margin = np.sqrt(spread * (share * (1 - share) + spread / 4)) / (1 + spread)
    # Rounding must not leave a share of 0 or 1 outside its own interval.
    return np.clip(centre - margin, 0, share), np.clip(centre + margin, share, 1)


def _meetings(log: Log, baseline: int) -> tuple[IntArray, Results]:
    """The ids of the baseline's opponents, and a one-seat result for each time that one met it."""
    results = log.results
    seated = log.entrant_ids[results.seats]
    mine, theirs = np.nonzero(results.side[:, None] != results.side)
    counted = results.counted[:, mine] & results.counted[:, theirs]
    match, pair = np.nonzero(counted & (seated[:, theirs] == baseline))
    own, other = (match, mine[pair]), (match, theirs[pair])
    if log.by_return:
        values = results.team_returns[own]
    else:  # A forfeit is a loss, even if the baseline forfeited too.
        ahead = np.sign(results.ranks[other].astype(int) - results.ranks[own])
        values = np.where(log.lost_by_fault[own], 0.0, (ahead + 1) / 2)
    ids, entrant = np.unique(seated[own], return_inverse=True)
    games = renumber(results.games[match] * len(ids) + entrant)
    seats = entrant[:, None]
    return ids, Results(
        len(ids), seats, np.zeros_like(seats), values[:, None], results.samples[match], games
    )
