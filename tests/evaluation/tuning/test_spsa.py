from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.core.specs import parse_spec
from arena.evaluation.tuning.ranges import find_ranges
from arena.evaluation.tuning.spsa import Spsa

RANGES = find_ranges(parse_spec("bot.py(c=0.5..3, depth=2..6, flag=0..1)"))


@pytest.mark.parametrize("unit", [1, 1000])
def test_it_finds_the_peak_through_the_noise_of_games_in_any_unit(unit):
    def elo(c, depth, flag):
        return -100 * (c - 2.4) ** 2 - 20 * (depth - 3) ** 2 - 30 * flag

    spsa, rng = Spsa(RANGES), Random(0)
    for _ in range(400):
        trial = spsa.ask(rng)
        chance = 1 / (1 + 10 ** ((elo(*trial.minus) - elo(*trial.plus)) / 400))
        wins = [(rng.random() < chance) + (rng.random() < chance) for _ in range(16)]
        spsa.tell(trial, [unit * (won - 1) for won in wins])
    assert spsa.best == (pytest.approx(2.4, abs=0.15), 3, 0)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 99), st.lists(st.integers(-2, 2), max_size=30))
def test_every_setting_is_inside_its_range_and_of_its_type(seed, margins):
    spsa, rng = Spsa(RANGES), Random(seed)
    for margin in margins:
        trial = spsa.ask(rng)
        spsa.tell(trial, [margin] * 100)
        for c, depth, flag in (trial.plus, trial.minus, spsa.best):
            assert (type(c), type(depth), type(flag)) == (float, int, int)
            assert (0.5 <= c <= 3, 2 <= depth <= 6, 0 <= flag <= 1) == (True, True, True)
