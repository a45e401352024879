from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sgfmill.boards import Board

from arena import InputError, load_game
from arena.core.notation import replay

GAME = load_game("go(size=5, komi=0.5)")


def after(moves, game=GAME):
    return replay(game, moves.split()).states[-1]


def legal_by_sgfmill(board, colour, seen):
    """Each legal point, with the board that it leads to."""
    boards = {}
    for row, column in board.board_points:
        if board.get(row, column) is None:
            (child := board.copy()).play(row, column, colour)
            if child.get(row, column) and frozenset(child.list_occupied_points()) not in seen:
                boards[row * board.side + column] = child
    return boards


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.integers(2, 5))
def test_a_random_game_has_the_moves_and_the_score_that_sgfmill_gives_it(seed, size):
    rng, board, seen = Random(seed), Board(size), set()
    state = load_game(f"go(size={size}, komi=0.5)").start()
    while state.actors:
        (player,) = state.actors
        seen.add(frozenset(board.list_occupied_points()))
        boards = legal_by_sgfmill(board, "bw"[player], seen)
        assert state.legal_actions(player) == (*sorted(boards), size * size)
        action = rng.choice(state.legal_actions(player))
        state, board = state.apply(action), boards.get(action, board)
    assert state.score() == board.area_score() - 0.5


def test_a_ko_may_be_retaken_only_after_a_move_elsewhere():
    taken = "A2 C1 B1 C3 B3 D2 C2 B2"
    with pytest.raises(InputError, match='"C2" is not legal'):
        after(f"{taken} C2")
    assert after(f"{taken} E5 E4 C2").board[5:8] == "X.X"


def test_a_dead_stone_that_is_left_on_the_board_counts():
    state = after("C1 D1 C2 D2 C3 D3 C4 D4 C5 D5 pass A3 pass pass")
    assert (state.score(), state.returns) == (5 - 11 - 0.5, (-1, 1))


def test_a_whole_komi_allows_a_draw():
    assert after("pass pass", load_game("go(komi=0)")).returns == (0, 0)


def test_points_are_named_as_in_gtp():
    game = load_game("go")
    assert [game.parse_action(text) for text in ("a1", "J1", "T19", "PASS")] == [0, 8, 360, 361]
    with pytest.raises(InputError, match="no column I"):
        game.parse_action("I1")


@pytest.mark.parametrize("stones", ["B_A1_W_A1", "B_A1_W_A2_B1", "B_F1_W"])
def test_stones_that_cannot_stand_are_not_set_up(stones):
    with pytest.raises(InputError, match=r"both colours|no liberties|not a point"):
        after(f"setup:{stones}_PL_B")


@pytest.mark.parametrize("spec", ["go(size=1)", "go(size=26)", "go(komi=nan)"])
def test_options_out_of_range_are_refused(spec):
    with pytest.raises(InputError, match=r"size|komi"):
        load_game(spec)
