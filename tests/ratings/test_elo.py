import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.ratings import elo
from arena.ratings.results import Results
from benchmarks.simulation import duels, round_robin, tournament

GAMES = st.lists(
    st.tuples(st.integers(0, 5), st.integers(0, 5), st.sampled_from([0, 0.5, 1])), min_size=1
)


def alternating(scores, **grouping):
    """Entrant 0 takes these scores from entrant 1, and they change seats every game."""
    second = np.arange(len(scores)) % 2
    return duels(2, second, 1 - second, np.abs(second - np.array(scores)), **grouping)


def width(fit):
    return fit.high - fit.low


@pytest.mark.parametrize("scores", [[1] * 6 + [0] * 2, [1, 1, 0.5, 0.5]])
def test_three_points_in_four_are_191_elo_with_or_without_draws(scores):
    assert elo.fit(alternating(scores * 500)).elo == pytest.approx([95.4, -95.4], abs=0.2)


def test_the_interval_of_many_games_is_the_textbook_one():
    # A score of 0.75 over 4,000 games has an error of 0.00685, and a point of score is 926 Elo.
    fit = elo.fit(alternating(([1] * 6 + [0] * 2) * 500))
    assert width(fit)[0] == pytest.approx(1.96 * 0.00685 * 926.5, rel=0.01)


def test_strengths_the_advantage_and_the_draw_rate_are_recovered():
    truth = np.array([-150.0, -20, 30, 140])
    rng = np.random.default_rng(1)
    fit = elo.fit(tournament(rng, truth, round_robin(4, 5000), advantage=60, draw_rate=0.3))
    assert fit.elo == pytest.approx(truth, abs=5)
    assert fit.advantage == pytest.approx(60, abs=4)
    assert fit.draw_rate == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("openings", [{}, {"decided": 0.7}, {"lopsided": 0.5}])
def test_intervals_cover_the_truth_95_times_in_100(openings):
    rng, covered = np.random.default_rng(2), []
    for _ in range(200):
        truth = rng.normal(0, 150, 8)
        truth -= truth.mean()
        fit = elo.fit(tournament(rng, truth, round_robin(8, 15), advantage=40, **openings))
        covered.append((fit.low < truth) & (truth < fit.high))
    assert 0.93 < np.mean(covered) < 0.97


def test_intervals_cover_the_truth_at_tables_of_four():
    rng, covered, unique = np.random.default_rng(3), [], np.arange(300)
    for _ in range(150):
        truth = rng.normal(0, 100, 8)
        truth -= truth.mean()
        seats = rng.random((300, 8)).argsort()[:, :4]
        # Gumbel noise makes each pair's result follow the logistic curve.
        returns = truth[seats] + rng.gumbel(0, 400 / np.log(10), seats.shape)
        fit = elo.fit(Results(8, seats, (-returns).argsort().argsort(), returns, unique, unique))
        covered.append((fit.low < truth) & (truth < fit.high))
    assert 0.93 < np.mean(covered) < 0.97


@given(GAMES, st.randoms())
def test_the_order_of_the_games_makes_no_difference(games, random):
    fit = elo.fit(duels(6, *zip(*games, strict=True)))
    random.shuffle(games)
    again = elo.fit(duels(6, *zip(*games, strict=True)))
    assert np.allclose([fit.low, fit.high], [again.low, again.high], equal_nan=True, atol=1e-3)


@given(GAMES)
def test_everyone_who_met_someone_has_a_finite_rating_inside_its_interval(games):
    fit = elo.fit(duels(6, *zip(*games, strict=True)))
    met = {entrant for *seats, _ in games if seats[0] != seats[1] for entrant in seats}
    assert set(np.flatnonzero((fit.low < fit.elo) & (fit.elo < fit.high))) == met
    assert np.isfinite(width(fit)).sum() == len(met)


