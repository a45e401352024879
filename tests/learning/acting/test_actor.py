from contextlib import closing

import numpy as np
import pytest

import arena
from arena.core.errors import GameError
from arena.learning.acting.action_selection import epsilon_greedy, greedy, sample
from arena.learning.acting.actor import Actor
from arena.learning.acting.opponents import open_opponent
from arena.learning.acting.vector_env import CompiledEnv, PythonEnv
from arena.learning.run.options import RolloutOptions
from arena.models import Evaluation
from tests.games import Race
from tests.learning.experience import Recall


def play_uniformly(game, **options):
    def uniform(encodings, memory):
        return Evaluation(np.zeros((len(encodings), game.action_count), "f"), 0, None)

    options = RolloutOptions(**{"games": 8, "rollout_steps": 24, **options})
    rng = np.random.default_rng(0)
    with (
        open_opponent(game, options, None, rng) as opponent_source,
        closing(Actor(game, options, opponent_source, 0, rng)) as actor,
    ):
        return actor.play(uniform)


@pytest.mark.parametrize("spec", ["kalah(holes=4, seeds=3)", "connect_four"])
def test_compiled_games_show_and_score_what_the_python_rules_do(spec):
    game, rng, everyone = arena.load_game(spec), np.random.default_rng(0), np.arange(4)
    compiled, plain = CompiledEnv(game, 4, 0, rng), PythonEnv(game, 4, 0, rng)
    endings = 0
    for _ in range(80):
        for name in ("movers", "encodings", "legal"):
            assert getattr(compiled, name) == pytest.approx(getattr(plain, name))
        actions = sample(np.zeros(plain.legal.shape, "f"), plain.legal, rng)
        ended, returns = plain.advance(everyone, actions)
        np.testing.assert_equal(compiled.advance(everyone, actions), (ended, returns))
        endings += ended.sum()
    assert endings >= 4


def test_simultaneous_players_choose_in_turn_without_seeing_a_pending_bid():
    game = arena.load_game("goofspiel(players=3, cards=4)")
    first, second = (PythonEnv(game, 1, 0, np.random.default_rng(0)) for _ in range(2))
    for mover in (1, 2):
        first.advance(np.array([0]), np.array([0]))
        second.advance(np.array([0]), np.array([3]))
        assert first.movers[0] == second.movers[0] == mover
        assert (first.encodings == second.encodings).all()


@pytest.mark.parametrize(
    ("game", "zero_sum"), [(Race(), True), (Race(players=3), False), (Recall(), False)]
)
def test_only_an_open_two_player_zero_sum_game_is_mirrored(game, zero_sum):
    assert play_uniformly(game).zero_sum is zero_sum


def test_a_game_that_declares_it_is_not_zero_sum_is_believed_before_any_game_ends():
    game = Race(counters=50)
    assert play_uniformly(game, rollout_steps=1).zero_sum
    game.zero_sum = False
    assert not play_uniformly(game, rollout_steps=1).zero_sum


def test_against_an_agent_the_learner_keeps_one_seat_a_game_and_sees_its_losses():
    rollout = play_uniformly(Race(), opponent="alphabeta(depth=8)", opening_plies=0)
    movers, over = rollout.movers, rollout.batch.over
    assert ((movers[1:] != movers[:-1]) == over).all()
    # Seven counters are a win for the first player, and the opponent plays perfectly.
    assert set(rollout.returns[over & (movers[:-1] == 1)][:, 1]) == {-1}


def test_an_opponent_is_shown_only_its_own_view(tmp_path):
    (tmp_path / "spy.py").write_text(
        "def act(turn):\n"
        "    assert all(step.actors == (turn.player,) for step in turn.history)\n"
        "    assert len(turn.history) == (turn.observation == 2)\n"
        "    return 0\n"
    )
    assert play_uniformly(Recall(), opponent=str(tmp_path / "spy.py")).batch.over.sum() == 8 * 12


@pytest.mark.parametrize(
    ("body", "message"),
    [("return 9", "but the legal actions were"), ("1 / 0", "ZeroDivisionError")],
)
def test_a_faulty_opponent_stops_training_by_name(tmp_path, body, message):
    (tmp_path / "bad.py").write_text(f"def act(turn):\n    {body}\n")
    with pytest.raises(arena.InputError, match=f"bad.py.*{message}"):
        play_uniformly(Race(), opponent=str(tmp_path / "bad.py"))


def test_a_game_that_never_ends_is_the_game_s_fault():
    game = Race(counters=50)
    game.max_steps = 5
    with pytest.raises(GameError, match=r"Race failed.*within 5 steps"):
        play_uniformly(game)


@pytest.mark.parametrize(
    ("opponent", "expected"), [("first", {0}), ("refreshed", {10}), ("pool", {10, 11, 12})]
)
def test_a_past_self_is_the_version_that_its_option_names(
    tmp_path, monkeypatch, opponent, expected
):
    for number in range(13):
        (tmp_path / str(number)).mkdir()
        (tmp_path / str(number) / "model.tflite").touch()
    monkeypatch.setattr("arena.learning.acting.opponents.read_manifest", lambda path: None)
    monkeypatch.setattr(
        "arena.learning.acting.opponents.read_file", lambda path, *_: int(path.name)
    )
    options = RolloutOptions(opponent=opponent, refresh_versions=5, pool_versions=3)
    with open_opponent(Race(), options, tmp_path, np.random.default_rng(0)) as pick:
        assert {pick() for _ in range(30)} == expected


def test_choices_follow_the_softmax_and_are_legal_whatever_the_logits():
    rng, legal = np.random.default_rng(0), np.tile([False, True, True], (4000, 1))
    logits = np.tile(np.log(np.float32([100, 1, 3])), (4000, 1))
    assert np.bincount(sample(logits, legal, rng)) / 4000 == pytest.approx(
        [0, 0.25, 0.75], abs=0.03
    )
    explored = epsilon_greedy(logits, legal, rng, 0.2)
    assert np.bincount(explored) / 4000 == pytest.approx([0, 0.1, 0.9], abs=0.03)
    assert greedy(np.float32([[np.nan, -np.inf, np.nan]]), legal[:1]).tolist() == [1]


def test_a_temperature_divides_the_logits_that_are_drawn_from():
    logits = np.tile(np.log([1, 2], dtype=np.float32), (10_000, 1))
    drawn = sample(logits, np.ones_like(logits, bool), np.random.default_rng(0), temperature=0.5)
    assert drawn.mean() == pytest.approx(4 / 5, abs=0.015)
