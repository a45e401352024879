import random
import sys
from unittest.mock import Mock

import numpy as np
import pytest

from arena import InputError, load_game
from arena.core.notation import replay
from arena.core.referee import play_match
from arena.core.seat import InlineSeat
from arena.plugins.agents.random import RandomAgent

SEED = ["0", "0", "0", "14"]  # It spells 7.


def test_it_shows_and_pays_what_textarena_does():
    import textarena

    game, env = load_game('textarena(env="KuhnPoker-v0")'), textarena.make("KuhnPoker-v0")
    env.reset(num_players=2, seed=7)
    state, done = replay(game, SEED).states[-1], False
    while not done:
        player, seen = env.get_observation()
        assert (state.actors, state.observe(player)) == ((player,), seen)
        move = game.sample_action(seen, player, np.random.default_rng(len(seen)))
        (done, _), state = env.step(move), state.apply(move)
    assert (state.actors, dict(enumerate(state.returns))) == ((), env.close()[0])


@pytest.mark.parametrize(
    ("name", "players"),
    [
        ("TicTacToe-v0", 2),
        ("LiarsDice-v0", 2),
        ("SecretMafia-v0", 6),
        ("PublicGoodsGame-v0", 2),
        ("Poker-v0", 2),
    ],
)
def test_a_match_replays_and_leaves_the_global_generator_alone(name, players):
    before, game = random.getstate(), load_game(f'textarena(env="{name}")')
    play = play_match(game, [InlineSeat(RandomAgent) for _ in range(players)], range(players), 3)
    last = replay(game, play.moves).states[-1]
    assert (game.players, last.actors, last.returns) == (players, (), play.returns)
    assert game.draw(last) and game.draw(last, 0) != game.draw(last, 1)
    assert random.getstate() == before


def test_it_does_not_seed_the_generator_of_an_inline_agents_pytorch(monkeypatch):
    game, torch = load_game('textarena(env="TicTacToe-v0")'), Mock()
    monkeypatch.setitem(sys.modules, "torch", torch)
    play_match(game, [InlineSeat(RandomAgent) for _ in range(2)], range(2), 3)
    assert torch.mock_calls == []


def test_a_game_that_goes_on_and_on_is_drawn():
    game = load_game('textarena(env="TicTacToe-v0", max_steps=2)')
    last = replay(game, [*SEED, "[0]", "[1]"]).states[-1]
    assert (last.actors, last.returns) == ((), (0, 0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ('env="Debate-v0"', "calls a language model"),
        ('env="DontSayIt-v0"', "downloads a list of words"),
        ('env="tictactoe"', 'Did you mean "TicTacToe-v0"?'),
        ('env="Nim-v0", players=3', "has to be 2"),
        ('env="Nim-v0", pile=3', "pile"),
    ],
)
def test_what_cannot_be_played_is_refused_with_the_reason(options, message):
    with pytest.raises(InputError, match=message):
        load_game(f"textarena({options})")
    assert "textarena.envs.DontSayIt.env" not in sys.modules
