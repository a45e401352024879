import json
from dataclasses import replace
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena import InputError, load_game
from arena.core.notation import replay, replay_match
from tests.plugins.games.diagrams import compiled_legal_actions, names, outcome, picture, position

RENJU = load_game("renju")


@pytest.fixture(params=["rules", "kernels"])
def forbidden(request):
    def points(state):
        compiled = request.param == "kernels"
        legal = (
            compiled_legal_actions(RENJU, state) if compiled else state.legal_actions(*state.actors)
        )
        return names(RENJU, {p for p, stone in enumerate(state.board) if stone == "."} - set(legal))

    return points


@pytest.mark.parametrize(
    ("black", "white"),
    [
        pytest.param("e8 f8 g8 i8 j8", "", id="an overline"),
        pytest.param("e8 f8 g8 h5 h6 h7", "d8 h4", id="two fours"),
        pytest.param("e8 g8 i8 k8", "", id="two fours on a line, X.XxX.X"),
        pytest.param("e8 f8 i8 k8 l8", "", id="two fours on a line, XX.xX.XX"),
        pytest.param("g8 i8 h7 h9", "", id="two threes"),
        pytest.param("e8 f8 j10 k11", "", id="two split threes"),
    ],
)
def test_black_may_not_make(forbidden, black, white):
    assert "h8" in forbidden(position(RENJU, black, white))
    assert not forbidden(position(RENJU, white, black, mover=1))


@pytest.mark.parametrize(
    ("black", "white"),
    [
        pytest.param("e8 f8 g8", "", id="a straight four"),
        pytest.param("e8 f8 g8 h7 h9", "", id="a four and a three"),
        pytest.param("g8 i8 h7 h9", "f8", id="a three and a blocked three"),
        pytest.param("g8 i8 h7 h9", "e8 k8", id="a three with no room for a straight four"),
        pytest.param("d8 g8 i8 l8 h7 h9", "", id="a three that leads only to overlines"),
        pytest.param("d8 e8 f8 g8 h5 h6 h7 h9 h10", "", id="five and an overline"),
    ],
)
def test_black_may_make(forbidden, black, white):
    assert "h8" not in forbidden(position(RENJU, black, white))


def test_a_three_is_false_if_its_straight_four_is_forbidden_and_so_on_down(forbidden):
    # h8 makes threes on column h and row 8, and only g8 straightens the one on the row.
    black = "h10 h11 e8 f8"
    assert "h8" in forbidden(position(RENJU, black))
    # Now g8 would make threes of its own, on column g and towards d5, so the row does not count.
    black += " g6 g5 e6 d5"
    assert "h8" not in forbidden(position(RENJU, black))
    # Only f7 straightens that diagonal. Once f7 makes two fours, g8 is allowed again.
    black += " b7 c7 d7"
    assert "h8" in forbidden(position(RENJU, black))


def test_a_three_is_false_if_its_straight_four_would_make_five_as_well(forbidden):
    # h8 makes threes on column h and row 8, and only g8 straightens the one on the row.
    assert "h8" in forbidden(position(RENJU, "h10 h11 e8 f8"))
    assert not {"h8", "g8"} & forbidden(position(RENJU, "h10 h11 e8 f8 g7 g6 g5 g4"))


def test_a_three_that_is_false_by_a_five_makes_a_three_that_rested_on_it_real(forbidden):
    # As above, g8 would make two threes, and only f7 straightens the diagonal one.
    black = "h10 h11 e8 f8 g6 g5 e6 d5"
    assert "h8" not in forbidden(position(RENJU, black))
    assert "h8" in forbidden(position(RENJU, black + " b7 c7 d7 e7", "a7 e9"))


def test_a_stored_match_replays_through_a_point_that_is_now_forbidden():
    black = "b7 c7 d7 e7 e6 d5 g6 g5 e8 f8 h10 h11 h8"
    white = "o1 o3 a7 e9 o5 o7 o9 o11 o13 o15 m1 m3 m5"
    moves = [move for pair in zip(black.split(), white.split(), strict=True) for move in pair]
    with pytest.raises(InputError, match='move 25: "h8" is not legal'):
        replay(RENJU, moves)
    match = SimpleNamespace(moves=moves, pool=SimpleNamespace(game="renju", rules_version="1"))
    assert replay_match(match)[1].states[-1].board.count("X") == 13


def test_white_wins_with_an_overline_and_black_with_five():
    assert outcome(RENJU, position(RENJU, white="e8 f8 g8 i8 j8", mover=1), "h8") == (-1, 1)
    assert outcome(RENJU, position(RENJU, "d8 e8 f8 g8 h5 h6 h7 h9 h10"), "h8") == (1, -1)


@pytest.mark.parametrize(("second_row", "returns"), [("XOXXOO", (0, 0)), ("XOXOOO", (-1, 1))])
def test_when_black_has_no_allowed_point_white_wins_only_with_a_four(second_row, returns):
    game = load_game("renju(size=6)")
    state = picture(game, f".XOXXO OXXOXX XOOOXO OXXOOX {second_row} XXX.XX", mover=1)
    assert outcome(game, state, "a6") == returns


def test_forbidden_points_are_crossed_out_on_blacks_turn_alone():
    drawings = [RENJU.draw_svg(position(RENJU, "g8 i8 h7 h9", mover=mover)) for mover in (0, 1)]
    assert drawings[0].count("<path") == drawings[1].count("<path") + 1


@given(st.integers(0, 2**32), st.integers(20, 45))
def test_kernels_and_rules_forbid_the_same_points_on_crowded_boards(seed, density):
    board = "".join(Random(seed).choices("XO.", [density, 4, 96 - density], k=225))
    state = replace(RENJU.start(), board=board)
    assert compiled_legal_actions(RENJU, state) == state.legal_actions(0)


@pytest.mark.corpus
def test_it_agrees_with_the_published_forbidden_points(forbidden, corpus):
    cases = json.loads((corpus / "renju" / "forbidden_positions.json").read_text())["positions"]
    assert len(cases) == 60
    for case in cases:
        found = forbidden(position(RENJU, " ".join(case["black"]), " ".join(case["white"])))
        if not case["complete"]:
            found &= {*case["forbidden"], *case["allowed"]}
        assert found == set(case["forbidden"]), case["id"]


@pytest.mark.corpus
def test_gomocup_games_replay_to_the_result_in_their_names(corpus):
    files = sorted((corpus / "gomocup" / "games").glob("*Renju*.psq"))
    assert len(files) == 7
    for file in files:
        rows = [line.split(",") for line in file.read_text().splitlines()[1:]]
        moves = [f"{chr(96 + int(row[0]))}{row[1]}" for row in rows if len(row) == 3]
        states = replay(RENJU, moves).states
        for state in states[:-1]:
            assert compiled_legal_actions(RENJU, state) == state.legal_actions(*state.actors)
        expected = {"1": (1, -1), "2": (-1, 1), "0": None}[file.stem[-1]]
        assert outcome(RENJU, states[-2], moves[-1]) == expected, file.name
