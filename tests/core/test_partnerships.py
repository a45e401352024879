from random import Random

import pytest

import arena
from arena.core.episode import random_actions
from arena.core.partnerships import openspiel_teams

PARTNERS = ((0, 2), (1, 3))


@pytest.mark.parametrize(
    "options",
    [
        'game="bridge", use_double_dummy_result=false',
        'game="cribbage", players=4',
        'game="euchre(allow_lone_defender=true)"',
        'game="misere(game=euchre())"',
        'game="python_team_dominoes"',
        'game="spades"',
        'game="tiny_bridge_4p"',
    ],
)
def test_declared_partners_get_the_same_return(options):
    game, rng = arena.load_game(f"openspiel({options})"), Random(0)
    assert game.teams == openspiel_teams(game.spec, game.players) == PARTNERS
    for _ in range(3):
        state = game.start()
        while state.actors:
            state = state.apply(*random_actions(game, state, rng))
        assert state.returns[:2] == state.returns[2:]


@pytest.mark.parametrize("name", ["cribbage", "hearts", "skat", "tiny_bridge_2p", "dou_dizhu"])
def test_other_games_have_no_teams(name):
    game = arena.load_game(f"openspiel(game={name})")
    assert game.teams is None
    assert openspiel_teams(game.spec, game.players) == ()


def test_another_game_of_the_same_name_has_no_teams():
    assert openspiel_teams("spades", 4) == openspiel_teams("", 4) == ()
