import pytest

import arena
from arena.core.limits import Limits
from arena.core.notation import replay
from arena.core.referee import play_match
from arena.core.seat import InlineSeat, Refusal
from arena.plugins.agents.random import RandomAgent
from arena.plugins.bridges.openspiel_mcts import OpenSpielMcts


def match(game, opening="", limits=None, **options):
    seats = [InlineSeat(lambda: OpenSpielMcts(**options)), InlineSeat(RandomAgent)]
    given = replay(game, opening.split()).actions
    return play_match(game, seats, [1, 2], opening=given, limits=limits or Limits())


@pytest.mark.parametrize(
    ("spec", "opening", "winner"),
    [
        ("connect_four", "1 7 1 7 1 6", "1"),
        ("tic_tac_toe", "a1 a2 b1 c3", "c1"),
        ("gomoku(size=7)", "b1 a1 c1 a7 d1 c7 e1 g5", "f1"),
        ('openspiel(game="tic_tac_toe")', "0 3 1 8", "x(0_2)"),
    ],
)
def test_the_bot_takes_a_win_in_one(spec, opening, winner):
    play = match(arena.load_game(spec), opening, simulations=300)
    assert play.moves[len(opening.split()) :] == [winner]


def test_one_seed_gives_one_match():
    game = arena.load_game('openspiel(game="pig", winscore=20)')
    assert match(game, simulations=20).moves == match(game, simulations=20).moves


def test_a_clock_does_not_add_to_the_simulations():
    play = match(arena.load_game("connect_four"), limits=Limits(move_seconds=60), simulations=20)
    assert play.infos[0] == {"nodes": 20}


def test_two_budgets_are_refused():
    with pytest.raises(arena.InputError, match="simulations or seconds"):
        OpenSpielMcts(simulations=100, seconds=1)


@pytest.mark.parametrize("seconds", [0.005, 1e-9])
def test_a_budget_in_seconds_ends_the_search_with_a_move_however_small_it_is(seconds):
    assert match(arena.load_game("connect_four"), seconds=seconds).termination == "normal"


@pytest.mark.parametrize(
    "spec",
    [
        "kalah",
        "kuhn_poker",
        "gomoku(exact=true)",
        'openspiel(game="leduc_poker")',
        'openspiel(game="2048")',
    ],
)
def test_a_game_that_it_cannot_play_fairly_is_refused(spec):
    with pytest.raises(Refusal, match="openspiel_mcts"):
        InlineSeat(OpenSpielMcts).start(arena.load_game(spec), 0, 0)
