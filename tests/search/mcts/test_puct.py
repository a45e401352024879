"""Search with an evaluator: one whose answers are written out here, and then a shipped model."""

from math import inf
from pathlib import Path

import numpy as np
import pytest

import arena
from arena.plugins.agents.mcts import Mcts
from arena.search.mcts import MctsConfig, make_search
from tests.games import Race
from tests.search.playing import CompiledRace, ask, make_turn, play, without_kernels

engines = pytest.mark.parametrize("race", [Race, CompiledRace])


def search(game, evaluator, simulations, line=(), **options):
    settings = MctsConfig(**{"exploration": 1.5, "evaluator": evaluator, **options})
    return make_search(game, settings).run(make_turn(game, line), simulations, inf)


def constant(logits, value=0.0):
    def evaluator(encodings):
        rows = len(encodings)
        return np.tile(np.float32(logits), (rows, 1)), np.full(rows, value, np.float32)

    return evaluator


def knows_the_race(encodings):
    """Whoever is left a multiple of three loses."""
    values = np.where(encodings.argmax(1) % 3, 0.75, -0.75)
    return np.zeros((len(encodings), 2), np.float32), values.astype(np.float32)


@engines
def test_with_equal_values_visits_follow_the_priors(race):
    findings = search(race(counters=500), constant(np.log([0.2, 0.8])), 201, batch=1)
    visits = {choice.action: choice.visits for choice in findings.actions}
    assert visits == pytest.approx({0: 40, 1: 160}, abs=2)


@engines
def test_one_simulation_plays_the_policys_choice(race):
    assert search(race(counters=50), constant([0, 3]), 1).best((-1, 1)).action == 1


@engines
@pytest.mark.parametrize("batch", [1, 8])
@pytest.mark.parametrize(("counters", "action"), [(100, 0), (101, 1)])
def test_the_evaluators_values_choose_the_move(race, batch, counters, action):
    findings = search(race(counters), knows_the_race, 100, batch=batch)
    assert findings.best((-1, 1)).action == action


@engines
@pytest.mark.parametrize(("again", "value"), [(False, -0.5), (True, 0.5)])
def test_a_value_changes_sign_only_when_the_mover_changes(race, again, value):
    findings = search(race(counters=50, again=again), constant([-9, 9], 0.5), 2)
    assert findings.actions[0] == (1, 1, value, False)


@engines
def test_virtual_loss_fills_batches_and_leaves_no_trace(race):
    sizes = []

    def evaluator(encodings):
        sizes.append(len(encodings))
        return constant([0, 0])(encodings)

    findings = search(race(counters=500), evaluator, 200, batch=8)
    assert max(sizes) == 8
    assert len(sizes) < 60
    assert sum(choice.visits for choice in findings.actions) == 199
    assert [choice.value for choice in findings.actions] == [0, 0]


@engines
@pytest.mark.parametrize("weight", [0.25, 1])
def test_rollouts_are_mixed_in_by_weight(race, weight):
    # Alone in the race, a player always wins a playout, though the network expects nothing.
    findings = search(race(counters=9, players=1), constant([-9, 9]), 2, rollout_weight=weight)
    assert findings.actions[0].value == weight


@pytest.mark.parametrize("strip", [lambda game: game, without_kernels])
def test_a_proof_overrules_the_evaluator_and_illegal_logits_are_ignored(strip):
    game = strip(arena.load_game("tic_tac_toe"))
    findings = search(game, constant([99, 99, 0, 99, 99, 0, 0, 0, 1]), 300, line=[0, 3, 1, 4])
    assert findings.solved
    assert findings.best((-1, 1)).action == 2


@pytest.mark.parametrize("spec", ["leduc_poker", "goofspiel(players=3, cards=4)"])
def test_it_searches_games_with_chance_and_hidden_or_simultaneous_moves(spec):
    game, line = arena.load_game(spec), []
    state = game.start()
    while state.actors == (arena.CHANCE,):
        line.append(state.chance_outcomes()[0][0])
        state = state.apply(line[-1])
    findings = search(game, constant([0] * game.action_count), 100, line)
    assert {choice.action for choice in findings.actions} == set(state.legal_actions(0))
    assert sum(choice.visits for choice in findings.actions) > 90


@pytest.mark.parametrize("strip", [lambda game: game, without_kernels])
def test_a_shipped_model_makes_the_same_simulations_stronger(strip):
    game, lead = strip(arena.load_game("kalah")), 0
    makers = [lambda: Mcts(12, model=Path("a3c")), lambda: Mcts(12)]
    for seed in range(8):
        seat = seed % 2
        lead += play(game, makers[seat], makers[1 - seat], seed=seed).returns[seat]
    assert lead >= 4


