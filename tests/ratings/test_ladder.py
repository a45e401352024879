import numpy as np

from arena.ratings.ladder import RETIRED, Records, refit


def test_the_only_entrant_with_games_is_not_known_exactly():
    columns = 0, RETIRED, 0.0, 0.0, 0.0, 16.0, 16.0, 0.5
    records = Records(*(np.array([value]) for value in columns))
    _, covariance = refit(records, np.array([0.0, np.nan]), sides=2)
    # Sixteen even games give a standard error of 400 / ln 10 / sqrt(16 / 4) = 87 Elo.
    assert 80 < np.sqrt(covariance[0, 0]) < 90
