"""The residual network in games whose actions are the cells of the board."""

import numpy as np
import pytest

import arena
from arena.learning.networks.litert_export import make_templates
from arena.learning.networks.policy_value import Network, assign_flat
from arena.learning.run.options import Options
from arena.models.folder import NETWORK_FILE
from arena.models.inference import Runner
from tests.search.playing import make_turn


def random_network(game, **kinds):
    network = Network(game, Options(network="residual", width=4, depth=1), **kinds)
    count = len(network.flat_weights())
    weights = np.random.default_rng(0).normal(0, 0.3, count).astype(np.float32)
    assign_flat(network.trainable_variables, weights)
    return network


def test_moving_the_stones_moves_the_policy_with_them():
    game = arena.load_game("gomoku(size=25)")
    views = [game.encode(make_turn(game, [at, at + 1]).state, 0) for at in (312, 312 + 26)]
    here, there = random_network(game).call(np.stack(views), None)[0].numpy().reshape(2, 25, 25)
    assert np.ptp(here[9:16, 9:16]) > 0.01
    assert there[10:17, 10:17] == pytest.approx(here[9:16, 9:16], abs=1e-5)


def test_a_pass_has_a_logit_of_its_own_and_the_export_agrees_with_the_network():
    game = arena.load_game('openspiel(game="othello")')
    network = random_network(game, noisy=True, separate_baseline=True)
    view = game.encode(game.start().observe(0), 0)[None]
    exported = make_templates(network)[NETWORK_FILE].fill(network.flat_weights().numpy())
    logits, values, _ = network.call(view, None)
    assert network.on_cells
    assert logits.shape == (1, 65)
    assert Runner(exported)(view).logits == pytest.approx(logits.numpy(), abs=1e-4)
    assert Runner(exported)(view).values == pytest.approx(values.numpy(), abs=1e-4)
