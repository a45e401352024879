import numpy as np
import pytest

import arena
from arena.learning.data.augmentation import Symmetries
from arena.learning.data.priorities import PRIORITY_FLOOR
from arena.learning.trainers.muzero.replay import Decisions, GameReplay, n_step_returns
from tests.games import Race


def game_of(movers, first_label=0):
    """Player 1 wins. Decision n is encoded as n, and is worth n to player 0."""
    labels = first_label + np.arange(len(movers), dtype=np.float32)
    left = np.arange(len(movers), 0, -1)
    return Decisions(
        encodings=labels[:, None],
        movers=np.array(movers),
        actions=np.ones(len(movers), np.int64),
        policies=np.tile(np.float32([0.25, 0.75]), (len(movers), 1)),
        rewards=np.float32(np.outer(left == 1, [-1, 1])),
        values=np.float32(np.outer(labels, [1, -1])),
        left=left,
    )


def replay_of(*games, capacity=16, exponent=0.0, rules=None):
    replay = GameReplay(capacity, exponent, Symmetries(rules or Race()))
    for game in games:
        replay.add(game)
    return replay


@pytest.mark.parametrize(
    ("random", "wanted"),
    [([], [30 / 4, 40 / 4, 50 / 4, 1 / 2, 1]), ([1, 4], [20 / 2, 20, 50 / 4, 50 / 2, 50])],
)
def test_a_return_takes_the_search_s_value_or_the_result_and_stops_at_a_random_move(random, wanted):
    searched = np.outer([10, 20, 30, 40, 50], [1, -1])
    found = n_step_returns(searched, np.array([1, -1]), np.isin(range(5), random), 2, 0.5)
    assert found.tolist() == np.outer(wanted, [1, -1]).tolist()


def test_an_unroll_past_a_game_s_end_pays_once_and_takes_nothing_from_the_next_game():
    replay = replay_of(game_of([1, 0, 1, 1], 1), game_of([0, 1, 0], 50))
    found = replay.unroll(np.full(100, 1), 5, np.random.default_rng(0))
    assert found.playing[:, 0].tolist() == [1, 1, 1, 0, 0, 0]
    assert found.encodings[:3, 0, 0].tolist() == [2, 3, 4]
    assert found.values[:, 0].tolist() == [[2, -2], [-3, 3], [-4, 4], [0, 0], [0, 0], [0, 0]]
    assert found.rewards[:, 0].tolist() == [[0, 0], [0, 0], [1, -1], [0, 0], [0, 0]]
    assert found.policies[:, 0].tolist() == [[0.25, 0.75]] * 3 + [[0.5, 0.5]] * 3
    assert found.movers[:2, 0].tolist() == [1, 0]
    assert found.actions[..., 1].mean(1) == pytest.approx([1, 1, 1, 0.5, 0.5], abs=0.15)


@pytest.mark.parametrize("movers", [[[0] * 3, [0] * 3], [[0] * 6]])
def test_the_ring_keeps_its_newest_decisions_and_unrolls_across_its_seam(movers):
    games = [game_of(each, 3 * number) for number, each in enumerate(movers)]
    _, found = replay_of(*games, capacity=4).sample(4, 1, 1.0, np.random.default_rng(0))
    pairs = (found.playing * found.encodings[..., 0]).T.tolist()
    assert sorted(pairs) == [[2, 3 if len(games) == 1 else 0], [3, 4], [4, 5], [5, 0]]


def test_draws_follow_the_priorities_and_weights_undo_them():
    replay = replay_of(game_of([0, 1]), exponent=1.0)
    replay.priorities.update(np.arange(2), np.float32([1, 4]) - PRIORITY_FLOOR)
    slots, found = replay.sample(500, 1, 1.0, np.random.default_rng(0))
    assert np.bincount(slots) == pytest.approx([100, 400], abs=1)
    assert found.weights == pytest.approx(np.array([1, 1 / 4])[slots])


def test_a_symmetry_moves_a_whole_unroll_s_positions_policies_and_actions_together():
    rules = arena.load_game("tic_tac_toe")
    first = rules.start().apply(0)
    game = game_of([1, 0])._replace(
        encodings=np.array(
            [rules.encode(first, 1).ravel(), rules.encode(first.apply(1), 0).ravel()]
        ),
        actions=np.array([1, 5]),
        policies=np.eye(9, dtype=np.float32)[[1, 5]],
    )
    slots, found = replay_of(game, rules=rules).sample(200, 1, 1.0, np.random.default_rng(0))
    actions, policies = found.actions[0, slots == 0], found.policies[0, slots == 0]
    before, after = found.encodings[:, slots == 0].reshape(2, -1, 9, 2)
    assert set(actions.argmax(1)) == {1, 3, 5, 7}
    assert (policies == actions).all()
    assert (after[..., 1] == actions).all()
    assert (after[..., 0] == before[..., 1]).all()
