import json
from pathlib import Path

import numpy as np
import pytest

from arena import Turn, load_game
from arena.core.notation import replay
from arena.testing import check_game
from tests.installing import install

PROJECT = Path(__file__).parents[1] / "agents" / "example_plugin"


@pytest.fixture
def importable(monkeypatch):
    monkeypatch.syspath_prepend(PROJECT)


def test_once_installed_its_agent_plays_its_game_with_no_other_change(cli, tmp_path):
    env = install(PROJECT, tmp_path / "site")
    entrants = ["--agent", "cautious", "--agent", "random"]
    cli("tournament", "run", "--game", "chomp", *entrants, "--games", 40, "--seed", 1, env=env)
    best, _ = json.loads(cli("leaderboard", "--format", "json", env=env).stdout)
    assert (best["agent"], best["games"], best["faults"]) == ("cautious", 40, 0)


@pytest.mark.usefixtures("importable")
def test_chomp_is_sound_and_whoever_eats_the_poison_loses():
    from arena_example.chomp import Chomp

    check_game(Chomp())
    _, bitten, _, end = replay(Chomp(2, 3), ["b2", "b1", "a1"]).states
    assert bitten.heights == (2, 1, 1)
    assert (end.actors, end.returns) == ((), (-1, 1))


@pytest.mark.usefixtures("importable")
@pytest.mark.parametrize(("moves", "best"), [("a1 a2 b1 b2", "c1"), ("a1 b2 c3 b1", "b3")])
def test_cautious_takes_a_win_or_else_blocks_one(moves, best):
    from arena_example.cautious import CautiousAgent

    game = load_game("tic_tac_toe")
    state = replay(game, moves.split()).states[-1]
    rng = np.random.default_rng(0)
    turn = Turn(game, 0, state, state, state.legal_actions(0), (), lambda: rng, float("inf"))
    assert {game.format_action(CautiousAgent().act(turn)) for _ in range(10)} == {best}
