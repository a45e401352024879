from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena import InputError, load_game
from arena.tournament.openings import random_opening, read_openings


@given(st.integers(0, 2**32), st.integers(1, 8))
def test_a_random_opening_is_never_already_over(seed, plies):
    game = load_game("tic_tac_toe")
    state, opening = game.start(), random_opening(game, plies, Random(seed))
    for actions in opening:
        state = state.apply(*actions)
    assert len(opening) == plies
    assert state.actors


def test_more_plies_than_a_game_can_last_are_refused():
    with pytest.raises(InputError, match="ask for fewer"):
        random_opening(load_game("tic_tac_toe"), 9, Random(0))


def test_a_file_of_openings_may_be_typed_loosely(tmp_path):
    path = tmp_path / "book.txt"
    path.write_bytes("\ufeff# corners\r\nA1, b2\r\n\r\n  a1  b2 # again\r\nc3\t".encode())
    assert read_openings(load_game("tic_tac_toe"), path) == [((0,), (4,)), ((8,),)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a1 a1", 'move 2: "a1" is not legal'),
        ("z9", "not a move"),
        ("a1 a2 b1 b2 c1", "already over"),
    ],
)
def test_a_bad_opening_names_its_line(tmp_path, line, message):
    (tmp_path / "book.txt").write_text(f"b2\n{line}\n")
    with pytest.raises(InputError, match=rf"book\.txt: line 2: .*{message}"):
        read_openings(load_game("tic_tac_toe"), tmp_path / "book.txt")
