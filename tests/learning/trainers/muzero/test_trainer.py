import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

import arena
from arena.hosting.inline_agent import InlineAgent
from arena.learning.run.evaluation import score
from arena.learning.run.run import Budget, train
from arena.learning.trainers.muzero.replay import Unrolls
from arena.learning.trainers.muzero.trainer import MuZero, unrolled_losses
from arena.models.inference import load_graphs
from tests.games import Race

SMALL = {"width": 16, "depth": 1, "hidden_size": 12, "games": 16, "batch_size": 64}
SMALL |= {"unroll_steps": 2, "learning_rate": 0.01, "score_games": 0, "versions": 1}


@pytest.mark.parametrize("options", [{}, {"cell": "lstm", "action_embedding": 3}])
def test_it_learns_the_rules_of_a_race_with_extra_turns_and_wins_it(tmp_path, options):
    game = Race(counters=6, again=True)
    options = SMALL | options | {"opening_plies": 3, "reuse": 8, "epsilon": 0.3}
    train("muzero", game, tmp_path, Budget(steps=2000), options)
    graphs = load_graphs(tmp_path, game)[1]
    roots = graphs["initial_inference"](encoding=np.eye(7, dtype=np.float32)[2:])
    one, two = (
        graphs["recurrent_inference"](
            hidden_state=roots["hidden_state"], action=np.tile(row, (5, 1))
        )
        for row in np.eye(2, dtype=np.float32)
    )
    # Taking two keeps the turn, and wins at once from two counters. Taking one hands the win over.
    assert not roots["reward"].any()
    assert (roots["value"] * [1, -1]).min() > 0.4
    assert (one["value"] * [1, -1]).min() > 0.3
    assert one["mover_logits"].argmax(1).tolist() == [1] * 5
    assert two["mover_logits"][1:].argmax(1).tolist() == [0] * 4
    assert two["reward"] == pytest.approx(np.outer([1, 0, 0, 0, 0], [1, -1]), abs=0.2)
    for vectors in (each["hidden_state"].reshape(5, -1, 12) for each in (roots, one, two)):
        assert np.allclose(vectors.min(-1), -1) and np.allclose(vectors.max(-1), 1)
    with closing(InlineAgent(game, f"{tmp_path}@1(simulations=10)")) as ours:
        # It always wins from the first seat, and a random first player is right one time in eight.
        assert score(game, ours, InlineAgent(game, "random"), 40) >= 0.75


def test_the_losses_of_an_undecided_network_match_worked_values():
    game = Race(counters=1)
    network = MuZero(hidden_size=4, support_size=1).make_network(game)
    for weight in network.trainable_variables:
        weight.assign(0 * weight)
    # Two unrolls of two moves. The first game ends with its first move, and counts three times.
    errors, losses = unrolled_losses(
        network,
        Unrolls(
            encodings=np.tile(np.eye(2, dtype=np.float32), (3, 1, 1)),
            policies=np.full((3, 2, 2), 0.5, np.float32),
            values=np.float32([[[1, -1], [-0.5, 0.5]], *np.zeros((2, 2, 2))]),
            playing=np.float32([[1, 1], [0, 1], [0, 1]]),
            actions=np.zeros((2, 2, 2), np.float32),
            rewards=np.zeros((2, 2, 2), np.float32),
            movers=np.ones((2, 2), np.int64),
            weights=np.float32([3, 1]),
        ),
    )
    assert errors.numpy() == pytest.approx([1, -0.5], abs=1e-6)
    assert {name: float(loss) for name, loss in losses.items()} == pytest.approx(
        {
            "policy": 2 * np.log(2),
            "value": 2 * np.log(3),
            "reward": np.log(3),
            "mover": np.log(2) / 4,
            "reconstruction": (1 + 1 / 4) / 0.5,
        },
        rel=1e-4,
    )


@pytest.mark.parametrize("name", ["kuhn_poker", "goofspiel"])
def test_a_game_with_secrets_or_simultaneous_moves_is_refused(tmp_path, name):
    with pytest.raises(arena.InputError, match=f"nothing hidden, unlike {name}"):
        train("muzero", arena.load_game(name), tmp_path, Budget(steps=1))
    assert not list(tmp_path.iterdir())


def test_neither_a_worker_nor_the_agent_imports_tensorflow():
    code = (
        "import sys, arena.learning.trainers.muzero.self_play, arena.plugins.agents.muzero\n"
        "arena.plugins.agents.muzero.MuZero().start(arena.load_game('connect_four'), 0)\n"
        "sys.exit('tensorflow' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
