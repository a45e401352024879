"""What `mcts`, `alphabeta`, `alphazero`, `muzero` and `rollout` all promise."""

from dataclasses import replace
from functools import partial
from math import inf, nan
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.core.errors import GameError
from arena.core.options import bind_options
from arena.plugins.agents.alphabeta import AlphaBeta
from arena.plugins.agents.alphazero import AlphaZero
from arena.plugins.agents.mcts import Mcts
from arena.plugins.agents.muzero import MuZero
from arena.plugins.agents.random import RandomAgent
from arena.plugins.agents.rollout import RolloutAgent
from arena.search.mcts.rollout_policy import TABLE_SIZE, make_patterns
from tests.search.playing import ask, play, without_kernels

HUGE = 10**400


def build(agent, options):
    return agent(**bind_options(agent.__name__.lower(), agent, options))


def broken(*arguments):
    raise KeyError("a slip")


@pytest.mark.parametrize(
    ("agent", "method"),
    [
        (MuZero, "encode"),
        (AlphaZero, "encode"),
        (partial(Mcts, model=Path("ppo")), "encode"),
        (AlphaBeta, "evaluate"),
    ],
)
def test_a_game_method_that_raises_is_the_games_fault(agent, method):
    game = without_kernels(arena.load_game("connect_four"))
    setattr(game, method, broken)
    with pytest.raises(GameError, match=r"connect_four failed in a search: KeyError: 'a slip'"):
        play(game, agent, RandomAgent)


def test_an_encoding_of_the_wrong_size_is_the_games_fault():
    game = arena.load_game("connect_four")
    game.encode = lambda observation, player: np.zeros(3, np.float32)
    with pytest.raises(GameError, match="connect_four failed in a search"):
        play(game, MuZero, RandomAgent)


@pytest.mark.parametrize("agent", [Mcts, AlphaBeta, partial(RolloutAgent, Path("blank"))])
@pytest.mark.parametrize("fails_at_start", [True, False])
def test_packing_that_raises_is_the_games_fault(agent, fails_at_start, monkeypatch):
    game = arena.load_game("connect_four")
    blank = partial(make_patterns, game, np.zeros(TABLE_SIZE, np.float32), False)
    monkeypatch.setattr("arena.plugins.agents.rollout.load_patterns", lambda *_: blank)
    kernels = game.kernels()

    def pack(state):
        return broken() if fails_at_start or state != game.start() else kernels.pack(state)

    game.kernels = lambda: replace(kernels, pack=pack)
    with pytest.raises(GameError, match="a slip"):
        play(game, RandomAgent, agent)


@pytest.mark.parametrize("strip", [lambda game: game, without_kernels])
@pytest.mark.parametrize(
    ("agent", "options"),
    [
        (Mcts, {"simulations": HUGE, "seconds": 0.01}),
        (Mcts, {"simulations": HUGE, "seconds": 0.01, "threads": 2}),
        (Mcts, {"memory_mb": HUGE, "seconds": 0.01}),
        (Mcts, {"memory_mb": 10**9, "seconds": 0.01}),
        (Mcts, {"seconds": 1e308, "simulations": 20}),
        (Mcts, {"exploration": 1e308, "simulations": 20}),
        (AlphaZero, {"exploration": 1e308, "simulations": 20}),
        (AlphaBeta, {"seconds": 1e308, "depth": 2}),
        (MuZero, {"seconds": 1e308, "simulations": 2}),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else value.__name__,
)
def test_a_huge_budget_or_weight_still_gives_a_move(agent, options, strip):
    game = strip(arena.load_game("connect_four"))
    assert ask(build(agent, options), game).action in range(7)


@pytest.mark.parametrize("value", [-1, HUGE, inf, nan, True], ids=lambda value: str(value)[:5])
@pytest.mark.parametrize(
    ("agent", "option"),
    [
        *((Mcts, name) for name in ("seconds", "threads", "exploration", "batch")),
        *((Mcts, name) for name in ("rollout_weight", "expansion_threshold", "virtual_loss")),
        *((AlphaZero, name) for name in ("seconds", "exploration", "batch")),
        *((AlphaBeta, name) for name in ("depth", "seconds")),
        *((MuZero, name) for name in ("simulations", "seconds")),
    ],
)
def test_a_number_out_of_range_is_refused_by_name(agent, option, value):
    with pytest.raises(arena.InputError, match=f"{agent.__name__.lower()}: {option}:? should be"):
        build(agent, {option: value})


@pytest.mark.parametrize(
    ("agent", "option"),
    [
        *((agent, "simulations") for agent in (Mcts, AlphaZero, MuZero)),
        *((agent, "seconds") for agent in (Mcts, AlphaZero, MuZero, AlphaBeta)),
        (Mcts, "memory_mb"),
        (AlphaBeta, "depth"),
    ],
)
def test_a_budget_of_nothing_is_refused_by_name(agent, option):
    with pytest.raises(arena.InputError, match=f"{option}:? should be"):
        build(agent, {option: 0})
