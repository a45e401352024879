from dataclasses import replace

import numpy as np
import pytest

from arena.learning.data.priorities import PRIORITY_FLOOR
from arena.learning.trainers.dqn.replay import TransitionReplay
from tests.learning.experience import rollout_of


def replay_of(*rollouts, capacity=8, exponent=0.0):
    replay = TransitionReplay(capacity, 1, exponent)
    for rollout in rollouts:
        replay.add(rollout)
    return replay


def transitions(replay, steps):
    """For each decision's label: reward, discount, the label bootstrapped from, and weight."""
    found = replay.sample(len(replay), steps, 0.5, 1.0, np.random.default_rng(0))
    before, after = (batch.encodings.ravel().tolist() for batch in (found.before, found.after))
    rows = zip(before, found.rewards, found.discounts, after, found.weights, strict=True)
    return {
        label: (reward, discount, later if discount else None, weight)
        for label, reward, discount, later, weight in rows
    }


def test_a_return_stops_at_its_game_s_end_and_is_negated_on_the_other_player_s_turn():
    replay = replay_of(rollout_of([0, 0, 1, 1, 0, 1, 1, 0], endings={3: (-1, 1)}))
    assert transitions(replay, steps=2) == {
        0: (0, -0.25, 2, 1),
        1: (0, -0.25, 3, 1),
        2: (0.5, 0, None, 1),
        3: (1, 0, None, 1),
        4: (0, -0.25, 6, 1),
        5: (0, 0.5, 6, 1),
        6: (0, 1, 6, 0),
    }


def test_a_return_does_not_run_on_into_the_games_that_replace_a_lost_worker_s():
    lost = rollout_of([0, 1, 0, 1])
    other = rollout_of([1, 0], endings={0: (1, -1)}, first_label=3)
    assert transitions(replay_of(lost, other), steps=2)[2] == (0.5, 0, None, 1)
    found = transitions(replay_of(lost, replace(other, fresh=True)), steps=2)
    assert (found[1], found[2]) == ((0, -0.5, 2, 1), (0, 1, 2, 0))


def test_with_hidden_information_a_return_follows_the_same_player():
    replay = replay_of(rollout_of([0, 1, 0, 1, 0], endings={3: (-1, 1)}, zero_sum=False))
    found = transitions(replay, steps=1)
    assert [found[label][:3] for label in range(3)] == [(0, 0.5, 2), (0, 0.5, 3), (-1, 0, None)]


def test_the_ring_forgets_its_oldest_and_never_joins_the_newest_to_them():
    replay = replay_of(rollout_of([0] * 4), rollout_of([0] * 4, first_label=3), capacity=4)
    assert transitions(replay, steps=2) == {
        2: (0, 0.25, 4, 1),
        3: (0, 0.25, 5, 1),
        4: (0, 0.5, 5, 1),
        5: (0, 1, 5, 0),
    }


def test_draws_follow_the_priorities_and_weights_undo_them():
    endings = dict.fromkeys(range(3), (1, -1))
    replay = replay_of(rollout_of([0] * 4, endings=endings), exponent=0.5)
    replay.priorities.update(
        np.arange(3), np.float32([1, -4, 25]) - np.float32([1, -1, 1]) * PRIORITY_FLOOR
    )
    found = replay.sample(800, 1, 1.0, 1.0, np.random.default_rng(0))
    assert np.bincount(found.slots) == pytest.approx([100, 200, 500], abs=1)
    assert found.weights == pytest.approx(np.array([1, 1 / 2, 1 / 5])[found.slots], rel=1e-4)


def test_a_new_decision_gets_the_highest_priority_yet_seen():
    replay = replay_of(rollout_of([0] * 3), exponent=1.0)
    replay.priorities.update(np.arange(2), np.float32([1, 3]))
    replay.add(rollout_of([0] * 2))
    found = replay.sample(700, 1, 1.0, 1.0, np.random.default_rng(0))
    assert np.bincount(found.slots) == pytest.approx([100, 300, 300], abs=1)
