import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.core.errors import InputError
from arena.ratings.sprt import Sprt, Verdict, estimate

COUNTS = st.lists(st.sampled_from([0, 0, 1, 7, 300, 100_000]), min_size=5, max_size=5).filter(any)


def test_without_draws_the_ratio_is_walds_binomial_one():
    score = 1 / (1 + 10 ** (-30 / 400))
    expected = 560 * math.log(score / 0.5) + 440 * math.log((1 - score) / 0.5)
    assert Sprt(0, 30).llr([440, 0, 560]) == pytest.approx(expected, abs=1e-3)


def test_the_bounds_are_walds():
    assert Sprt(0, 5, alpha=0.05, beta=0.1).bounds == pytest.approx((-2.251, 2.890), abs=1e-3)


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        ([0, 0, 0, 0, 200], Verdict.ACCEPTED),
        ([200, 0, 0, 0, 0], Verdict.REJECTED),
        ([0, 0, 500, 0, 0], Verdict.REJECTED),
        ([0, 0, 0, 0, 3], Verdict.UNDECIDED),
        ([0, 0, 0, 0, 0], Verdict.UNDECIDED),
    ],
)
def test_uniform_results_are_judged_once_there_are_enough(counts, verdict, normalized):
    test = Sprt(0, 30, normalized=normalized)
    assert test.verdict(test.llr(counts)) is verdict


@given(COUNTS, st.sampled_from([(0, 2), (-5, 30), (0, 200), (-200, 200)]), st.booleans())
def test_exchanging_the_agents_and_the_hypotheses_negates_the_ratio(counts, elos, normalized):
    forwards = Sprt(*elos, normalized=normalized).llr(counts)
    backwards = Sprt(-elos[1], -elos[0], normalized=normalized).llr(counts[::-1])
    assert np.isfinite(forwards)
    assert forwards == pytest.approx(-backwards, rel=1e-3, abs=0.01)


@given(COUNTS)
def test_an_estimate_is_finite_and_inside_an_interval_that_has_width(counts):
    found = estimate(counts)
    assert found.low < found.elo < found.high
    assert math.isfinite(found.elo + found.normalized_elo + found.superiority)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"elo0": 5, "elo1": 5}, "greater than elo0"),
        ({"elo0": 0, "elo1": math.nan}, "elo1 should be from"),
        ({"elo0": 0, "elo1": 500, "normalized": True}, "from -200 to 200"),
        ({"elo0": 0, "elo1": 5, "alpha": 0}, "alpha should be above 0"),
        ({"elo0": 0, "elo1": 5, "beta": 5}, "beta should be above 0 and below 0.5"),
    ],
)
def test_a_test_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Sprt(**options)


@pytest.mark.corpus
def test_every_value_agrees_with_fastchess(corpus):
    reference = json.loads((corpus / "statistics.json").read_text())
    for case in reference["llr"]:
        test = Sprt(case["elo0"], case["elo1"], normalized=case["model"] == "normalized")
        assert test.llr(case["counts"]) == pytest.approx(case["llr"], abs=0.03)
    for case in reference["elo"]:
        found = estimate(case["counts"])
        error = (found.high - found.low) / 2
        assert [found.elo, error, found.normalized_elo, 100 * found.superiority] == pytest.approx(
            [case[key] for key in ("elo", "error95", "normalized_elo", "los_percent")], abs=0.01
        )


@pytest.mark.parametrize(("gain", "wrong"), [(0, Verdict.ACCEPTED), (30, Verdict.REJECTED)])
def test_the_test_of_margins_errs_as_rarely_as_it_promises(gain, wrong):
    rng, test, verdicts = np.random.default_rng(1), Sprt(0, 30, normalized=True), []
    for _ in range(400):
        # Heavy tails, as in poker, with a deviation of 7.
        margins = 7 * (rng.laplace(0, 0.5**0.5, 5000) + gain * 2**0.5 * math.log(10) / 800)
        sums = range(1, 5001), margins.cumsum().tolist(), (margins**2).cumsum().tolist()
        running = map(test.verdict, map(test.llr_of_margins, *sums))
        verdicts.append(next(verdict for verdict in running if verdict is not Verdict.UNDECIDED))
    assert 0.02 < verdicts.count(wrong) / 400 < 0.07
