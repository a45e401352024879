import pickle
from random import Random

import chess
import chess.pgn
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena import InputError, load_game
from arena.core.game import Game
from arena.core.notation import replay, setup_move
from arena.plugins.games.tic_tac_toe.rules import TicTacToe
from arena.testing import BrokenRule, check_game

GAME, CHESS960 = load_game("chess"), load_game("chess(chess960=true)")
KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
BOTH_TAKE_C3 = "4k3/8/8/8/8/2n5/1P1B4/4K3 w - - 0 1"


def after(moves="", fen=None, game=GAME):
    return replay(game, [*[setup_move(fen or "")] * bool(fen), *moves.split()]).states[-1]


def perft(state, depth):
    legal = state.legal_actions(state.ply % 2)
    return len(legal) if depth == 1 else sum(perft(state.apply(a), depth - 1) for a in legal)


@pytest.mark.parametrize(
    ("game", "fen", "leaves"),  # From the Chess Programming Wiki.
    [
        (GAME, chess.STARTING_FEN, 8902),
        (GAME, KIWIPETE, 97862),
        (GAME, "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", 2812),
        (GAME, "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1", 9467),
        (GAME, "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8", 62379),
        (CHESS960, "bqnb1rkr/pp3ppp/3ppn2/2p5/5P2/P2P4/NPP1P1PP/BQ1BNRKR w HFhf - 2 9", 12189),
    ],
)
def test_three_plies_reach_the_published_number_of_positions(game, fen, leaves):
    assert perft(after(fen=fen, game=game), 3) == leaves


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.none() | st.integers(0, 959))
def test_a_random_game_has_the_moves_and_the_end_that_python_chess_gives_it(seed, start):
    rng, game = Random(seed), GAME if start is None else CHESS960
    state = game.start() if start is None else game.start().apply(start)
    board = chess.Board() if start is None else chess.Board.from_chess960_pos(start)
    while not (board.is_game_over() or board.is_fifty_moves() or board.is_repetition()):
        (player,) = state.actors
        legal = state.legal_actions(player)
        assert sorted(map(game.format_action, legal)) == sorted(m.uci() for m in board.legal_moves)
        move = rng.choice(list(board.legal_moves))
        state = state.apply(game.parse_action(board.san(move), state))
        board.push(move)
    assert not state.actors
    assert state.uci_moves == " ".join(move.uci() for move in board.move_stack)
    assert (state.board.fen(), state.fullmove_number) == (board.fen(), board.fullmove_number)
    assert pickle.loads(pickle.dumps(state)) == state


@pytest.mark.parametrize(
    ("fen", "moves", "ending", "white"),
    [
        (None, "f3 e5 g4 Qh4#", "checkmate", -1),
        (None, "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1", None, 0),
        (None, "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8", "threefold repetition", 0),
        ("4k3/8/8/8/8/8/8/4K2R w K - 0 1", "Rh2 Kd8 Rh1 Ke8 Rh2 Kd8 Rh1 Ke8", None, 0),
        ("7k/8/6K1/8/8/8/8/5Q2 w - - 0 1", "Qf7", "stalemate", 0),
        ("7k/8/6K1/8/8/8/8/5Q2 w - - 99 80", "Qf2", "fifty-move rule", 0),
        ("7k/8/6K1/8/8/8/8/5Q2 w - - 99 80", "Qf8", "checkmate", 1),
        ("7k/8/8/8/8/8/r7/KN6 w - - 0 1", "Kxa2", "insufficient material", 0),
    ],
)
def test_a_game_ends_with_no_claim(fen, moves, ending, white):
    state = after(moves, fen)
    assert (state.ending, bool(state.actors), state.returns[0]) == (ending, not ending, white)


