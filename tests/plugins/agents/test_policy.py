from collections import Counter
from contextlib import closing
from math import inf

import numpy as np
import pytest

import arena
from arena.hosting.inline_agent import InlineAgent
from arena.learning.run.evaluation import score
from arena.plugins.agents.policy import Ppo


@pytest.mark.parametrize("spec", ["kalah", "connect_four"])
@pytest.mark.parametrize("name", ["a3c", "ppo"])
def test_a_shipped_model_beats_random_with_no_training(name, spec):
    game = arena.load_game(spec)
    with closing(InlineAgent(game, name)) as model, closing(InlineAgent(game, "random")) as rival:
        assert score(game, model, rival, 100) >= 0.93


def test_a_game_with_no_shipped_model_is_refused_with_the_command_that_trains_one():
    with pytest.raises(arena.InputError, match='arena train ppo --game "tic_tac_toe"'):
        Ppo().start(arena.load_game("tic_tac_toe"), 0)


@pytest.mark.parametrize("temperature", [0, 5])
def test_actions_follow_the_softmax_of_the_legal_logits_at_the_temperature(temperature):
    game, rng = arena.load_game("connect_four"), np.random.default_rng(0)
    state = game.start()
    for _ in range(6):
        state = state.apply(3)
    legal = list(state.legal_actions(0))
    logits = arena.models.load("ppo", game).evaluate(game.encode(state, 0)[None]).logits[0, legal]
    weights = np.exp(logits / temperature) if temperature else logits == logits.max()

    agent = Ppo(temperature)
    agent.start(game, 0)
    turn = arena.Turn(game, 0, state, state, legal, (), lambda: rng, inf)
    chosen = Counter(agent.act(turn).action for _ in range(1000))
    assert agent.exact_policy(turn) == pytest.approx(weights / weights.sum(), abs=1e-5)
    assert [chosen[each] / 1000 for each in legal] == pytest.approx(
        weights / weights.sum(), abs=0.05
    )


@pytest.mark.parametrize("temperature", [-1, inf, float("nan")])
def test_a_senseless_temperature_is_refused(temperature):
    with pytest.raises(arena.InputError, match="temperature"):
        Ppo(temperature)


@pytest.mark.parametrize("temperature", [0, 1])
def test_a_batch_gets_the_moves_that_each_turn_gets_alone(temperature):
    game, agent = arena.load_game("connect_four"), Ppo(temperature)
    agent.start(game, 0)

    def turns():
        state, rng = game.start(), np.random.default_rng(0)
        while state.actors:
            legal, own = state.legal_actions(state.actors[0]), rng.spawn(1)[0]
            yield arena.Turn(game, state.actors[0], state, state, legal, (), lambda r=own: r, inf)
            state = state.apply(int(rng.choice(legal)))

    alone = [agent.act(turn).action for turn in turns()]
    assert len(set(alone)) > 2
    assert [decision.action for decision in agent.act_batch(list(turns()))] == alone
