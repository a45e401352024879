"""What the boards mark. Places are read from the labels at a drawing's edges."""

import re
from xml.etree import ElementTree

import pytest

import arena
from arena.core.notation import replay


def draw(spec, moves):
    game = arena.load_game(spec)
    return ElementTree.fromstring(game.draw_svg(replay(game, moves.split()).states[-1]))


def name_of(drawing, x, y):
    """The labels of the column and the row that pass through a place."""
    labels = [text for text in drawing.findall("{*}text") if len(text.text) <= 2]
    column = [text.text for text in labels if float(text.get("x")) == float(x)]
    row = [text.text for text in labels if abs(float(text.get("y")) - float(y)) < 6]
    return "".join(column + row)


@pytest.mark.parametrize(
    ("spec", "moves", "last", "lines"),
    [
        ("tic_tac_toe", "a1 c2", "c2", []),
        ("tic_tac_toe", "a3 a1 b2 b1 c1", "c1", [{"a3", "c1"}]),
        ("connect_four", "4 4 5", "5", []),
        ("connect_four", "2 2 3 3 5 5 4", "4", [{"2", "5"}]),
        ("gomoku", "c7 a1 d6 a2 f4 a3 g3 a4", "a4", []),
        ("gomoku", "c7 a1 d6 a2 f4 a3 g3 a4 e5", "e5", [{"c7", "g3"}]),
        ("renju", "h8 a1 h9 a2 j8 a3 k9 a5 m8 a6 m9 a4", "a4", [{"a1", "a6"}]),
    ],
)
def test_a_board_marks_the_last_move_and_the_winning_line(spec, moves, last, lines):
    drawing = draw(spec, moves)
    (ring,) = drawing.findall("*[@class='last-move']")
    assert name_of(drawing, ring.get("cx"), ring.get("cy")) == last
    paths = [line.get("d") for line in drawing.findall("*[@class='winning-line']")]
    ends = [re.findall(r"([\d.]+) ([\d.]+)", path) for path in paths]
    assert [{name_of(drawing, *end) for end in pair} for pair in ends] == lines


def test_kalah_marks_the_hole_that_was_emptied():
    drawing = draw("kalah(holes=3, seeds=1, pie=false)", "1 3")
    (ring,) = drawing.findall("*[@class='last-move']")
    north = [hole for hole in drawing.findall("{*}circle[@r='26']") if float(hole.get("cy")) < 120]
    leftmost = min(north, key=lambda hole: float(hole.get("cx")))
    assert (ring.get("cx"), ring.get("cy")) == (leftmost.get("cx"), leftmost.get("cy"))


def test_the_last_move_does_not_tell_positions_apart():
    for spec, moves in [("tic_tac_toe", "a1 b2 c3"), ("connect_four", "1 2 3")]:
        game = arena.load_game(spec)
        assert len({replay(game, moves.split()[::way]).states[-1] for way in (1, -1)}) == 1
