import numpy as np
import pytest

import arena
from arena.learning.data.augmentation import Symmetries
from arena.learning.data.examples import ExampleReplay, Examples
from arena.learning.trainers.alphazero.self_play import Moves, value_targets


def moves(*rows):
    """Each row is a game's number, the mover, the search's value, whether solved, and returns."""
    games, movers, values, solved, ends = zip(*rows, strict=True)
    unused = np.zeros((len(rows), 1), np.float32)
    return Moves(
        *(unused, unused.astype(bool), unused),
        *map(np.array, (games, movers, values, solved, [end is not None for end in ends])),
        np.array([end or (0, 0) for end in ends], np.float32),
    )


def test_value_targets_mix_the_outcome_with_later_searches_and_follow_the_mover():
    played = moves(
        (0, 0, 0.2, False, None),
        (1, 0, 0.9, False, None),
        (0, 0, 0.0, False, None),  # An extra turn.
        (0, 1, -0.6, False, (1, -1)),
        (0, 0, 0.3, False, None),  # The next game in the same place.
    )
    last = (-1 - 0.6) / 2
    extra = (-last + 0.0) / 2
    wanted = [(extra + 0.2) / 2, np.nan, extra, last, np.nan]
    assert value_targets(played, 2, 0.5, -1.0, 1.0, None) == pytest.approx(wanted, nan_ok=True)


def test_a_proof_is_its_own_target_whatever_followed():
    played = moves((0, 1, 0.0, False, None), (0, 0, -1.0, True, None), (0, 1, 0.0, False, (1, -1)))
    assert value_targets(played, 1, 1.0, -1.0, 1.0, None).tolist() == [1, -1, -1]


@pytest.mark.parametrize(("capacity", "oldest"), [(1000, 200), (40, 260)])
def test_the_window_holds_the_newest_third_up_to_its_capacity(capacity, oldest):
    window = ExampleReplay(capacity, batch_size=5000, reuse=1)
    for first in range(0, 300, 10):
        column = np.zeros((10, 1))
        window.add(Examples(column, column, column, np.arange(first, first + 10)))
    (batch,) = window.batches(5000, np.random.default_rng(0))
    assert set(batch.values) == set(range(oldest, 300))


def test_a_symmetry_moves_a_position_and_its_policy_together():
    game = arena.load_game("connect_four")
    left, right = (game.encode(game.start().apply(column), 1).ravel() for column in (1, 5))
    encodings, policies = Symmetries(game).shuffle(
        np.random.default_rng(0), np.tile(left, (20, 1)), np.tile(np.eye(7)[2], (20, 1))
    )
    found = {(bytes(row), policy.argmax()) for row, policy in zip(encodings, policies, strict=True)}
    assert found == {(bytes(left), 2), (bytes(right), 4)}
