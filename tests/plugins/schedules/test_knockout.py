import numpy as np
import pytest

from arena.plugins.schedules.knockout import Knockout
from benchmarks.simulation import lineup, play_schedule


def ties(rounds):
    return [{tuple(sorted(result.fixture.seats)) for result in played} for played in rounds]


def test_top_seeds_get_the_byes_and_meet_last():
    knockout = Knockout()
    rounds = play_schedule(knockout, lineup(6), referee=lambda seats: -seats)
    assert ties(rounds) == [{(3, 4), (2, 5)}, {(0, 3), (1, 2)}, {(0, 1)}]
    assert knockout.conclusion() == "000 won the final against 001."


@pytest.mark.parametrize("entrants", [2, 3, 8, 13])
def test_the_strongest_wins_from_the_last_seed(entrants):
    knockout = Knockout()
    rounds = play_schedule(knockout, lineup(entrants, games=4), referee=lambda seats: seats)
    assert sum(map(len, rounds)) == 4 * (entrants - 1)
    assert knockout.conclusion().startswith(f"{entrants - 1:03} won")


def test_a_tie_that_stays_level_goes_to_the_higher_seed():
    knockout, field = Knockout(tiebreaks=2), lineup(2, games=4)
    rounds = play_schedule(knockout, field, referee=np.zeros_like)
    assert list(map(len, rounds)) == [4, 2, 2]
    assert len({r.fixture for played in rounds for r in played}) == knockout.planned(field)
    assert knockout.conclusion().startswith("000 won the final against 001 as the higher seed")


def test_a_tiebreak_ends_when_someone_leads():
    knockout = Knockout()
    rounds = play_schedule(knockout, lineup(2, games=4), lambda seats: seats * (len(seats) == 2))
    assert list(map(len, rounds)) == [4, 2]
    assert knockout.conclusion() == "001 won the final against 000."


def test_in_a_game_of_scores_one_large_win_beats_three_small_ones():
    def referee(seats):
        return np.where(seats == 0, 1, -1) * np.array([[1], [1], [1], [-9]])

    knockout = Knockout()
    play_schedule(knockout, lineup(2, games=4, scoring="score"), referee)
    assert knockout.conclusion().startswith("001 won")
