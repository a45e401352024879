"""Mean returns with intervals, for games in which the margin counts."""

import numpy as np

from arena.core.arrays import Float64Array
from arena.ratings.results import Z_95, IntArray, Results, renumber, sum_by

# Student's t at 97.5% for 1 to 4 degrees of freedom, and beyond that its series in their inverse.
_T_EXACT = np.array([12.7062, 4.3027, 3.1824, 2.7764])
_T_SERIES = (1.5895, 2.5558, 2.8225, 2.3723, Z_95)


def mean_returns(results: Results) -> tuple[Float64Array, Float64Array, Float64Array]:
    """Each entrant's mean return a match, and the two ends of its 95% interval.

    The matches of a sample are added up before their spread is taken, so the luck of a deal that
    was played from every seat cancels. Repeats of a game count towards the mean, but the width
    comes from the distinct games alone. The mean is NaN with no match, and the interval with fewer
    than two samples.
    """
    if not len(results.seats):
        mean, low, high = np.full((3, results.entrants), np.nan)
        return mean, low, high
    mean, margin = _means(results), _margins(distinct_games(results))
    return mean, mean - margin, mean + margin


def distinct_games(results: Results) -> Results:
    """Each game once, in its lowest sample, so that a repeated seat rotation stays together."""
    by_sample = np.argsort(results.samples, kind="stable")
    distinct = np.zeros(len(by_sample), bool)
    distinct[by_sample[np.unique(results.games[by_sample], return_index=True)[1]]] = True
    return results.only(distinct)


def student_t(samples: IntArray) -> Float64Array:
    """Standard errors each side of a 95% interval from so many samples; NaN for fewer than two."""
    freedom = np.maximum(samples - 1, 1)
    exact = _T_EXACT[np.minimum(freedom, len(_T_EXACT)) - 1]
    t = np.where(freedom <= len(_T_EXACT), exact, np.polyval(_T_SERIES, 1 / freedom))
    return np.where(samples > 1, t, np.nan)


def _means(results: Results) -> Float64Array:
    entrant, count = results.seats[results.counted], results.entrants
    matches = np.bincount(entrant, minlength=count)
    with np.errstate(invalid="ignore"):
        return sum_by(entrant, results.own_returns[results.counted], count) / matches


def _margins(results: Results) -> Float64Array:
    """Half of the width of each entrant's interval, [entrants]."""
    count, mean, counted = results.entrants, _means(results), results.counted
    entrant, returns = results.seats[counted], results.own_returns[counted]
    sample = np.repeat(renumber(results.samples), counted.sum(axis=1))
    cells, cell = np.unique(sample * count + entrant, return_inverse=True)
    matches = np.bincount(entrant, minlength=count)
    samples = np.bincount(cells % count, minlength=count)
    spread = np.zeros(count)
    for role in np.unique(results.role[matches > 0]):
        spread[results.role == role] = returns[results.role[entrant] == role].var()
    with np.errstate(divide="ignore", invalid="ignore"):
        squares = sum_by(cells % count, sum_by(cell, returns - mean[entrant]) ** 2, count)
        # A few samples can agree by luck, so the spread never counts as less than one match's.
        error = np.sqrt(np.maximum(squares, spread) * samples / (samples - 1)) / matches
    margins: Float64Array = student_t(samples) * error
    return margins
