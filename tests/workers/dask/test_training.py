from pathlib import Path

import numpy as np
import pytest

import arena
from arena.learning.run.run import Budget, train
from tests.clusters import QUIET, is_running, start_cluster, wait_until
from tests.game_files import write_nim
from tests.games import Race

pytestmark = pytest.mark.service

SMALL = {"width": 16, "learning_rate": 0.01, "versions": 4, "score_games": 0}
WITH_TEST_GAMES = QUIET | {"PYTHONPATH": str(Path(__file__).parents[3])}
GAME = Race(counters=8, again=True)


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(1, WITH_TEST_GAMES) as cluster:
        yield cluster


def takes_two(model):
    """Taking two always keeps the turn, and so wins."""
    logits = arena.models.load(model, GAME).evaluate(np.eye(9, dtype="f")[2:]).logits
    return logits.argmax(1).tolist() == [1] * 7


def test_rollouts_go_on_as_workers_die_and_join(cluster, tmp_path):
    doomed, steps, playing = cluster.add_worker(), [], []

    def meddle(run):
        steps.append(run.steps)
        if len(steps) == 3:
            playing.extend(doomed.arena_processes())
            cluster.kill(doomed)
        if len(steps) == 5:
            joiner = cluster.add_worker()
            wait_until(joiner.arena_processes)

    options = SMALL | {"games": 128, "rollout_steps": 4, "opponent": "pool"}
    budget = Budget(steps=512 * 30)
    train("ppo", GAME, tmp_path, budget, options, watch=meddle, scheduler=cluster.address)
    cluster.kill(cluster.workers[-1])
    assert steps == list(range(0, 512 * 31, 512))  # Every batch was whole.
    assert takes_two(tmp_path)
    assert playing and not any(map(is_running, playing))


def test_an_opponent_s_file_travels_to_the_workers(cluster, tmp_path):
    seen = tmp_path / "seen"
    (tmp_path / "rival.py").write_text(
        f"def act(turn):\n    open({str(seen)!r}, 'w').write(__file__)\n"
        "    return turn.legal_actions[-1]\n"
    )
    options = SMALL | {"games": 16, "batch_size": 64, "opponent": str(tmp_path / "rival.py")}
    train("dqn", GAME, tmp_path / "dqn", Budget(steps=2000), options, scheduler=cluster.address)
    assert Path(seen.read_text()).is_relative_to(cluster.workers[0].folder)


def test_a3c_learns_from_the_gradients_that_workers_push(cluster, tmp_path):
    options = SMALL | {"games": 16}
    train("a3c", GAME, tmp_path, Budget(steps=12_000), options, scheduler=cluster.address)
    assert takes_two(tmp_path) and not takes_two(tmp_path / "0")
    assert not list(cluster.workers[0].folder.glob("**/*.npz"))


@pytest.mark.parametrize("algorithm", ["alphazero", "muzero"])
def test_self_play_runs_on_the_workers(cluster, tmp_path, algorithm):
    playing = set()
    run = train(
        algorithm,
        arena.load_game("tic_tac_toe"),
        tmp_path,
        Budget(steps=1000),
        SMALL | {"workers": 0, "games": 32, "simulations": 4, "batch_size": 32, "versions": 1},
        watch=lambda run: playing.update(cluster.workers[0].arena_processes()),
        scheduler=cluster.address,
    )
    assert run.steps >= 1000 and run.version == 1 and playing
    wait_until(lambda: not any(map(is_running, playing)))


def test_a_trainer_for_one_machine_refuses_a_scheduler(cluster, cli):
    flags = "--game=kuhn_poker", "--out=cfr", "--scheduler", cluster.address
    assert "cfr trains on one machine" in cli("train", "cfr", *flags, status=2).stderr


def test_actors_are_sent_a_game_from_a_file(cluster, tmp_path):
    game = arena.load_game(str(write_nim(tmp_path / "games")))
    (tmp_path / "games/nim.py").unlink()
    options = SMALL | {"games": 16, "rollout_steps": 4}
    train("ppo", game, tmp_path / "run", Budget(steps=256), options, scheduler=cluster.address)
    assert arena.models.load(tmp_path / "run", game).manifest.steps >= 256
