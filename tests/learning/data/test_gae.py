import pytest

from arena.learning.data.gae import with_targets
from tests.learning.experience import rollout_of


def targets(rollout, *settings):
    return with_targets(rollout, *settings).targets[:, 0].tolist()


def test_a_return_changes_sign_only_when_the_mover_changes():
    rollout = rollout_of([0, 1, 1, 0, 0, 0], endings={4: (1, -1)})
    assert targets(rollout, 1.0) == [1, -1, -1, 1, 1]


def test_an_unfinished_game_bootstraps_from_the_value_of_the_position_left():
    rollout = rollout_of([0, 0, 1, 1], values=[0.3, 0.2, 0.1, 0.8])
    assert targets(rollout, 0.5) == pytest.approx([-0.1, -0.2, 0.4])


def test_nothing_flows_back_across_the_end_of_a_game():
    rollout = rollout_of([0, 1, 0, 1], values=[0, 0, 0, 0.5], endings={1: (-1, 1)})
    assert targets(rollout, 1.0) == [-1, 1, -0.5]


def test_generalised_advantages_match_the_sum_of_discounted_errors():
    rollout = rollout_of([0, 0, 1, 0], values=[0.1, 0.2, 0.4, 0.9], endings={2: (-1, 1)})
    errors = [0.9 * 0.2 - 0.1, 0.9 * -0.4 - 0.2, 1 - 0.4]
    decay = 0.9 * 0.5
    expected = [
        errors[0] + decay * errors[1] - decay**2 * errors[2],
        errors[1] - decay * errors[2],
        errors[2],
    ]
    assert with_targets(rollout, 0.9, 0.5).advantages[:, 0] == pytest.approx(expected)


def test_with_three_players_each_bootstraps_from_its_own_next_decision():
    values = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    rollout = rollout_of([0, 1, 2, 0, 1, 0], values, {4: (1, 0, -1)}, zero_sum=False, players=3)
    assert targets(rollout, 1.0, 0.0) == pytest.approx([0.4, 0.5, -1, 1, 0])


def test_a_decision_with_no_sequel_in_the_rollout_has_no_advantage():
    rollout = rollout_of([0, 1, 0], values=[0.1, 0.2, 0.7], zero_sum=False)
    assert with_targets(rollout, 1.0).advantages[:, 0] == pytest.approx([0.6, 0])


def test_normalising_leaves_out_a_decision_with_no_sequel():
    # Player 0 gains 0.1 and then 0.3, and nothing follows player 1's only decision.
    rollout = rollout_of([0, 0, 1, 0], values=[0.1, 0.2, 0.9, 0.5], zero_sum=False)
    batch = with_targets(rollout, 1.0, 0.0, normalise=True)
    assert batch.advantages[:, 0] == pytest.approx([-1, 1, 0])
    assert batch.targets[:, 0] == pytest.approx([0.2, 0.5, 0.9])


def test_normalising_counts_a_decision_that_went_just_as_expected():
    rollout = rollout_of([0, 0, 0], values=[0.5, 0.5, 0.7], zero_sum=False)
    batch = with_targets(rollout, 1.0, 0.0, normalise=True)
    assert batch.advantages[:, 0] == pytest.approx([-1, 1])


@pytest.mark.filterwarnings("error")
def test_normalising_a_rollout_in_which_nothing_has_a_sequel_gives_no_advantage():
    rollout = rollout_of([0, 1], values=[0.3, 0.6], zero_sum=False)
    assert with_targets(rollout, 1.0, normalise=True).advantages.tolist() == [[0]]
