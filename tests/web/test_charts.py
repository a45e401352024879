import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.web.charts import round_axis
from arena.web.formats import duration, percent, signed, verdict
from arena.web.listings import summarise
from tests.web.samples import DRAW, LOSS, WIN, match


@given(st.lists(st.floats(-1e15, 1e15) | st.none(), max_size=5))
def test_an_axis_holds_every_value_and_has_a_few_ticks(values):
    axis = round_axis(values)
    assert all(0 < axis.at(value) < 100 for value in values if value is not None)
    assert 2 <= len(axis.ticks) <= 6


def test_ticks_fall_on_round_numbers():
    assert list(round_axis([-130, 260]).ticks.values()) == ["\N{MINUS SIGN}100", "0", "100", "200"]


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.0000123, "12.3 \N{MICRO SIGN}s"), (0.0009999, "1 ms"), (2.5, "2.5 s"), (7200, "120 min")],
)
def test_a_duration_has_three_digits_and_a_unit(seconds, text):
    assert duration(seconds).replace("\N{NO-BREAK SPACE}", " ") == text


def test_a_strength_that_rounds_to_zero_is_not_negative():
    assert (signed(-0.2, "outcome"), signed(-0.001, "score")) == ("+0", "+0.00")


def test_only_a_perfect_score_is_100_percent():
    shares = 1, 299 / 300, 0.99999, 0.5, 1 / 300, 0
    assert list(map(percent, shares)) == ["100%", "99.7%", "99.9%", "50%", "0.3%", "0%"]


@pytest.mark.parametrize(
    ("returns", "termination", "text"),
    [
        (WIN, "normal", "ada won"),
        (LOSS, "resigned", "bob won by resignation"),
        (WIN, "adjudicated_win", "ada won by adjudication"),
        (DRAW, "adjudicated_draw", "Draw by adjudication"),
        (DRAW, "max_moves", "Draw at the move limit"),
        (LOSS, "tablebase", "bob won by the tablebase"),
        (WIN, "abandoned", "ada won (abandoned)"),
    ],
)
def test_a_verdict_names_the_ruling(returns, termination, text):
    assert verdict(summarise(match(0, ("ada", "bob"), returns, termination=termination))) == text
