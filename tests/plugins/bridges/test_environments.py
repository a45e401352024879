import json
import subprocess
import sys
from collections import Counter
from math import inf, nan
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

import arena
from tests.games import Bluff, OddOneOut
from tests.unlisted_games import POINT, Signals, SignalsState

ROOT = Path(__file__).parents[3]
GAMES = [
    "connect_four",
    "kalah",
    "leduc_poker",
    "goofspiel(players=3, cards=5)",
    'openspiel(game="catch")',
    'openspiel(game="sheriff")',
    'pettingzoo(env="leduc_holdem")',
    Bluff(),
    OddOneOut(),
]

# The checkers' advice on style, such as to avoid a dictionary or an observation of zeros.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("game", GAMES, ids=str)
def test_any_game_passes_pettingzoos_own_tests(game, capsys):
    api_test(arena.pettingzoo_env(game), num_cycles=50)
    seed_test(lambda: arena.pettingzoo_env(game), num_cycles=20)
    assert "Passed API test" in capsys.readouterr().out


@pytest.mark.parametrize("game", GAMES, ids=str)
def test_any_game_passes_gymnasiums_own_check(game):
    with arena.gymnasium_env(game) as env:
        check_env(env)


def test_the_winner_and_the_loser_are_paid_at_the_end():
    env = arena.pettingzoo_env("tic_tac_toe", render_mode="ansi")
    env.reset()
    for move in ["a1", "a2", "b1", "b2", "c1"]:
        assert not any(env.rewards.values())
        env.step(env.game.parse_action(move))
    assert env.rewards == {"player_0": 1, "player_1": -1}
    assert all(env.terminations.values())
    assert env.render().count("X") == 3


@pytest.mark.parametrize("game", ["goofspiel", OddOneOut()], ids=str)
def test_a_simultaneous_player_sees_nothing_of_a_pending_action(game):
    seen = set()
    for action in (0, 1):
        env = arena.pettingzoo_env(game)
        env.reset(seed=1)
        env.step(action)
        assert env.agent_selection == "player_1"
        seen.add(tuple(array.tobytes() for array in env.observe("player_1").values()))
    assert len(seen) == 1


def test_an_illegal_action_forfeits_as_in_a_tournament():
    with arena.gymnasium_env("leduc_poker", seat=0) as env:
        _, info = env.reset(seed=0)
        assert info["action_mask"].tolist() == env.action_masks().tolist() == [0, 1, 1]
        assert env.step(0)[1:4] == (-13, True, False)
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(1)


def test_a_team_gains_nothing_when_one_of_it_forfeits():
    game = Bluff()
    game.return_bounds = (0, 25)
    env = arena.pettingzoo_env(game)
    env.reset(seed=0)
    env.step(game.action_count)
    assert env.rewards == {"player_0": 0, "player_1": 0}


def test_the_opponent_is_any_agent_and_both_seats_are_drawn(tmp_path):
    (tmp_path / "folder.py").write_text("def act(turn):\n    return 0\n")
    seats = set()
    with arena.gymnasium_env("kuhn_poker", opponent=str(tmp_path / "folder.py")) as env:
        for seed in range(10):
            seats.add(env.reset(seed=seed)[1]["player"])
            assert env.step(np.int64(1))[1:3] == (1, True)
    assert seats == {0, 1}


@pytest.mark.parametrize(
    ("body", "message"), [("1 / 0", "raised ZeroDivisionError"), ("9", "chose 9")]
)
def test_an_opponents_fault_stops_training_and_is_no_win(tmp_path, body, message):
    (tmp_path / "broken.py").write_text(f"def act(turn):\n    return {body}\n")
    with (
        arena.gymnasium_env("kuhn_poker", str(tmp_path / "broken.py"), seat=1) as env,
        pytest.raises(arena.ArenaError, match=f"opponent: .*broken.py: {message}"),
    ):
        env.reset()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seat": 2}, "from 0 to 1"),
        ({"opponent": "randon"}, "random"),
        ({"render_mode": "x"}, "ansi"),
    ],
)
def test_a_wrong_option_is_refused(options, message):
    with pytest.raises(arena.InputError, match=message):
        arena.gymnasium_env("kuhn_poker", **options)


