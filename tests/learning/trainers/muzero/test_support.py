import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.learning.trainers.muzero.support import (
    from_logits,
    make_atoms,
    squash,
    to_distribution,
    unsquash,
)


def test_squashing_matches_worked_values():
    assert squash([0, 3, -8, 99]) == pytest.approx([0, 1.003, -2.008, 9.099])
    assert unsquash([0, 1.003, -2.008, 9.099]) == pytest.approx([0, 3, -8, 99], abs=1e-9)


def test_atoms_reach_the_bounds_and_are_evenly_spaced_once_squashed():
    # Halfway to h(8) = 2.008 is 1.004, and h rises by 0.251 a unit from h(3) = 1.003.
    assert make_atoms(8, 2) == pytest.approx([-8, -3.004, 0, 3.004, 8], abs=1e-4)
    assert make_atoms(1, 5)[5] == 0


def test_a_value_is_shared_between_its_two_atoms_and_clipped_beyond_the_last():
    found = to_distribution(np.float32([4, -0.75, 0, 8, -20]), np.float32([-8, -3, 0, 3, 8]))
    wanted = [
        [0, 0, 0, 0.8, 0.2],
        [0, 0.25, 0.75, 0, 0],
        [0, 0, 1, 0, 0],
        [0, 0, 0, 0, 1],
        [1, 0, 0, 0, 0],
    ]
    assert found.numpy() == pytest.approx(np.array(wanted))


@given(st.floats(-1, 1), st.sampled_from([1, 48, 300]), st.integers(1, 20))
def test_a_distribution_s_mean_is_the_value_that_it_was_made_from(share, bound, each_side):
    atoms = make_atoms(bound, each_side)
    logits = np.log(to_distribution(np.float32([share * bound]), atoms).numpy() + 1e-30)
    assert from_logits(logits, atoms).numpy() == pytest.approx([share * bound], abs=1e-5 * bound)
