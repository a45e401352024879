import numpy as np
import pytest

from arena.ratings.ordering import least_sure_step, most_telling_tables


def test_the_least_sure_step_is_the_closest_in_standard_errors():
    elo, covariance = np.array([0.0, 300, 40]), np.diag([200.0, 200, 200])
    assert least_sure_step(elo, covariance, tolerance=0) == pytest.approx(40 / 20)
    assert least_sure_step(elo, covariance, tolerance=10) == pytest.approx(50 / 20)


def test_games_go_to_each_of_the_doubtful_places_and_to_no_other():
    elo = np.array([0.0, 5, 600, 1200, 1205])
    tables = most_telling_tables(elo, np.eye(5) * 50**2, players=2, count=20)
    assert sorted(tables) == [(0, 1)] * 10 + [(3, 4)] * 10


def test_a_larger_table_seats_the_closest_rivals():
    elo = np.array([0.0, 900, 10, -900, 20])
    assert most_telling_tables(elo, np.eye(5) * 50**2, players=3, count=2) == [(0, 2, 4)] * 2
