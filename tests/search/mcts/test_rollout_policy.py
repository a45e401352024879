import numpy as np
import pytest

import arena
from arena.core.game_properties import actions_are_cells
from arena.search.jit import game_calls
from arena.search.jit.decorators import random_state
from arena.search.mcts import rollout_policy
from arena.search.mcts.rollout_policy import NO_MOVE, TABLE_SIZE
from tests.search.playing import CompiledRace, make_turn


def blank_policy(game):
    return rollout_policy.make_patterns(
        game, np.zeros(TABLE_SIZE, np.float32), actions_are_cells(game)
    )


def features(game, policy, line, action):
    turn = make_turn(game, line)
    *_, before, last = NO_MOVE, NO_MOVE, *line
    position = game.kernels().pack(turn.state)
    rollout_policy.fill_probabilities(
        game_calls.link(game), policy, position, turn.player, last, before
    )
    return sorted(
        policy.slots[: rollout_policy.features(policy, turn.player, action, last, before)]
    )


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("tic_tac_toe", True),
        ("renju(size=7)", True),
        ("connect_four", False),
        ("kalah", False),
        ("kuhn_poker", False),
    ],
)
def test_games_whose_actions_are_cells_are_told_from_the_rest(spec, expected):
    game = arena.load_game(spec)
    assert game.actions_are_cells is expected
    game.actions_are_cells = None
    assert actions_are_cells(game) is expected


def test_actions_numbered_in_another_order_than_the_cells_are_not_cells():
    game = arena.load_game("gomoku(size=7)")
    encode, game.actions_are_cells = game.encode, None
    game.encode = lambda *view: encode(*view)[::-1, :, :4]
    assert not actions_are_cells(game)


def test_a_move_has_the_same_features_in_every_symmetry_and_another_move_has_others():
    game = arena.load_game("tic_tac_toe")
    policy, line = blank_policy(game), [0, 5]
    for _, image in game.symmetries():
        assert features(game, policy, image[line].tolist(), image[7]) == features(
            game, policy, line, 7
        )
    assert features(game, policy, line, 4) != features(game, policy, line, 7)


def test_playouts_draw_moves_at_the_softmax_of_their_weights():
    # Of two counters, taking both wins and taking one loses.
    game = CompiledRace(counters=2)
    policy, rng, out = blank_policy(game), random_state(np.random.default_rng(0)), np.zeros(2)
    policy.weights[features(game, policy, [], 1)[0]] = np.log(3)
    linked, wins = game_calls.link(game), 0
    for _ in range(4000):
        position = game.kernels().pack(game.start())
        rollout_policy.play_out(linked, policy, position, 0, NO_MOVE, NO_MOVE, rng, out)
        wins += out[0] == 1
    assert wins / 4000 == pytest.approx(0.75, abs=0.025)