@given(GAMES, st.booleans())
def test_repeating_every_game_changes_nothing(games, same_samples):
    once = duels(6, *zip(*games, strict=True))
    often = duels(6, *zip(*games * 9, strict=True), games=np.tile(once.games, 9))
    if same_samples:
        often = replace(often, samples=often.games)
    one, other = elo.fit(once), elo.fit(often)
    assert np.allclose([one.low, one.high], [other.low, other.high], equal_nan=True, atol=1e-3)


def test_repeats_count_towards_the_score():
    scores, games = [1] * 900 + [0] * 100, [0, 1] * 450 + list(range(2, 102))
    fit = elo.fit(alternating(scores, games=games))
    assert fit.elo[0] - fit.elo[1] == pytest.approx(382, abs=15)


def test_games_that_share_an_opening_and_its_result_count_once():
    scores = np.repeat([1, 0, 1, 0, 1] * 20, 10)
    apart = elo.fit(alternating(scores))
    together = elo.fit(alternating(scores, samples=np.arange(1000) // 10))
    assert width(together) == pytest.approx(width(apart) * 10**0.5, rel=0.05)


def test_a_perfect_score_is_finite_and_its_interval_stays_wide():
    fit = elo.fit(alternating([1] * 200))
    assert fit.low[0] > 200
    assert 250 < width(fit)[0] < 1000


def test_nothing_but_draws_leaves_room_for_a_few_wins():
    # By the rule of three, 3 games in 100 might be won: 10.4 Elo apart, or 5.2 from the mean.
    assert elo.fit(alternating([0.5] * 100)).high[0] == pytest.approx(5.2, rel=0.2)


def test_one_game_settles_nothing():
    fit = elo.fit(alternating([1]))
    assert fit.low[0] < -100 < 0 < fit.elo[0]


def test_a_list_that_names_the_winner_first_is_rated_by_its_wins():
    fit = elo.fit(duels(2, [0, 0, 0, 1] * 200, [1, 1, 1, 0] * 200, [1] * 800))
    assert fit.elo[0] - fit.elo[1] == pytest.approx(191, abs=1)


def test_groups_that_never_met_are_numbered_by_size_and_centred_apart():
    fit = elo.fit(duels(6, [0, 2, 3], [1, 3, 4], [1, 1, 0]))
    assert fit.group.tolist() == [1, 1, 0, 0, 0, 2]
    assert [fit.elo[:2].sum(), fit.elo[2:5].sum()] == pytest.approx([0, 0], abs=1e-6)
    assert np.isnan(fit.elo[5])


def test_a_long_ladder_of_perfect_scores_keeps_its_order():
    rungs = np.repeat(np.arange(299), 10)
    assert (np.diff(elo.fit(duels(300, rungs + 1, rungs, np.ones(len(rungs)))).elo) > 400).all()


def test_a_field_too_large_for_the_full_covariance_gets_much_the_same_intervals(monkeypatch):
    rng = np.random.default_rng(4)
    results = tournament(rng, rng.normal(0, 150, 60), round_robin(60, 2), draw_rate=0.2)
    full = elo.fit(results)
    monkeypatch.setattr(elo, "COVARIANCE_LIMIT", 50)
    assert width(elo.fit(results)) == pytest.approx(width(full), rel=0.05)


@pytest.mark.corpus
def test_gomocup_is_ordered_as_its_organisers_order_it(corpus):
    listed = (corpus / "results/gomocup2016_ratings.txt").read_text().splitlines()[1:]
    place = {" ".join(line.split()[1:-7]): index for index, line in enumerate(listed)}
    record = (corpus / "results/gomocup2016_record.pgn").read_text()
    games = re.findall(r'White "(.*)"]\s+\[Black "(.*)"]\s+\[Result "(.*)"', record)
    scores = {"1-0": 1, "1/2-1/2": 0.5, "0-1": 0}
    rows = [(place[white], place[black], scores[result]) for white, black, result in games]
    rating = elo.fit(duels(len(place), *zip(*rows, strict=True))).elo
    assert len(games) == 32_524
    assert np.triu(rating[:, None] < rating).sum() <= 0.005 * 113 * 112 / 2
