import json

import pyspiel
import pytest

import arena
from arena.core.referee import play_match
from arena.core.seat import InlineSeat, Refusal
from arena.learning.run.run import Budget, train
from arena.models.folder import version_path, versions
from arena.plugins.agents.random import RandomAgent
from arena.plugins.agents.tabular import Tabular
from arena.solvers.exploitability import score_policy, tabulate
from arena.solvers.sequence_form import GameTree
from arena.solvers.tabular_policy import load_table


def solve(spec, out, steps, **options):
    return train("cfr", arena.load_game(spec), out, Budget(steps=steps), options)


def score_saved(spec, out):
    game = arena.load_game(spec)
    tree, table = GameTree(game), load_table(out, game)
    policy = tabulate(tree, lambda s: list(table[s.player, s.observation, s.history].values()))
    return score_policy(tree, policy)


def test_kuhn_is_solved_and_is_worth_minus_an_eighteenth(tmp_path):
    solve("kuhn_poker", tmp_path, 500)
    score = score_saved("kuhn_poker", tmp_path)
    assert score.exploitability < 0.001
    assert score.returns[0] == pytest.approx(-1 / 18, abs=1e-4)


def test_leduc_is_solved_and_is_worth_its_published_value(tmp_path):
    solve("leduc_poker", tmp_path, 300)
    score = score_saved("leduc_poker", tmp_path)
    assert score.exploitability < 0.01
    assert score.returns[0] == pytest.approx(-0.0856, abs=0.001)


def test_the_iterations_are_those_of_openspiels_cfr_plus(tmp_path):
    game = pyspiel.load_game("leduc_poker")
    solver = pyspiel.CFRPlusSolver(game)
    for _ in range(10):
        solver.evaluate_and_update_policy()
    expected = pyspiel.exploitability(game, solver.average_policy())
    assert solve("leduc_poker", tmp_path, 10).status["exploitability"] == pytest.approx(expected)


def test_a_simultaneous_game_is_solved_too(tmp_path):
    solve("goofspiel(cards=3)", tmp_path, 100)
    assert score_saved("goofspiel(cards=3)", tmp_path).exploitability < 0.01


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path):
    solve("kuhn_poker", tmp_path / "whole", 60)
    for _ in range(2):
        solve("kuhn_poker", tmp_path / "halves", 30)
    whole, halves = (version_path(tmp_path / name) / "policy.json" for name in ("whole", "halves"))
    assert whole.read_bytes() == halves.read_bytes()


def test_versions_form_a_ladder_and_a_target_ends_the_run(tmp_path):
    run = solve("kuhn_poker", tmp_path, 100_000, target=0.001)
    assert run.steps < 1000
    assert run.status["exploitability"] <= 0.001
    first, *_, last = (version_path(tmp_path, number) for number in versions(tmp_path))
    assert score_saved("kuhn_poker", first).exploitability == pytest.approx(11 / 24)
    rows = json.loads((last / "policy.json").read_text())
    facing_a_bet = [row for row in rows if row["moves"][1:] == ["K", "bet"]]
    assert [row["policy"]["bet"] for row in facing_a_bet] == [pytest.approx(1, abs=0.001)]


def test_a_large_game_is_refused_and_leaves_the_folder_free(tmp_path):
    with pytest.raises(arena.InputError, match="too large"):
        solve("connect_four", tmp_path, 1)
    assert solve("kuhn_poker", tmp_path, 1).steps == 1


def test_the_tabular_agent_beats_random_play_and_refuses_another_game(tmp_path):
    game = solve("leduc_poker", tmp_path, 50).game
    chips = 0
    for deal in range(400):
        seats = [InlineSeat(lambda: Tabular(tmp_path)), InlineSeat(RandomAgent)]
        chips += play_match(game, seats, [deal, deal + 1000], deal).returns[0]
    assert chips / 400 > 0.25
    with pytest.raises(Refusal, match="a model for leduc_poker, not for kuhn_poker"):
        InlineSeat(lambda: Tabular(tmp_path)).start(arena.load_game("kuhn_poker"), 0, 0)
