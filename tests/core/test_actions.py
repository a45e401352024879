"""Text and arrays as actions."""

from dataclasses import dataclass
from math import inf, nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena import ArraySpace, TextSpace

BOX = ArraySpace((2,), -1, [0.1, 1], "float32")


@given(st.lists(st.lists(st.floats(-1e30, 1e30), min_size=1, max_size=1), min_size=2, max_size=2))
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_an_array_is_written_and_read_back_exactly(dtype, rows):
    space = ArraySpace((2, 1), dtype=dtype)
    action = space.read(rows)
    assert np.array_equal(action, np.array(rows, dtype))
    assert space.parse(space.format(action)) == action == space.read(np.array(rows))
    assert " " not in space.format(action) and hash(action) == hash(space.read(action))


@pytest.mark.parametrize(
    "answer", [[0], [0, 0, 0], [[0], [0]], 0, "00", None, [nan, 0], [0, inf], [0.2, 0], [0, "1"]]
)
def test_an_array_of_the_wrong_shape_or_range_is_refused(answer):
    with pytest.raises(ValueError, match="answered"):
        BOX.read(answer)


def test_a_bound_is_allowed_even_where_rounding_moves_it():
    assert BOX.read([0.1, 1]) == (float(np.float32(0.1)), 1.0)


def test_whole_numbers_stay_whole():
    space = ArraySpace((2,), 0, 3, "int64")
    assert space.format(space.read(np.array([3, 0]))) == "[3,0]"
    with pytest.raises(ValueError, match="whole numbers"):
        space.read([0.5, 1])
    rng = np.random.default_rng(0)
    assert {space.sample(rng)[0] for _ in range(100)} == {0, 1, 2, 3}


@pytest.mark.parametrize("answer", ["x" * 6, 3, b"x", "\0", "\ud800"], ids=ascii)
def test_text_that_is_too_long_or_is_no_text_is_refused(answer):
    with pytest.raises(ValueError, match="answered"):
        TextSpace(5).read(answer)


@dataclass(frozen=True)
class Chat(arena.State):
    said: tuple = ()

    @property
    def actors(self):
        return [(0,), (1,), (0, 1), ()][len(self.said)]

    returns = (0, 0)

    def legal_actions(self, player):
        return ()

    def illegal_reason(self, player, action):
        return "that word is taboo" if action == "taboo" else None

    def apply(self, *actions):
        return Chat((*self.said, actions))


class Talk(arena.Game):
    """Player 0 speaks, player 1 points, and then they do both at once."""

    simultaneous = True

    def start(self):
        return Chat()

    def action_spec(self, player):
        return BOX if player else TextSpace(20)


def test_whole_numbers_are_sampled_from_between_fractional_bounds():
    space, rng = ArraySpace((1,), 0.5, 3.5, "int64"), np.random.default_rng(0)
    assert {int(space.sample(rng)[0]) for _ in range(100)} == {1, 2, 3}
