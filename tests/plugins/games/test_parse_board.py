from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.core.errors import GameError
from arena.core.notation import replay
from arena.evaluation.analyse import read_board
from tests.games import Race, RaceState

GAMES = ["tic_tac_toe", "connect_four", "kalah", "kalah(holes=2, seeds=1)", "renju(size=11)"]
SMALL_KALAH = "kalah(holes=3, seeds=2)"


def read(spec, text, player=None):
    return read_board(arena.load_game(spec), text, player).states[-1]


def after(spec, moves):
    return replay(arena.load_game(spec), moves.split()).states[-1]


@given(st.sampled_from(GAMES), st.integers(0, 40), st.integers(0, 10**6))
def test_a_drawing_reads_back_as_its_position(spec, plies, seed):
    game, rng = arena.load_game(spec), Random(seed)
    state = game.start()
    for _ in range(plies):
        if (later := state.apply(rng.choice(state.legal_actions(*state.actors)))).actors:
            state = later
    assert read(spec, game.draw(state), *state.actors) == state


@pytest.mark.parametrize(
    "text",
    [
        "X.O\n.X.\n...",
        "x-o/-x-/---",
        "X.O.X....",
        "\r\n X _ O \r\n\r\n _ X _\r\n _ _ _\r\n",
        "X |   | O\n--+---+--\n  | X |  \n--+---+--\n  |   |  ",
        "+---+---+---+\n| X |   | O |\n+---+---+---+\n|   | X |   |\n|   |   |   |\n+---+---+---+",
        "|   | a | b | c |\n|---|---|---|---|\n| 3 | X |   | O |\n| 2 |   | X |   |\n| 1 | | | |",
        "X,,O\n,X,\n,,",
        "Board\n;;\nX;.;O\n.;X;.\n.;.;.\n;;",
        "  A B C\n1 . . . 1\n2 . X . 2\n3 X . O 3",
        "[['X', '.', 'O'],\n ['.', 'X', '.'],\n ['.', '.', '.']]",
        "```\nX\N{MIDDLE DOT}O\n\N{MIDDLE DOT}X.\n\N{HORIZONTAL ELLIPSIS}\n```\nO to move",
    ],
)
def test_a_grid_reads_the_same_however_it_is_typed(text):
    assert read("tic_tac_toe", text) == after("tic_tac_toe", "a3 c3 b2")


def test_discs_are_dropped_in_an_order_that_the_first_guess_misses():
    text = "......./......./......./..X..../..O..../XOX.O.."
    assert read("connect_four", text) == after("connect_four", "3 3 3 2 1 5")


def test_a_double_three_is_read_if_its_stones_could_have_come_in_another_order():
    game = arena.load_game("renju")
    state = after("renju", "h8 a1 f8 a3 g8 a5 h6 a7 h7 a9")
    assert read("renju", game.draw(state)) == state


@pytest.mark.parametrize(
    "text",
    [
        "1 5 0\n2 2\n1 0 1\nSouth to move",
        "1 5 0\n2 2\n1 0 1\nSouth to move".replace(" ", "\N{NO-BREAK SPACE}"),
        "2 | 1 5 0\n1 0 1 | 2\nturn: player 0",
        "North: 1,5,0\nStores: [2] [2]\nSouth: 1,0,1\nSouth's turn",
    ],
)
def test_a_kalah_board_has_north_from_right_to_left(text):
    state = read(SMALL_KALAH, text)
    assert (state.pits, state.actors) == ((1, 0, 1, 2, 0, 5, 1, 2), (0,))


def test_the_swap_is_on_offer_after_the_first_sowing():
    assert read(SMALL_KALAH, "2 2 2/0 0/0 3 3") == after(SMALL_KALAH, "1")


@pytest.mark.parametrize(
    ("spec", "text", "message"),
    [
        ("tic_tac_toe", "", "0 rows, not 3"),
        ("tic_tac_toe", "X.O/.X/...", r'".X" has 2 cells, not 3'),
        ("tic_tac_toe", "X.0/.X./...", '"0" in the row'),
        ("tic_tac_toe", "0.../.X./...", '"0" in the row'),
        ("tic_tac_toe", "O../.../...", "0 X and 1 O"),
        ("tic_tac_toe", "XXX/OO./...", "X has won"),
        ("tic_tac_toe", "X../.../.../X to move", "O is to move"),
        ("tic_tac_toe", "1 X../3 .../2 ...", "number every row"),
        ("tic_tac_toe", "." * 30_000, "at most 20,000"),
        ("connect_four", "...X..." + "/......." * 5, "column 4 has a disc above a gap"),
        ("connect_four", "......./" * 4 + "X....../O......", "no game reaches"),
        ("gomoku(size=5)", "XXXXX/OOOO./...../...../.....", "X has won"),
        ("renju(size=6)", "XXXXXX/OO.O../....../OO..../....../......", "no order of legal moves"),
        (SMALL_KALAH, "1 5 0/2 2/1 0 1", "who moves"),
        (SMALL_KALAH, "1 5 0/2 2/1 0 2", "13 seeds"),
        (SMALL_KALAH, "1 5 0/2 2/1 0 -1", '"-1" is not a number of seeds'),
        (SMALL_KALAH, "1 5 0/1 0 1", "three lines"),
        (SMALL_KALAH, "South: 1 0 1/Stores: 3 1/North: 1 5 0", "first line"),
        (SMALL_KALAH, "North: 4 2 0 (1)/South: 1 0 1 (3)", "store comes first"),
        ("connect_four", "-------/" * 5 + "---X---/-------", "ruling or a row"),
        (SMALL_KALAH, "1 5 0/2 4/0 0 0", "the game is over"),
    ],
    ids=lambda value: value[:20],
)
def test_a_board_that_cannot_be_is_explained(spec, text, message):
    with pytest.raises(arena.InputError, match=message):
        read(spec, text)


def race_that_parses(parsed):
    return type("ReadableRace", (Race,), {"parse_board": lambda self, text, player: parsed})()


@pytest.mark.parametrize(
    ("parsed", "actions"), [(RaceState(4, 2, False), ()), ([1, 0], ((1,), (0,)))]
)
def test_any_game_may_read_a_board_as_a_position_or_as_moves(parsed, actions):
    line = read_board(race_that_parses(parsed), "||||")
    assert (line.states[-1], line.actions) == (RaceState(4, 2, False), actions)


def test_an_illegal_move_from_parse_board_is_the_games_fault():
    with pytest.raises(GameError, match="illegal action 5"):
        read_board(race_that_parses([5]), "||")


def test_a_game_that_reads_no_boards_asks_for_moves():
    with pytest.raises(arena.InputError, match="Give the moves"):
        read("kuhn_poker", "J")
