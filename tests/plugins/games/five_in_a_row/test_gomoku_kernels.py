"""What the kernels add to the rules: candidates and playouts."""

from random import Random

import numpy as np
import pytest

from arena import load_game
from tests.plugins.games.diagrams import names, position

GOMOKU, RENJU = load_game("gomoku"), load_game("renju")


def candidates(game, state):
    kernels, out = game.kernels(), np.zeros(game.action_count, np.int64)
    count, complete = kernels.candidates(kernels.pack(state), kernels.options, out)
    return out[:count].tolist(), complete


def playout_results(game, state, count=200):
    kernels, rng, out = game.kernels(), np.ones(1, np.uint64), np.zeros(2)
    results = set()
    for _ in range(count):
        kernels.playout(kernels.pack(state), kernels.options, rng, out)
        results.add(out[0])
    return results


def wins_within(state, player, moves):
    """Whether the player can force five in this many moves, by the Python rules alone."""
    if not state.actors or not moves:
        return state.returns[player] > 0
    (mover,) = state.actors
    children = map(state.apply, state.legal_actions(mover))
    if mover == player:
        return any(wins_within(child, player, moves - 1) for child in children)
    return all(wins_within(child, player, moves) for child in children)


@pytest.mark.parametrize(
    ("black", "white", "expected"),
    [
        pytest.param("a1 b1 c1 d1", "e8 f8 g8 h8", "e1", id="a five before a block"),
        pytest.param("d8 b2 c2 d2", "e8 f8 g8 h8", "i8", id="a block before a straight four"),
        pytest.param("b2 c2 e2", "f8 g8 h8", "d2", id="a straight four before a defence"),
        pytest.param("a1", "f8 g8 h8", "e8 i8", id="both ends of a three"),
        pytest.param("a1 b1 c1", "e8 g8 h8", "d8 f8 i8 d1 e1", id="defences and fours"),
    ],
)
def test_a_threat_leaves_a_complete_list(black, white, expected):
    actions, complete = candidates(GOMOKU, position(GOMOKU, black, white))
    assert (names(GOMOKU, actions), complete) == (set(expected.split()), True)


def test_quiet_moves_are_near_the_stones_and_prove_nothing():
    assert candidates(GOMOKU, GOMOKU.start()) == ([GOMOKU.parse_action("h8")], False)
    actions, complete = candidates(GOMOKU, position(GOMOKU, "c3", mover=1))
    assert not complete
    assert names(GOMOKU, actions) <= {f"{x}{y}" for x in "abcde" for y in range(1, 6)}


def test_a_point_that_makes_two_threes_comes_first_unless_it_is_forbidden():
    centre, stones = GOMOKU.parse_action("h8"), ("f8 g8 h6 h7", "a1 a15 o1 o15")
    assert candidates(GOMOKU, position(GOMOKU, *stones))[0][0] == centre
    assert centre not in candidates(RENJU, position(RENJU, *stones))[0]


@pytest.mark.parametrize("spec", ["gomoku(size=7)", "gomoku(size=7, exact=true)", "renju(size=7)"])
def test_what_a_complete_list_leaves_out_is_no_better(spec):
    game, rng, checked = load_game(spec), Random(0), 0
    while checked < 60:
        state = game.start()
        while state.actors:
            (mover,) = state.actors
            actions, complete = candidates(game, state)
            left_out = sorted(set(state.legal_actions(mover)) - set(actions))
            if complete and left_out and state.board.count(".") <= 22:
                wins = len(actions) == 1 and wins_within(state.apply(*actions), mover, 1)
                assert wins or wins_within(state.apply(rng.choice(left_out)), 1 - mover, 2)
                checked += 1
            state = state.apply(rng.choice(state.legal_actions(mover)))


@pytest.mark.parametrize(
    ("black", "white", "results"),
    [
        pytest.param("a1 b1 c1 d1", "e8 f8 g8 h8", {1}, id="takes a win"),
        pytest.param("d8 a1 o1", "e8 f8 g8 h8", {1, -1}, id="blocks a four"),
        pytest.param("a1 b1 c1", "e8 f8 g8 h8", {-1}, id="cannot block both ends"),
        pytest.param("d8 i5 i6 i7", "e8 f8 g8 h8", {1}, id="blocks with a straight four"),
        pytest.param("f8 g8 h8", "a1 b1 c1", {1}, id="straightens a three"),
    ],
)
def test_a_playout(black, white, results):
    assert playout_results(GOMOKU, position(GOMOKU, black, white)) == results


def test_in_a_renju_playout_black_cannot_block_on_a_forbidden_point():
    stones = ("d8 i7 i9 h7 j9", "e8 f8 g8 h8")
    assert 1 in playout_results(GOMOKU, position(GOMOKU, *stones))
    assert playout_results(RENJU, position(RENJU, *stones)) == {-1}
