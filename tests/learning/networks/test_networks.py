import numpy as np
import pytest
import tensorflow as tf

import arena
from arena.learning.acting.actor import Actor
from arena.learning.data.trajectory import Batch
from arena.learning.networks.litert_export import make_templates
from arena.learning.networks.losses import log_policy, mean_entropy
from arena.learning.networks.optimisers import learning_rate
from arena.learning.networks.policy_value import Network, NoisyDense, assign_flat
from arena.learning.run.options import RolloutOptions
from arena.learning.trainers.a3c.shared_rmsprop import SharedRmsProp
from arena.learning.trainers.dqn.trainer import action_values, move_towards
from arena.learning.trainers.trpo import Trpo, TrustRegion, natural_step
from arena.models.inference import Runner
from tests.games import OddOneOut, Race


def scrambled(network, seed=0):
    size = len(network.flat_weights())
    weights = np.random.default_rng(seed).normal(0, 0.3, size).astype(np.float32)
    assign_flat(network.trainable_variables, weights)
    return network


@pytest.mark.parametrize("kind", ["mlp", "residual", "recurrent"])
def test_litert_matches_keras_alone_and_through_noisy_rollouts(kind):
    game, rng = arena.load_game("tic_tac_toe"), np.random.default_rng(0)
    options = RolloutOptions(network=kind, width=6, noisy=True, games=5, rollout_steps=11)
    network = Network(game, options, noisy=True, separate_baseline=kind == "recurrent")
    template = make_templates(network)["model.tflite"]
    scrambled(network).resample_noise(rng)

    encodings = rng.random((3, *game.encoding_shape), np.float32)
    memory = rng.random((3, network.memory_width), np.float32)
    found = Runner(template.fill(network.flat_weights().numpy()))(encodings, memory)
    for ours, theirs in zip(found, network(encodings, memory), strict=True):
        assert ours is None or ours == pytest.approx(theirs.numpy(), abs=1e-4)

    actor = Actor(game, options, None, network.memory_width, rng)
    noisy = Runner(template.fill(network.flat_weights(with_noise=True).numpy()))
    for rollout in (actor.play(noisy), actor.play(noisy)):
        logits, values = network.unroll(rollout.batch)
        assert rollout.batch.logits == pytest.approx(logits.numpy(), abs=1e-4)
        assert rollout.values[:-1] == pytest.approx(values.numpy(), abs=1e-4)


def test_noise_starts_at_half_over_root_fan_in_and_is_factorised():
    layer = NoisyDense(5)
    layer.build((None, 16))
    layer.resample(np.random.default_rng(0))
    assert set(layer.kernel_sigma.numpy().flat) == set(layer.bias_sigma.numpy()) == {0.125}
    noise = (layer.perturbed()[0] - layer.kernel).numpy()
    assert np.linalg.matrix_rank(noise, tol=1e-5) == 1


def test_an_illegal_action_has_no_probability_no_entropy_and_no_gradient():
    logits = tf.Variable([[0.0, 50.0, np.log(3)]], dtype=tf.float32)
    with tf.GradientTape() as tape:
        entropy = mean_entropy(log_policy(logits, [[True, False, True]]))
    assert float(entropy) == pytest.approx(-0.25 * np.log(0.25) - 0.75 * np.log(0.75))
    assert tape.gradient(entropy, logits).numpy()[0, 1] == 0


def test_a_game_that_suits_no_network_is_refused_by_name():
    with pytest.raises(arena.InputError, match="`encode`, and OddOneOut does not"):
        Network(OddOneOut(), RolloutOptions())
    with pytest.raises(arena.InputError, match=r"network=residual.*Race"):
        Network(Race(), RolloutOptions(network="residual"))


def test_the_natural_step_matches_a_dense_solve_with_the_fisher_matrix():
    options = Trpo(width=3, depth=1)
    network = scrambled(Network(Race(3), options, separate_baseline=True))
    weights, _ = network.split_weights()
    batch = Batch.of_positions(np.eye(4, dtype=np.float32), np.ones((4, 2), bool))
    with tf.GradientTape(persistent=True) as tape:
        entries = tf.unstack(tf.reshape(tf.nn.log_softmax(network.unroll(batch)[0]), [-1]))
    scores = np.array(
        [np.concatenate([np.ravel(g) for g in tape.gradient(e, weights)]) for e in entries]
    )
    fisher = scores.T @ (np.exp(entries)[:, None] * scores) / 4 + 0.1 * np.eye(scores.shape[1])
    gradient = np.random.default_rng(0).normal(size=len(fisher)).astype(np.float32)
    direction = np.linalg.solve(fisher, gradient)
    expected = direction * np.sqrt(2 * 0.01 / (direction @ fisher @ direction))

    region = TrustRegion(options, network, weights)
    step = natural_step(
        lambda v: region.fisher_product(batch, v).numpy() + 0.1 * v, gradient, 0.01, 20
    )
    assert step == pytest.approx(expected, abs=1e-4)


def test_no_gradient_is_no_natural_step():
    assert not natural_step(lambda vector: vector, np.zeros(3, np.float32), 0.01, 5).any()


def test_action_values_average_to_the_state_value_over_the_legal_actions():
    network = scrambled(Network(arena.load_game("tic_tac_toe"), RolloutOptions(width=4)))
    legal = np.arange(9)[None] % 2 == 0
    batch = Batch.of_positions(np.ones((1, 18), np.float32), legal)
    values = action_values(network, batch).numpy()
    assert values[legal].mean() == pytest.approx(network.unroll(batch)[1].numpy().item(), abs=1e-5)
    assert values[~legal].max() < values[legal].min()


@pytest.mark.parametrize("share", [0.25, 1.0])
def test_a_target_network_moves_its_share_of_the_way(share):
    target, learner = (scrambled(Network(Race(), RolloutOptions(width=2)), seed) for seed in (1, 2))
    before, goal = target.flat_weights().numpy(), learner.flat_weights().numpy()
    move_towards(target, learner, share)
    assert target.flat_weights().numpy() == pytest.approx(
        before + share * (goal - before), abs=1e-6
    )


def test_shared_rmsprop_takes_the_textbook_steps(tmp_path):
    shared = SharedRmsProp(tmp_path, 1, decay=0.75, epsilon=1e-8)
    shared.rate.assign(0.1)
    shared.apply(np.float32([2]))  # The mean square becomes 1,
    shared.apply(np.float32([-1]))  # and stays 1.
    assert shared.weights.numpy() == pytest.approx([-0.2 + 0.1])


@pytest.mark.parametrize(("schedule", "rate"), [("constant", 8), ("linear", 16 / 3), ("cosine", 6)])
def test_a_schedule_gives_its_rate_a_third_of_the_way_through(schedule, rate):
    assert learning_rate(
        RolloutOptions(learning_rate=8, schedule=schedule), 1 / 3
    ) == pytest.approx(rate)