def always(folder, action):
    """The spec of an agent that has one answer."""
    file = folder / f"always_{len(list(folder.iterdir()))}.py"
    file.write_text(f"def act(turn):\n    return {action!r}\n")
    return str(file)


def drawn(env, episodes, **first):
    return [env.reset(**({} if number else first))[1]["opponent"] for number in range(episodes)]


def test_opponents_are_drawn_by_weight_and_the_one_named_is_the_one_that_plays(tmp_path):
    folds, calls, met = always(tmp_path, 0), always(tmp_path, 1), Counter()
    with arena.gymnasium_env("kuhn_poker", {folds: 3, calls: np.float32(1), "random": 0}, 0) as env:
        for seed in range(200):
            opponent = env.reset(seed=seed)[1]["opponent"]
            _, reward, _, _, info = env.step(1)
            assert (info["opponent"], abs(reward)) == (opponent, 1 if opponent == folds else 2)
            met[opponent] += 1
    assert met == {folds: pytest.approx(150, abs=20), calls: pytest.approx(50, abs=20)}


def test_a_seed_repeats_the_draws_in_whatever_order_the_weights_are_given():
    one, other = "random", "mcts(simulations=2)"
    with arena.gymnasium_env("tic_tac_toe", {one: 1, other: 1}, seat=0) as env:
        first = drawn(env, 20, seed=1)
        assert drawn(env, 20, seed=1, options={"opponent": {other: 1e308, one: 1e308}}) == first
        assert drawn(env, 20, seed=2) != first


def test_a_mixture_given_at_reset_lasts_and_no_agent_is_prepared_again(tmp_path):
    folds = always(tmp_path, 0)
    with arena.gymnasium_env("kuhn_poker", folds) as env:
        assert set(drawn(env, 5, options={"opponent": "random"})) == {"random"}
        Path(folds).unlink()
        assert set(drawn(env, 5, options={"opponent": {folds: 1}})) == {folds}
        with pytest.warns(UserWarning, match="ignored 'opponents'"):
            env.reset(options={"opponents": "random"})


@pytest.mark.parametrize(
    ("mixture", "message"),
    [
        *(({"mcts": 1, "random": bad}, 'weight of "random"') for bad in (-1, nan, inf, "1", None)),
        ({}, "above 0"),
        ({"mcts": 0}, "above 0"),
        ({"mcts": 1, "randon": 0}, 'Did you mean "random"'),
    ],
)
def test_a_bad_mixture_is_refused_and_the_last_one_stays(mixture, message):
    with pytest.raises(arena.InputError, match=message):
        arena.gymnasium_env("kuhn_poker", mixture)
    with arena.gymnasium_env("kuhn_poker") as env:
        with pytest.raises(arena.InputError, match=message):
            env.reset(options={"opponent": mixture})
        assert set(drawn(env, 5)) == {"random"}


def test_a_seed_gives_the_episodes_that_it_gave_in_the_first_release():
    rewards = []
    with arena.gymnasium_env("leduc_poker") as env:
        for number in range(12):
            env.reset(seed=None if number else 7)
            over = False
            while not over:
                _, reward, over, _, _ = env.step(1)
            rewards.append(reward)
    assert rewards == [1, -3, -3, 7, -3, -5, 0, 7, 5, 0, -1, 5]


