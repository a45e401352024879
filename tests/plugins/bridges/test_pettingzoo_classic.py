import pickle
import sys
from collections import Counter

import numpy as np
import pettingzoo
import pytest

import arena
from arena.core.notation import replay
from arena.core.referee import play_match
from arena.core.seat import InlineSeat
from arena.plugins.agents.random import RandomAgent
from arena.plugins.bridges.hidden import SEED_STEPS, dealt_seed
from arena.testing import check_game


def bridged(name, options=""):
    return arena.load_game(f'pettingzoo(env="{name}", {options})')


def random_match(game, deal=0):
    seats = [InlineSeat(RandomAgent) for _ in range(game.players)]
    return play_match(game, seats, range(game.players), deal)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("tictactoe_v3", ""),
        ("classic/connect_four-v3", ""),
        ("go", "board_size=3"),
        ("rps", "max_cycles=3"),
        ("leduc_holdem", ""),
        ("texas_holdem", "num_players=3"),
    ],
)
def test_a_classic_game_passes_the_games_check(name, options):
    assert check_game(bridged(name, options), steps=20).matches >= 1


@pytest.mark.filterwarnings("ignore:.*precision lowered")
@pytest.mark.parametrize("name", ["connect_four", "hanabi", "rps", "texas_holdem_no_limit"])
def test_a_recorded_match_gives_the_same_views_and_returns_in_pettingzoo_itself(name):
    game = bridged(name)
    play = random_match(game, deal=3)
    line = replay(game, play.moves)
    dealt = SEED_STEPS if game.has_chance else 0
    steps = iter(zip(line.states[dealt:], line.actions[dealt:], strict=False))
    env, totals = pettingzoo.make("aec", f"classic/{name}"), Counter()
    env.reset(seed=dealt_seed(line.actions[:dealt]))
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, _ = env.last()
        totals[agent] += reward
        if terminated or truncated:
            env.step(None)
            continue
        state, (action,) = next(steps)
        player = env.possible_agents.index(agent)
        expected = seen["observation"] if isinstance(seen, dict) else np.eye(4)[seen]
        assert np.array_equal(game.encode(state.observe(player), player), expected)
        env.step(action)
    assert tuple(totals[agent] for agent in env.possible_agents) == play.returns


def test_the_second_player_is_sent_nothing_of_the_first_players_throw():
    game = bridged("rps")
    lines = [replay(game, ["9", "9", "9", "9", throw]) for throw in "012"]
    sent = {pickle.dumps((game, x.states[-1].observe(1), x.history(game, 1))) for x in lines}
    assert len(sent) == 1
    assert not game.offers("sample_state")


@pytest.mark.parametrize("name", ["go", "classic/go-v6", "classic.go", "pettingzoo.classic.go_v6"])
def test_each_spelling_keeps_its_spec_and_version(name):
    game = bridged(name, "komi=0.5, board_size=3")
    assert game.spec == f'pettingzoo(env="{name}", board_size=3, komi=0.5)'
    assert game.version == f"classic/go-v6 {pettingzoo.__version__}"


def test_the_deal_follows_the_referees_seed():
    game = bridged("texas_holdem")
    hands = [
        replay(game, random_match(game, deal).moves[:SEED_STEPS]).states[-1].observe(0)
        for deal in (1, 2, 3, 1)
    ]
    assert hands[0] == hands[3]
    assert len(set(hands)) == 3


def test_two_sizes_of_go_can_be_played_in_one_process():
    small, large = bridged("go", "board_size=3"), bridged("go", "board_size=5")
    for game, points in [(small, 9), (large, 25), (small, 9)]:
        assert len(game.start().apply(0).legal_actions(1)) == points  # One taken, and a pass.


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("tic_tac_toe", "", 'Did you mean "tictactoe"'),
        ("tictactoe_v1", "", 'Use "tictactoe_v3"'),
        ("tictactoe", "size=4", "size"),
        ("rps", "num_actions=4", "odd"),
        ("rps", "render_mode=human", "drop render_mode"),
    ],
)
def test_what_cannot_be_played_is_refused_with_the_reason(name, options, message):
    with pytest.raises(arena.InputError, match=message):
        bridged(name, options)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pettingzoo", None)
    with pytest.raises(arena.InputError, match=r'pip install "\.\[pettingzoo\]"'):
        bridged("tictactoe")


def test_hanabi_with_a_drawn_first_player_is_refused_since_the_environment_asks_the_wrong_one():
    with pytest.raises(arena.InputError, match="drop random_start_player"):
        bridged("hanabi", "random_start_player=true")
