from random import Random

import pyspiel
import pytest

from arena import InputError, load_game
from arena.core.notation import replay
from tests.plugins.games.diagrams import outcome, picture, position

GOMOKU = load_game("gomoku")


@pytest.mark.parametrize("size", [5, 8, 15])
def test_random_games_agree_with_openspiel(size):
    game, peer, rng = (
        load_game(f"gomoku(size={size})"),
        pyspiel.load_game("gomoku", {"size": size}),
        Random(0),
    )
    for _ in range(30):
        ours, theirs = game.start(), peer.new_initial_state()
        while not theirs.is_terminal():
            assert ours.actors == (theirs.current_player(),)
            assert list(ours.legal_actions(*ours.actors)) == theirs.legal_actions()
            action = rng.choice(theirs.legal_actions())
            ours = ours.apply(action)
            theirs.apply_action(action)
        assert (ours.actors, list(ours.returns)) == ((), theirs.returns())


@pytest.mark.parametrize(("exact", "returns"), [(False, (1, -1)), (True, None)])
def test_six_in_a_row_win_unless_the_game_is_exact(exact, returns):
    game = load_game(f"gomoku(exact={exact})")
    assert outcome(game, position(game, black="a1 b2 c3 e5 f6"), "d4") == returns
    assert outcome(game, position(game, white="k15 l15 m15 n15", mover=1), "o15") == (-1, 1)


@pytest.mark.parametrize(
    ("stones", "move"), [("m1 n1 o1 a2", "b2"), ("m1 n2 o3 a5", "b6"), ("c1 b2 a3 o3", "n4")]
)
def test_a_row_does_not_wrap_round_the_edge(stones, move):
    assert outcome(GOMOKU, position(GOMOKU, black=stones), move) is None


@pytest.mark.parametrize(("top", "returns"), [("XXXX.", (1, -1)), ("XXOX.", (0, 0))])
def test_the_last_point_wins_or_draws(top, returns):
    game = load_game("gomoku(size=5)")
    assert outcome(game, picture(game, f"{top} OOXOO XOOOX OXOXO XOXOO"), "e5") == returns


def test_points_are_named_from_the_bottom_left_and_i_is_a_column():
    assert [GOMOKU.parse_action(name) for name in ("a1", "I1", " a2", "o15")] == [0, 8, 15, 224]


@pytest.mark.parametrize("name", ["p1", "a0", "a16", "8h", ""])
def test_a_point_off_the_board_is_refused_with_the_range(name):
    with pytest.raises(InputError, match="from a1 to o15"):
        GOMOKU.parse_action(name)


@pytest.mark.parametrize("spec", ["gomoku(size=4)", "gomoku(size=27)", "renju(size=-1)"])
def test_a_size_without_room_for_five_or_without_letters_is_refused(spec):
    with pytest.raises(InputError, match="size should be from 5 to 26"):
        load_game(spec)


@pytest.mark.parametrize("text", ["h8 i8,i11", "h8i8i11", "0,0, 1,0, 1,3", "0,0,+1,0,1,3\r"])
def test_an_opening_reads_the_same_in_every_spelling(text):
    assert GOMOKU.split_moves(text) == ["h8", "i8", "i11"]


@pytest.mark.parametrize(
    ("text", "message"), [("0,0, 1", "come in pairs"), ("0,0, -8,0", "-8,0 is off the board")]
)
def test_faulty_offsets_are_explained(text, message):
    with pytest.raises(InputError, match=message):
        GOMOKU.split_moves(text)


@pytest.mark.corpus
def test_every_gomocup_opening_is_legal_and_keeps_all_its_stones(corpus):
    game = load_game("gomoku(size=20)")
    files = sorted((corpus / "gomocup" / "openings").iterdir())
    assert len(files) == 5
    for line in (line for file in files for line in file.read_text().splitlines() if line.strip()):
        stones = sum(map(str.isalpha, line)) or len(line.strip(", ").split(",")) // 2
        assert len(replay(game, game.split_moves(line)).actions) == stones


def test_the_encoding_is_from_the_players_side():
    state = position(GOMOKU, black="b1", white="a3")
    black, white = GOMOKU.encode(state, 0), GOMOKU.encode(state, 1)
    assert black[0, 1, :4].tolist() == [1, 0, 1, 0]
    assert white[0, 1, :4].tolist() == [0, 1, 0, 0]
    assert white[2, 0, :4].tolist() == [1, 0, 0, 0]
    assert black.sum(axis=(0, 1))[:4].tolist() == [1, 1, 225, 223]


def test_an_open_three_is_worth_more_than_a_blocked_one():
    free, blocked = (position(GOMOKU, "g8 h8 i8", white) for white in ("a1 o1", "f8 j8"))
    assert GOMOKU.evaluate(free, 0) > max(0, GOMOKU.evaluate(blocked, 0))
    assert GOMOKU.evaluate(free, 1) == -GOMOKU.evaluate(free, 0)


def test_the_first_row_is_drawn_at_the_bottom():
    game = load_game("gomoku(size=5)")
    assert game.draw(replay(game, ["a1", "e2"]).states[-1]).splitlines()[-3:] == [
        " 2 . . . . O",
        " 1 X . . . .",
        "   a b c d e",
    ]


@pytest.mark.parametrize(
    ("black", "white", "counts"),
    [
        ("g8", "a1", [1, 0, 0, 0, 0, 0]),
        ("f8 g8", "e8", [0, 1, 0, 0, 0, 0]),
        ("f8 g8 h7 h9", "a1", [0, 0, 2, 0, 0, 0]),
        ("e8 f8 g8 g7 i9", "d8", [0, 0, 1, 1, 0, 0]),
        ("f8 g8 i8", "a1", [0, 0, 0, 0, 1, 0]),
        ("f8 g8 i8 j8", "e8 k8", [0, 0, 0, 0, 0, 1]),
        ("f8 g8 i8", "e8 j8", [0, 0, 0, 0, 0, 0]),
    ],
)
def test_the_encoding_counts_what_a_stone_would_make(black, white, counts):
    state = position(GOMOKU, black, white)
    assert GOMOKU.encode(state, 0)[7, 7, 4:10].tolist() == counts
    assert GOMOKU.encode(state, 1)[7, 7, 10:].tolist() == counts
