from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.hosting.inline_agent import InlineAgent
from arena.learning.run.evaluation import score
from arena.learning.run.run import Budget, train
from tests.games import Race

SMALL = {"width": 32, "depth": 1, "games": 16, "simulations": 8, "batch_size": 32}
SMALL |= {"learning_rate": 0.01, "score_games": 0, "versions": 2}


def test_it_learns_who_wins_a_race_with_extra_turns_and_no_kernels(tmp_path):
    game = Race(counters=7, again=True)
    options = SMALL | {"workers": 0, "opening_plies": 4, "reuse": 8}
    train("alphazero", game, tmp_path, Budget(steps=1000), options)
    logits, values, _ = arena.models.load(tmp_path, game).evaluate(np.eye(8, dtype=np.float32))
    # Taking two again and again ends on one counter or none, so the mover always wins.
    assert values[1:].min() > 0.5
    assert logits[[2, 4, 6]].argmax(1).tolist() == [1, 1, 1]


def test_a_worker_process_and_a_gate_train_a_folder_that_is_an_agent(tmp_path):
    game = arena.load_game("connect_four")
    options = SMALL | {"games": 64, "gate_games": 20, "noise": "dirichlet", "versions": 4}
    run = train("alphazero", game, tmp_path / "az", Budget(steps=4000), options)
    assert run.status["best version"] > 0
    assert run.status["policy_loss"] < np.log(7) - 0.2
    with closing(InlineAgent(game, f"{tmp_path}/az(simulations=50)")) as ours:
        assert score(game, ours, InlineAgent(game, "random"), 20) >= 0.9


def test_the_gate_passes_55_percent_against_the_best_and_judges_the_last_version_too(
    tmp_path, monkeypatch
):
    matches, points = [], {1: 0.55, 2: 0.54, 3: 0.9}

    def rigged(game, challenger, holder, games, version):
        matches.append([Path(each._name.partition("(")[0]).name for each in (challenger, holder)])
        return points[version]

    monkeypatch.setattr("arena.learning.run.evaluation.win_share", rigged)
    options = SMALL | {"workers": 0, "gate_games": 2, "versions": 3, "games": 4, "moves": 4}
    run = train("alphazero", Race(counters=5), tmp_path, Budget(steps=150), options)
    assert matches == [["1", "0"], ["2", "1"], ["3", "1"]]
    assert run.status["best version"] == 3


def test_a_game_with_secrets_is_refused(tmp_path):
    with pytest.raises(arena.InputError, match="nothing hidden, unlike kuhn_poker"):
        train("alphazero", arena.load_game("kuhn_poker"), tmp_path, Budget(steps=1))
    assert not list(tmp_path.iterdir())