def test_a_model_for_another_game_is_refused():
    with pytest.raises(arena.InputError, match="not tic_tac_toe"):
        Mcts(model=Path("a3c")).start(arena.load_game("tic_tac_toe"), 0)


def counting(evaluator, calls):
    """The evaluator, noting how many counters are left in each position that it is asked about."""

    def counted(encodings):
        calls.extend(encodings.argmax(1).tolist())
        return evaluator(encodings)

    return counted


@engines
@pytest.mark.parametrize(("counters", "action"), [(100, 0), (101, 1)])
def test_a_value_network_overrules_the_policy_networks_values(race, counters, action):
    def mistaken(encodings):
        logits, values = knows_the_race(encodings)
        return logits, -values

    findings = search(race(counters), mistaken, 100, valuer=lambda rows: knows_the_race(rows)[1])
    assert findings.best((-1, 1)).action == action


@engines
@pytest.mark.parametrize(("simulations", "expanded"), [(4, [50]), (5, [50, 48])])
def test_a_leaf_is_valued_once_and_gets_priors_only_past_the_threshold(race, simulations, expanded):
    priors, values = [], []
    valuer = counting(lambda rows: np.full(len(rows), 0.5, np.float32), values)
    policy = counting(constant([-19, 19]), priors)
    options = {"valuer": valuer, "expansion_threshold": 3, "batch": 1}
    searcher = make_search(
        game := race(counters=50), MctsConfig(exploration=9, evaluator=policy, **options)
    )
    del priors[:], values[:]  # The warm-up's.
    findings = searcher.run(make_turn(game), simulations, inf)
    assert (priors, values) == (expanded, [50, 48])
    assert findings.actions[0] == (1, simulations - 1, -0.5, False)


@engines
def test_a_kept_leaf_keeps_its_value_for_the_next_move(race):
    game, asked = race(counters=50), []
    evaluator = counting(constant([-19, 19], 0.5), asked)
    settings = MctsConfig(exploration=9, evaluator=evaluator, expansion_threshold=5, batch=1)
    searcher = make_search(game, settings)
    asked.clear()
    searcher.run(make_turn(game), 8, inf)  # The root, six at 48 counters, and one at 46.
    findings = searcher.run(make_turn(game, [1]), 2, inf)
    assert asked == [50, 48, 48, 46]
    assert findings.actions[0] == (1, 3, -0.5, False)


@engines
@pytest.mark.parametrize(("virtual_loss", "second"), [(0, {48}), (3, {48, 49})])
def test_a_heavier_virtual_loss_spreads_a_batch_and_leaves_no_trace(race, virtual_loss, second):
    asked = []
    evaluator = counting(constant([0, 1]), asked)
    settings = MctsConfig(exploration=1, evaluator=evaluator, batch=2, virtual_loss=virtual_loss)
    searcher = make_search(game := race(counters=50), settings)
    asked.clear()
    findings = searcher.run(make_turn(game), 3, inf)
    assert second == {counters for counters in asked if counters in (48, 49)}
    assert sum(choice.visits for choice in findings.actions) == 2
    assert [choice.value for choice in findings.actions] == [0, 0]


def test_a_forced_move_costs_no_evaluation():
    asked = []
    findings = search(CompiledRace(counters=3), counting(constant([-9, 9]), asked), 2)
    assert 1 not in asked
    assert findings.actions[0] == (1, 1, -1, True)


def test_the_agents_value_option_gives_a_leaf_the_second_models_value():
    game = arena.load_game("connect_four")
    ask(agent := Mcts(simulations=2, model="a3c", value="alphazero"), game, [])
    (tried,) = (choice for choice in agent.last_search.actions if choice.visits)
    leaf = game.encode(game.start().apply(tried.action), 1)[None]
    own, second = (
        arena.models.load(m, game).evaluate(leaf).values[0] for m in ("a3c", "alphazero")
    )
    assert tried.value == pytest.approx(-second, abs=1e-5) != -own


def test_a_cache_asks_about_a_position_once_and_changes_nothing_else():
    game = arena.load_game("connect_four")
    weights = np.random.default_rng(0).normal(0, 0.1, (np.prod(game.encoding_shape), 8))

    def run(cache):
        asked = []

        def evaluator(encodings):
            asked.extend(row.tobytes() for row in encodings)
            outputs = np.tanh(encodings @ weights).astype(np.float32)
            return outputs[:, :7], outputs[:, 7]

        return search(game, evaluator, 600, batch=1, cache=cache), len(asked) - len(set(asked))

    (plain, repeats), (cached, repeats_left) = run(False), run(True)
    assert cached.actions == plain.actions
    assert repeats > 50 and repeats_left < repeats / 10  # Two positions may share a slot.
