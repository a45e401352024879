"""Mean returns with intervals, for games in which the margin counts."""

import numpy as np

from arena.ratings.results import Z_95, Floats, Results, renumber, sum_by

# Student's t at 97.5% for 1 to 4 degrees of freedom, and beyond that its series in their inverse.
_T_EXACT = np.array([12.7062, 4.3027, 3.1824, 2.7764])
_T_SERIES = (1.5895, 2.5558, 2.8225, 2.3723, Z_95)


def mean_returns(results: Results) -> tuple[Floats, Floats, Floats]:
    """Each entrant's mean return a match, and the two ends of its 95% interval.

    The matches of a sample are added up before their spread is taken, so the luck of a deal that
    was played from every seat cancels. The mean is NaN with no match, and the interval with fewer
    than two samples.
    """
    count = results.entrants
    if not len(results.seats):
        return np.full(count, np.nan), np.full(count, np.nan), np.full(count, np.nan)
    entrant, returns = results.seats.ravel(), results.returns.ravel()
    sample = np.repeat(renumber(results.samples), results.players)
    cells, cell = np.unique(sample * count + entrant, return_inverse=True)
    matches = np.bincount(entrant, minlength=count)
    samples = np.bincount(cells % count, minlength=count)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = sum_by(entrant, returns, count) / matches
        squares = sum_by(cells % count, sum_by(cell, returns - mean[entrant]) ** 2, count)
        # A few samples can agree by luck, so the spread never counts as less than one match's.
        squares = np.maximum(squares, returns.var())
        error = np.sqrt(squares * samples / (samples - 1)) / matches
    freedom = np.maximum(samples - 1, 1)
    exact = _T_EXACT[np.minimum(freedom, len(_T_EXACT)) - 1]
    t = np.where(freedom <= len(_T_EXACT), exact, np.polyval(_T_SERIES, 1 / freedom))
    margin = np.where(samples > 1, t * error, np.nan)
    return mean, mean - margin, mean + margin
