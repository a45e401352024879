from contextlib import closing
from functools import partial

import numpy as np
import psutil
import pytest

import arena
from arena.core.errors import GameError, MachineError
from arena.core.referee import play_match
from arena.core.seat import InlineSeat
from arena.hosting.inline_agent import InlineAgent
from arena.learning.run.evaluation import score
from arena.learning.run.run import Budget, train
from arena.plugins.agents.policy import Policy
from tests.games import Race
from tests.learning.experience import Recall

SMALL = {"width": 16, "games": 16, "learning_rate": 0.01, "versions": 4, "score_games": 0}


def learn(algorithm, game, out, steps, **options):
    return train(algorithm, game, out, Budget(steps=steps), SMALL | options)


def against_random(game, spec, games):
    with closing(InlineAgent(game, spec)) as model, closing(InlineAgent(game, "random")) as rival:
        return score(game, model, rival, games)


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("ppo", {}),
        ("ppo", {"opponent": "pool", "optimiser": "rmsprop", "learning_rate": 0.003}),
        ("a3c", {"workers": 1, "noisy": True}),
        ("reinforce", {"rollout_steps": 8, "baseline_optimiser": "sgd"}),
        ("trpo", {}),
        ("dqn", {"batch_size": 64}),
        ("dqn", {"batch_size": 64, "priority_exponent": 0, "sync_updates": 1, "sync_share": 0.1}),
    ],
)
def test_every_trainer_learns_that_an_extra_turn_is_its_own(tmp_path, algorithm, options):
    # Taking two always keeps the turn and so wins. Taking one hands that to the other player.
    game = Race(counters=8, again=True)
    learn(algorithm, game, tmp_path, 12_000, **options)
    logits, values, _ = arena.models.load(tmp_path, game).evaluate(np.eye(9, dtype="f")[2:])
    assert logits.argmax(1).tolist() == [1] * 7
    assert algorithm == "dqn" or values.min() > 0.25


def test_a_second_worker_trains_the_weights_that_the_first_publishes(tmp_path, monkeypatch):
    # Here the first worker only pulls. The second is a new process, which the patch cannot reach.
    monkeypatch.setattr("arena.learning.trainers.a3c.trainer.SharedRmsProp.apply", lambda *_: None)
    game, moved = Race(counters=8, again=True), []

    def stop_once_learnt(run):
        if run.version > len(moved):
            run.flush()
            logits = arena.models.load(tmp_path, game).evaluate(np.eye(9, dtype="f")[2:]).logits
            moved.append((logits[:, 1] - logits[:, 0]).min())
            run.interrupted = moved[-1] > 1

    options = SMALL | {"workers": 2, "versions": 1000}
    train("a3c", game, tmp_path, Budget(seconds=500), options, watch=stop_once_learnt)
    assert moved[-1] > 1


def test_a_worker_that_dies_stops_the_run_and_leaves_no_shared_files(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    earlier = set(psutil.Process().children())

    def kill_the_worker(run):
        assert not list(tmp_path.glob("arena-a3c-*"))
        for child in set(psutil.Process().children()) - earlier:
            earlier.add(child)
            child.kill()

    with pytest.raises(MachineError, match="a worker ended with status -9"):
        train("a3c", Race(), tmp_path / "run", Budget(seconds=100), SMALL, watch=kill_the_worker)


def test_a_recurrent_network_keeps_each_player_s_memory_through_a_match(tmp_path):
    learn("ppo", Recall(), tmp_path, 6_000, network="recurrent", rollout_steps=4, minibatches=1)
    for deal in range(12):
        seats = [InlineSeat(partial(Policy, tmp_path)) for _ in range(2)]
        assert play_match(Recall(), seats, [0, 0], deal).returns == (1, 1)


def test_ppo_learns_to_win_chips_from_a_random_poker_player(tmp_path):
    game = arena.load_game("kuhn_poker")
    learn("ppo", game, tmp_path, 8_000, opponent="random")
    assert against_random(game, str(tmp_path), 600) > 0.3  # The best response wins 11/24.


def test_ppo_learns_a_bridged_game(tmp_path):
    game = arena.load_game('openspiel(game="tic_tac_toe")')
    learn("ppo", game, tmp_path, 16_000, width=64, opponent="random")
    assert against_random(game, str(tmp_path), 200) > 0.68


def test_ppo_learns_a_simultaneous_game_of_three(tmp_path):
    game = arena.load_game("goofspiel(players=3, cards=4)")
    learn("ppo", game, tmp_path, 8_000, opponent="random")
    assert against_random(game, str(tmp_path), 300) > against_random(game, "random", 300) + 0.1


class Unencodable(Race):
    def __init__(self, result):
        super().__init__()
        self.result = result

    def encode(self, observation, player):
        if observation.left == self.counters:
            return super().encode(observation, player)
        if isinstance(self.result, Exception):
            raise self.result
        return self.result


@pytest.mark.parametrize("result", [KeyError(3), arena.InputError("no"), np.zeros(1), None])
def test_an_encode_that_fails_is_the_game_s_fault_in_training_and_in_play(tmp_path, result):
    game = Unencodable(result)
    with pytest.raises(GameError, match="Unencodable failed in `encode`"):
        learn("ppo", game, tmp_path, 100, opening_plies=0)
    seats = [InlineSeat(partial(Policy, tmp_path / "0")) for _ in range(2)]
    with pytest.raises(GameError, match="Unencodable failed in `encode`"):
        play_match(game, seats, [0, 0], 0)
