import numpy as np

from arena.core.notes import clean_info


def test_an_array_of_one_number_is_noted_as_that_number():
    notes = {"value": np.array([[0.5]]), "done": np.True_, "pair": np.arange(2)}
    assert clean_info(notes) == {"value": 0.5, "done": True, "pair": "[0 1]"}
