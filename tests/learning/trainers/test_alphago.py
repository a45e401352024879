"""The AlphaGo pipeline on tic-tac-toe, and its value stage on a game whose values are known."""

from contextlib import closing

import numpy as np
import pytest

import arena
from arena.hosting.inline_agent import InlineAgent
from arena.learning.run.evaluation import score
from arena.learning.run.run import Budget, train
from arena.learning.trainers.alphago.value_sampling import SampledGames, SamplingOptions
from arena.models import Evaluation
from arena.plugins.agents.mcts import Mcts
from tests.games import Race
from tests.search.playing import ask

GAME = arena.load_game("tic_tac_toe")
QUICK = {"versions": 1, "score_games": 0}
CONVOLUTIONAL = QUICK | {"network": "residual", "width": 16, "depth": 1}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    path = tmp_path_factory.mktemp("teacher") / "arena.db"
    agents = [{"name": "teacher", "use": "mcts(simulations=300)"}, {"use": "random"}]
    keys = {"game": "tic_tac_toe", "games": 600, "seed": 1, "isolation": "inline"}
    keys |= {"name": "lessons", "openings": {"random_plies": 2}, "agents": agents}
    arena.run_tournament(keys, path, workers=1)
    return str(path)


@pytest.fixture(scope="module")
def rollout(db, tmp_path_factory):
    out = tmp_path_factory.mktemp("rollout")
    return train("rollout", GAME, out, Budget(steps=20_000), {"teacher": "teacher"}, db=db)


def against_random(spec):
    with (
        closing(InlineAgent(GAME, str(spec))) as model,
        closing(InlineAgent(GAME, "random")) as rival,
    ):
        return score(GAME, model, rival, 200)


def test_each_stage_starts_from_the_last_and_mcts_joins_them(db, rollout, tmp_path):
    imitate, reinforce, value = (tmp_path / name for name in ("imitate", "reinforce", "value"))
    lessons = CONVOLUTIONAL | {"teacher": "teacher"}
    run = train("imitate", GAME, imitate, Budget(steps=12_000), lessons, db=db)
    assert run.status["held-out accuracy"] > 0.55  # A guess is right a quarter of the time.
    pool = CONVOLUTIONAL | {"opponent": "pool", "learning_rate": 1e-3}
    train("reinforce", GAME, reinforce, Budget(steps=2_000), pool, imitate)
    train("value", GAME, value, Budget(steps=1_000), CONVOLUTIONAL | {"workers": 0}, reinforce)
    joined = f"model={imitate}, value={value}, rollout={rollout.path}, expansion_threshold=1"
    for spec in imitate, reinforce, value, f"mcts(simulations=20, solver=false, {joined})":
        assert against_random(spec) > 0.75


def test_a_rollout_policy_learns_its_teacher_and_plays_alone(rollout):
    assert rollout.status["held-out accuracy"] > 0.55
    assert against_random(rollout.path) > 0.75 > against_random(f"{rollout.path}@0")


@pytest.mark.parametrize("policy", [False, True])
def test_mcts_plays_its_playouts_with_the_rollout_policy(rollout, monkeypatch, policy):
    # X threatens two lines, so with sound playouts O loses whatever it does, unlike at random.
    options = {"solver": False, "simulations": 4}
    if policy:
        flat = lambda rows: (np.zeros((len(rows), 9)), np.zeros(len(rows)))  # noqa: E731
        monkeypatch.setattr("arena.plugins.agents.mcts._load_evaluator", lambda *_: flat)
        options |= {"model": "flat", "rollout_weight": 1}

    def mean_value(version):
        agent = Mcts(rollout=rollout.path / str(version), **options)
        values = []
        for seed in range(40):
            ask(agent, GAME, [0, 1, 4, 8, 6], seed=seed)
            values += [branch.value for branch in agent.last_search.actions if branch.visits]
        return np.mean(values)

    assert mean_value(rollout.version) < min(-0.9, mean_value(0) - 0.1)


def test_a_rollout_run_resumes_from_its_weights(db, rollout, tmp_path):
    for _ in range(2):
        run = train("rollout", GAME, tmp_path, Budget(steps=2_048), {"versions": 1}, db=db)
    assert (run.version, run.steps) == (2, 4_096)
    first, second = (np.load(tmp_path / each / "patterns.npz")["weights"] for each in "12")
    assert np.linalg.norm(second) > 1.1 * np.linalg.norm(first)


def test_a_folder_of_the_wrong_kind_or_game_is_refused(rollout):
    with pytest.raises(arena.InputError, match="a3c holds no rollout policy"):
        Mcts(rollout="a3c").start(arena.load_game("kalah"), 0)
    with pytest.raises(arena.InputError, match="not for kalah"):
        Mcts(rollout=rollout.path).start(arena.load_game("kalah"), 0)
    with pytest.raises(arena.InputError, match="rollout does not train one"):
        Mcts(model=rollout.path).start(GAME, 0)


def test_rollout_refuses_a_game_without_kernels(tmp_path):
    with pytest.raises(arena.InputError, match="has no kernels"):
        train("rollout", Race(), tmp_path, Budget(steps=1))


def test_one_position_of_each_game_is_kept_with_the_result_of_the_policy_that_follows_it(
    monkeypatch,
):
    # This policy always takes one counter, save in a detour, so the mover wins from an odd count.
    def takes_one(encodings):
        return Evaluation(np.tile(np.float32([1, 0]), (len(encodings), 1)), None, None)

    monkeypatch.setattr(
        "arena.learning.trainers.alphago.value_sampling.Runner", lambda _: takes_one
    )
    sampling = SamplingOptions(games=64, opening_plies=0, temperature=0.01, detour_temperature=100)
    worker = SampledGames(sampling, Race(counters=8), np.random.default_rng(0))
    examples = worker(b"policy")  # Eight moves: no game has time to end twice.
    left = examples.encodings.argmax(1)
    assert 40 < len(left) <= 64
    assert set(left.tolist()) == set(range(1, 9))
    assert examples.values.tolist() == np.where(left % 2, 1, -1).tolist()


def test_value_learns_the_chances_of_the_policy_that_plays(tmp_path):
    # At random, the mover wins from n counters with p(n) = 1 - (p(n - 1) + p(n - 2)) / 2.
    game, options = Race(counters=4), QUICK | {"workers": 0, "width": 16, "opening_plies": 0}
    train("value", game, tmp_path, Budget(steps=4_000), options | {"reuse": 2})
    values = arena.models.load(tmp_path, game).evaluate(np.eye(5, dtype="f")[1:]).values
    assert values == pytest.approx([1, 0, -0.5, 0.25], abs=0.17)
