from contextlib import closing
from math import inf
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.core.notation import replay
from arena.hosting.inline_agent import InlineAgent
from arena.learning.run.evaluation import PLAIN_UCT, score
from arena.plugins.agents.muzero import MuZero

GAME = arena.load_game("connect_four")


def decide(agent, moves, deadline=inf):
    state = replay(GAME, list(moves)).states[-1]
    (player,) = state.actors
    agent.start(GAME, player)
    legal = state.legal_actions(player)
    return agent.act(
        arena.Turn(GAME, player, state, state, legal, [], np.random.default_rng, deadline)
    )


def test_the_shipped_model_sees_a_win_and_reports_its_search():
    decision = decide(agent := MuZero(simulations=30), "434343")
    assert decision.action == 3
    assert decision.info["value"] > 0.8
    assert (
        decision.info["nodes"] == sum(branch.visits for branch in agent.last_search.actions) == 30
    )
    assert agent.last_search.principal_variation[0] == 3
    assert 1 <= len(agent.last_search.principal_variation) <= decision.info["depth"]


def test_the_shipped_model_blocks_a_three():
    assert decide(MuZero(), "43434").action == 3


def test_a_full_column_is_not_searched():
    decide(agent := MuZero(), "444444")
    assert [branch.action for branch in agent.last_search.actions] == [0, 1, 2, 4, 5, 6]


def test_the_shipped_model_beats_plain_uct():
    with closing(InlineAgent(GAME, "muzero(simulations=30)")) as ours:
        assert score(GAME, ours, InlineAgent(GAME, PLAIN_UCT), 40) > 0.55


@pytest.mark.parametrize(("seconds", "deadline"), [(1e-9, inf), (None, 0)])
def test_with_no_time_it_answers_after_one_simulation(seconds, deadline):
    assert decide(MuZero(seconds=seconds), "", deadline).info["nodes"] == 1


def test_a_model_without_dynamics_is_refused():
    with pytest.raises(arena.InputError, match="trained by ppo, and has no model of the game"):
        MuZero(model=Path("ppo")).start(GAME, 0)


def test_a_game_with_no_shipped_model_is_told_how_to_train_one():
    with pytest.raises(arena.InputError, match="arena train muzero"):
        MuZero().start(arena.load_game("kalah"), 0)