@pytest.mark.parametrize(
    ("spec", "space"),
    [
        (POINT, spaces.Box(-1, 1, (2,), np.float32)),
        (
            arena.ArraySpace((2, 1), 0, (0.1, inf)),
            spaces.Box(0, np.array([[0.1], [inf]]), (2, 1), np.float64),
        ),
        (arena.ArraySpace((2,), -1, (1, 4), "int64"), spaces.MultiDiscrete([3, 6], start=[-1, -1])),
        (arena.ArraySpace((), 0, 3, "int64"), spaces.Box(0, 3, (), np.int64)),
        (arena.ArraySpace((2,), 0, dtype="int64"), spaces.Box(0, 2**53 - 1, (2,), np.int64)),
    ],
)
def test_an_array_action_has_a_space_whose_samples_are_legal(spec, space):
    game = Signals()
    game.pointing = spec
    with arena.gymnasium_env(game, seat=1) as env:
        assert env.action_space == space
        check_env(env)
        for _ in range(20):
            spec.read(env.action_space.sample())
    api_test(arena.pettingzoo_env(game), num_cycles=5)


def test_a_team_is_paid_seat_by_seat_for_text_and_arrays_that_arrive_as_they_were_given():
    env = arena.pettingzoo_env(Signals(), render_mode="ansi")
    env.reset()
    assert env.action_space("player_0").contains("Go left!")
    for action in ("Go left!", np.array([0.5, -1], np.float32), 0):
        env.step(action)
    assert env.render() == "('Go left!', (0.5, -1.0), 0)"
    assert list(env.rewards.values()) == [0.5, 1, -1]


@pytest.mark.parametrize(
    ("seat", "action"), [(0, "taboo"), (0, "x" * 21), (1, [0, nan]), (1, [0]), (1, [0, 2])]
)
def test_text_or_an_array_that_is_illegal_forfeits(seat, action):
    with arena.gymnasium_env(Signals(), seat=seat) as env:
        for seed in range(4):
            assert "action_mask" not in env.reset(seed=seed)[1]
            assert env.step(action)[1:3] == (-1, True)


def test_what_fits_no_environment_is_refused_by_name(tmp_path, monkeypatch):
    with pytest.raises(arena.InputError, match="seats of Signals take different actions"):
        arena.gymnasium_env(Signals())
    with (
        arena.gymnasium_env(Signals(), always(tmp_path, "taboo"), seat=1) as env,
        pytest.raises(arena.InputError, match=r"opponent: .* that word is taboo"),
    ):
        env.reset()
    monkeypatch.setattr(SignalsState, "legal_actions", lambda *_: (0, 1))
    (env := arena.pettingzoo_env(Signals())).reset()
    with pytest.raises(arena.InputError, match="a list of actions on some turns"):
        env.step("hello")
    monkeypatch.delattr(Signals, "encode")
    with pytest.raises(arena.InputError, match=r"Signals takes text or arrays .* needs `encode`"):
        arena.pettingzoo_env(Signals())


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(arena.InputError, match=r'pip install "\.\[pettingzoo\]"'):
        arena.gymnasium_env("kuhn_poker")


def test_the_example_trains_a_policy_that_enters_a_tournament_and_wins(cli, tmp_path):
    example = ROOT / "agents" / "gym_policy"
    command = [sys.executable, example / "train.py", "--episodes", "1500"]
    subprocess.run(command, cwd=tmp_path, check=True)
    entrants = ["--agent", f'"{example}"(weights=weights.npy)', "--agent", "random"]
    cli("tournament", "run", "--game", "tic_tac_toe", *entrants, "--games", 200, "--seed", 1)
    best = json.loads(cli("leaderboard", "--format", "json").stdout)[0]
    assert best["agent"].startswith("gym_policy")
    assert best["wins"] > 3 * best["losses"]


def test_an_opponent_that_resigns_loses_the_episode(tmp_path):
    (file := tmp_path / "quits.py").write_text("import arena\nact = lambda turn: arena.RESIGN\n")
    with arena.gymnasium_env("tic_tac_toe", str(file), seat=0) as env:
        env.reset(seed=0)
        assert env.step(0)[1:3] == (1, True)
