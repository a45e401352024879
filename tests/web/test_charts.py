import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.web.charts import round_axis
from arena.web.formats import duration, signed


@given(st.lists(st.floats(-1e15, 1e15) | st.none(), max_size=5))
def test_an_axis_holds_every_value_and_has_a_few_ticks(values):
    axis = round_axis(values)
    assert all(0 < axis.at(value) < 100 for value in values if value is not None)
    assert 1 <= len(axis.ticks) <= 6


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
