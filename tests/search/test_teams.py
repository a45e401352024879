"""Search in a game of teams, where what is best for a player loses for its team."""

from dataclasses import dataclass, replace
from math import inf

import numpy as np
import pytest

import arena
from arena.learning.acting.vector_env import make_vector_env
from arena.plugins.agents.alphabeta import AlphaBeta
from arena.plugins.agents.mcts import Mcts
from arena.search import OVER, Kernels, kernel
from arena.search.mcts import MctsConfig, make_search
from tests.search.playing import ask, make_turn, play, without_kernels

GRAB, SHARE = range(2)
MOVES = 4


def payoffs(choices):
    """Grabbing pays a player 1 and costs its partner 3. Bit `n` of `choices` is seat n's."""
    grabs = [1 - (choices >> seat & 1) for seat in range(4)]
    return [(grabs[seat] - 3 * grabs[seat ^ 2]) / 4 for seat in range(4)]


PAYOFFS = np.array([payoffs(choices) for choices in range(2**MOVES)])


@dataclass(frozen=True)
class Choices(arena.State):
    made: int = 0
    choices: int = 0

    @property
    def actors(self):
        return (self.made,) if self.made < MOVES else ()

    @property
    def returns(self):
        return payoffs(self.choices)

    def legal_actions(self, player):
        return (GRAB, SHARE)

    def apply(self, action):
        return Choices(self.made + 1, self.choices | action << self.made)


@kernel
def legal_actions(position, options, out):
    out[0], out[1] = GRAB, SHARE
    return 2


@kernel
def apply(position, options, action):
    position[1] |= action << position[0]
    position[0] += 1
    return position[0] if position[0] < MOVES else OVER


@kernel
def returns(position, options, out):
    for seat in range(4):
        out[seat] = PAYOFFS[position[1], seat]


@kernel
def playout(position, options, rng, out):
    returns(position, options, out)  # Everyone still to move grabs.


@kernel
def evaluate(position, options, player):
    return PAYOFFS[position[1], player]


@kernel
def encode(position, options, player, out):
    out[0] = player


class Partners(arena.Game):
    """Each of four players in turn grabs or shares."""

    players, action_count, encoding_shape = 4, 2, (1,)
    teams = ((0, 2), (1, 3))

    def start(self):
        return Choices()

    def encode(self, observation, player):
        return np.float32([player])

    def evaluate(self, state, player):
        return state.returns[player]

    def kernels(self):
        return Kernels(
            seam=1,
            options=np.zeros(0, np.int64),
            pack=lambda state: np.array([state.made, state.choices]),
            legal_actions=legal_actions,
            apply=apply,
            returns=returns,
            encode=encode,
            evaluate=evaluate,
        )


@pytest.fixture(params=["compiled", "python"])
def game(request):
    return Partners() if request.param == "compiled" else without_kernels(Partners())


def test_a_team_that_searches_beats_one_whose_members_search_for_themselves(game):
    class Selfish(Mcts):
        def start(self, game, player):
            alone = Partners()
            alone.teams = None
            super().start(alone, player)

    for searcher in Mcts, AlphaBeta:
        result = play(game, searcher, Selfish, searcher, Selfish)
        assert list(result.returns) == [0, -0.5, 0, -0.5]


@pytest.mark.parametrize("options", [{}, {"solver": False}, {"plain": True}])
def test_mcts_gives_up_its_own_gain_for_its_team(game, options):
    assert ask(Mcts(200, **options), game).action == SHARE


def test_a_games_own_playouts_count_for_the_team():
    game = Partners()
    game.kernels = lambda: replace(Partners().kernels(), playout=playout)
    decision = ask(Mcts(2), game)
    assert (decision.action, decision.info["value"]) == (SHARE, -0.25)


@pytest.mark.parametrize(("depth", "value"), [(1, -0.25), (MOVES, 0)])
def test_alphabeta_evaluates_for_the_team_and_trusts_its_partner(game, depth, value):
    decision = ask(AlphaBeta(depth), game)
    assert (decision.action, decision.info["value"]) == (SHARE, value)


def test_alphabeta_refuses_three_teams(game):
    game.teams = ((0, 2), (1,), (3,))
    with pytest.raises(arena.InputError, match="more than two players or teams"):
        ask(AlphaBeta(), game)


@pytest.mark.parametrize(("teams", "value"), [(((0, 1), (2, 3)), 0.5), (((0, 2), (1, 3)), -0.5)])
def test_a_networks_value_for_the_next_mover_is_its_partners_too(game, teams, value):
    def evaluator(encodings):
        return np.zeros((len(encodings), 2), np.float32), np.full(len(encodings), 0.5, np.float32)

    game.teams = teams
    search = make_search(game, MctsConfig(exploration=1.5, evaluator=evaluator, batch=1))
    assert search.run(make_turn(game), 2, inf).best(game.return_bounds).value == value


def test_training_pays_each_member_the_teams_return(game):
    games = make_vector_env(game, 1, 0, np.random.default_rng(0))
    for action in GRAB, SHARE, SHARE, SHARE:
        _, paid = games.advance(np.array([0]), np.array([action]))
    assert paid.tolist() == [[-0.25, 0, -0.25, 0]]
