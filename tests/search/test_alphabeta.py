from functools import cache

import pytest

import arena
from arena.plugins.agents.alphabeta import AlphaBeta
from arena.plugins.agents.random import RandomAgent
from tests.games import Bluff, OddOneOut, Race
from tests.search.playing import (
    BlinkeredRace,
    CompiledRace,
    ask,
    make_turn,
    perfect_returns,
    play,
    random_line,
)


@cache
def minimax(game, state, player, depth):
    if not state.actors:
        return state.returns[player]
    if not depth:
        return game.evaluate(state, player)
    (mover,) = state.actors
    children = [state.apply(action) for action in state.legal_actions(mover)]
    values = [minimax(game, child, player, depth - 1) for child in children]
    return max(values) if mover == player else min(values)


@pytest.mark.parametrize(("spec", "short_of_end"), [("kalah", 50), ("tic_tac_toe", 6)])
def test_its_value_and_move_are_those_of_unpruned_minimax(load, spec, short_of_end):
    game = load(spec)
    for seed in range(12):
        line = random_line(game, seed, short_of_end)
        turn, decision = make_turn(game, line), ask(AlphaBeta(depth=4), game, line)
        value = minimax(game, turn.state, turn.player, 4)
        assert decision.info["value"] == pytest.approx(value, abs=1e-4)
        assert minimax(game, turn.state.apply(decision.action), turn.player, 3) == value


@pytest.mark.parametrize("spec", ["tic_tac_toe", "kalah(holes=3, seeds=2)"])
def test_given_the_depth_it_solves_a_game_and_stops(load, spec):
    game = load(spec)
    for seed in range(20):
        line = random_line(game, seed, short_of_end=2 + seed % 8)
        turn, decision = make_turn(game, line), ask(AlphaBeta(depth=100), game, line)
        value = perfect_returns(turn.state)[turn.player]
        assert (decision.info["value"], decision.info["proven"]) == (value, True)
        assert decision.info["depth"] < 100
        assert perfect_returns(turn.state.apply(decision.action))[turn.player] == value


def test_the_table_lets_it_see_to_the_end_of_a_long_race():
    # Unaided, a search would visit millions of the race's lines.
    for race in (Race, CompiledRace):
        decision = ask(AlphaBeta(depth=100), race(counters=61))
        assert (decision.action, decision.info["value"]) == (0, 1)
        assert decision.info["nodes"] < 50_000


def test_it_takes_the_quickest_win(load):
    decision = ask(AlphaBeta(), load("connect_four"), [3, 3, 2, 2, 4, 4])
    assert decision.action in (1, 5)
    assert decision.info["depth"] == 1


def test_when_lost_it_holds_out_as_long_as_it_can(load):
    # X threatens c3 at once, and the block lets X make two threats.
    decision = ask(AlphaBeta(), load("tic_tac_toe"), [0, 1, 4])
    assert (decision.action, decision.info["value"]) == (8, -1)


def test_by_default_it_never_loses_tic_tac_toe(load):
    game = load("tic_tac_toe")
    assert all(play(game, RandomAgent, AlphaBeta, seed=seed).returns[1] >= 0 for seed in range(9))


def test_no_loss_is_proven_from_an_incomplete_list_of_candidates():
    assert "proven" not in ask(AlphaBeta(), BlinkeredRace(counters=2)).info


def test_an_earlier_move_leaves_nothing_behind(load):
    game, agent = load("kalah"), AlphaBeta(depth=5)
    first = ask(agent, game, [2, 3])
    agent.act(make_turn(game))
    assert agent.act(make_turn(game, [2, 3])) == first


def test_a_budget_in_seconds_or_the_clock_ends_the_search(load):
    game = load("kalah")
    assert ask(AlphaBeta(seconds=0.02), game).info["depth"] < 40
    assert ask(AlphaBeta(depth=100), game, deadline=0).action in range(7)


@pytest.mark.parametrize(
    ("game", "reason"),
    [(Bluff(), "hidden"), (OddOneOut(), "simultaneous"), (Race(players=3), "more than two")],
)
def test_an_unsuitable_game_is_refused_with_the_reason(game, reason):
    with pytest.raises(arena.InputError, match=f"has {reason}.* cannot search"):
        AlphaBeta().start(game, 0)