@pytest.mark.parametrize(
    ("fen", "text", "move"),
    [
        (BOTH_TAKE_C3, "Bxc3", "d2c3"),
        (BOTH_TAKE_C3, "bxc3", "b2c3"),
        (BOTH_TAKE_C3, "B2C3", "b2c3"),
        (BOTH_TAKE_C3, "B2c3", "d2c3"),
        (BOTH_TAKE_C3, "B4", "b2b4"),
        (KIWIPETE, "o-o", "e1g1"),
        (KIWIPETE, "0-0-0", "e1c1"),
        (KIWIPETE, "nxf7!?", "e5f7"),
        ("4k3/1P6/8/8/8/8/8/4K3 w - - 0 1", "b8=N", "b7b8n"),
    ],
)
def test_a_move_is_read_as_san_or_uci(fen, text, move):
    assert after(text, fen).uci_moves == move


@pytest.mark.parametrize("spec", ["chess", 'openspiel(game="chess")'])
def test_a_bishop_is_never_taken_for_a_pawn(spec):
    game = load_game(spec)
    both = replay(game, ["d4", "Nf6", "Bd2", "Ne4", "a3", "Nc3"]).states[-1]
    assert game.parse_action("Bxc3", both) != game.parse_action("bxc3", both)
    legal = set(both.legal_actions(*both.actors))
    assert {game.parse_action(text, both) for text in ("Bxc3", "bxc3")} < legal
    for moves in "d4 Nf6 Bd2 Ne4 b3 Nc3 bxc3", "d4 Nf6 h3 Ne4 a3 Nc3 Bxc3":
        with pytest.raises(InputError, match="move 7"):
            replay(game, moves.split())


def test_check_game_lets_case_tell_moves_apart_only_where_a_game_says_so():
    class Cased(TicTacToe):
        def format_action(self, action, state=None, player=None):
            return "aAbBcCdDe"[action]

        parse_action = Game.parse_action

    with pytest.raises(BrokenRule, match=r"reads as|same name"):
        check_game(Cased())
    Cased.case_sensitive = True
    assert check_game(Cased()).matches


def test_openspiel_still_reads_the_numbered_names_that_were_stored():
    game = load_game('openspiel(game="chess")')
    state = replay(game, ["d4", "Nf6", "Bd2", "Ne4", "a3", "Nc3"]).states[-1]
    action = game.parse_action("Bxc3", state)
    assert game.parse_action(f"Bxc3~{action}", state) == action


@pytest.mark.parametrize(
    ("fen", "message"),
    [
        ("nonsense", "is not a FEN"),
        ("8/8/8/8/8/8/8/K6R w - - 0 1", "missing king"),
        ("1r2k3/8/8/8/8/8/8/1R2K3 w Bb - 0 1", "chess960=true"),
        ("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1", "already over"),
    ],
)
def test_a_start_that_cannot_be_played_is_refused(fen, message):
    with pytest.raises(InputError, match=message):
        load_game(f'chess(fen="{fen}")')


def test_a_position_is_set_up_only_before_the_first_move():
    with pytest.raises(InputError, match="move 2"):
        replay(GAME, ["e4", setup_move(KIWIPETE)])


def test_chess960_passes_check_game():
    assert check_game(CHESS960, steps=1).matches == 1


def test_the_drawings_mark_the_last_move():
    first, second = after("e4 e5 Nf3"), after("Nf3 e5 e4")
    assert GAME.draw_svg(first) != GAME.draw_svg(second)
    assert GAME.draw(first).endswith("g1f3")


@pytest.mark.corpus
@pytest.mark.parametrize("name", ["fastchess.pgn", "fastchess_adjudicated.pgn"])
def test_games_end_where_and_as_fastchess_ended_them(corpus, name):
    with (corpus / "chess" / name).open() as file:
        records = list(iter(lambda: chess.pgn.read_game(file), None))
    assert len(records) == 40
    for record in records:
        state = after(" ".join(map(str, record.mainline_moves())), record.headers["FEN"])
        assert bool(state.actors) == (record.headers["Termination"] == "adjudication")
        if not state.actors:
            assert state.returns[0] == {"1-0": 1, "0-1": -1, "1/2-1/2": 0}[record.headers["Result"]]
