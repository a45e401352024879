import pytest

from arena.core.errors import InputError
from arena.records import Skipped
from arena.records.games import pool_of

BLACK_FIVE = ["a1", "a2", "b1", "b2", "c1", "c2", "d1", "d2", "e1"]
DOUBLE_THREE = ["g8", "a1", "i8", "a3", "h7", "a5", "h9", "a7", "h8"]


def psq(points, size=15, league="Freestyle"):
    moves = [f"{ord(point[0]) - 96},{point[1:]},250" for point in points]
    return "\r\n".join(
        [f"Piskvorky {size}x{size}, 11:11, 0", *moves, "A", "B", "-1", f"2,{league}"]
    )


def rif(*games, players='<player id="1" name="A" surname="Z"/><player id="2" name="B"/>'):
    rules = '<rule id="1" category="1"/><rule id="2" category="2"/>'
    rows = "\n".join(
        f'<game id="{number}" black="1" white="2" tournament="9" rule="{rule}" bresult="{result}">'
        f"<move>{moves}</move></game>"
        for number, (rule, result, moves) in enumerate(games)
    )
    event = '<tournament id="9" start="1970-01-03"/>'
    return f'<?xml version="1.0"?>\n<database>{rules}{event}\n{rows}{players}</database>'


@pytest.mark.parametrize(
    ("given", "league", "game"),
    [
        (None, "Freestyle", "gomoku(exact=False, size=20)"),
        (None, "Standard", "gomoku(exact=True, size=20)"),
        (None, "Renju", "renju(size=20)"),
        ("renju", "Freestyle", "renju(size=20)"),
    ],
)
def test_the_board_decides_a_psq_whatever_its_name_and_footer_say(read, given, league, game):
    (record,) = read("x_2.psq", psq(BLACK_FIVE, 20, league), given)
    assert (record.names, record.returns, record.moves) == (("A", "B"), (1, -1), BLACK_FIVE)
    assert (pool_of(record.game), record.seconds) == (pool_of(game), [0.25] * 9)


@pytest.mark.parametrize(("name", "returns"), [("_1", (1, -1)), ("_2", (-1, 1)), ("_0", (0, 0))])
def test_the_name_decides_a_psq_that_the_board_does_not(read, name, returns):
    (record,) = read(f"x{name}.psq", psq(BLACK_FIVE[:4]))
    assert (record.returns, record.termination) == (returns, "adjudicated")


def test_black_loses_on_a_forbidden_point(read):
    records = read("x.psq", psq(DOUBLE_THREE, league="Renju"))
    records += read("x.rif", rif((1, 0, " ".join(DOUBLE_THREE))))
    for record in records:
        assert (record.returns, record.moves) == ((-1, 1), DOUBLE_THREE[:-1])
        assert [(f.seat, f.reason) for f in record.forfeits] == [
            (0, "played h8, which is forbidden")
        ]


@pytest.mark.parametrize(
    ("text", "game", "line", "problem"),
    [
        ("", None, 1, "should start"),
        (psq(["a1"]), None, 1, "does not decide"),
        (psq(["a1", "p1"]), None, 3, "off the 15x15 board"),
        (psq(["a1", "a1", "a2"]), None, 1, "move 2: play goes on after a1"),
        (psq(BLACK_FIVE).replace("2,1,250", "2,x"), None, 4, "expected a move"),
        (psq(BLACK_FIVE), "gomoku(size=20)", 1, "its board is 15x15"),
    ],
)
def test_a_bad_psq_names_its_line(read, text, game, line, problem):
    (bad,) = read("x.psq", text, game)
    assert bad.line == line
    assert problem in bad.problem


def test_a_rif_gives_its_stated_results_and_the_moves_that_agree(read):
    five = "%20".join(BLACK_FIVE)
    text = rif(
        (1, 1, five), (2, 0.5, "h8 h9"), (1, 0, five), (1, 0, ""), (1, 1, "h8 z99"), (1, "", "")
    )
    *records, unfinished = read("x.rif", text.encode().replace(b"<move>", b"\xff<move>"))
    assert [(r.line, r.game, r.returns, r.moves) for r in records] == [
        (3, "renju", (1, -1), BLACK_FIVE),
        (4, "gomoku(exact=true)", (0, 0), ["h8", "h9"]),
        (5, "renju", (-1, 1), None),
        (6, "renju", (-1, 1), None),
        (7, "renju", (1, -1), None),
    ]
    assert (records[0].names, records[0].played_at) == (("A Z", "B"), 2 * 86_400)
    assert unfinished == Skipped()


def test_naming_a_game_picks_it_out_of_a_rif(read):
    kept, other = read("x.rif", rif((1, 1, ""), (2, 1, "")), "renju")
    assert (kept.game, other) == ("renju", Skipped("of another game"))


def test_namesakes_in_a_rif_stay_two_players(read):
    players = '<player id="2" name="A"/><player id="1" name="A"/>'
    assert read("x.rif", rif((1, 1, ""), players=players))[0].names == ("A", "A (2)")


def test_a_rif_game_with_an_unknown_player_is_bad(read):
    (bad,) = read("x.rif", rif((1, 1, ""), players='<player id="1" name="A"/>'))
    assert (bad.line, bad.problem) == (3, 'white is "2", and no <player> has that id')


@pytest.mark.parametrize("definition", ['"lol"', 'SYSTEM "x.rif"'])
def test_xml_entities_are_not_expanded(read, definition):
    text = rif((1, 1, "&e;")).replace("<database>", f"<!DOCTYPE d [<!ENTITY e {definition}>]><d>")
    with pytest.raises(InputError, match=r"x\.rif:2: XML entities are not expanded"):
        read("x.rif", text)


def test_a_truncated_rif_is_refused(read):
    with pytest.raises(InputError, match=r"x\.rif:3: this is not well-formed"):
        read("x.rif", rif((1, 1, ""))[:-20])


def test_a_header_that_ends_in_1_gives_black_to_the_second_name(read):
    (record,) = read("x.psq", psq(BLACK_FIVE).replace("11:11, 0", "7:7, 1"))
    assert (record.names, record.returns) == (("B", "A"), (1, -1))


@pytest.mark.parametrize(("footer", "stones", "ending"), [("15", 3, "timeout"), ("-2", 4, "crash")])
def test_the_side_to_move_loses_by_a_fault_in_the_footer(read, footer, stones, ending):
    (record,) = read("x.psq", psq(BLACK_FIVE[:stones]).replace("-1\r\n2,Freestyle", footer))
    assert [(f.seat, f.termination) for f in record.forfeits] == [(stones % 2, ending)]
    assert record.returns[stones % 2] == -1


def test_caro_has_its_own_pool_and_the_result_in_the_name(read):
    (record,) = read("x_2.psq", psq([*BLACK_FIVE, "h8"], league="Caro"))
    assert (record.game, record.returns) == ("caro(size=15)", (-1, 1))


def test_a_rif_in_windows_1252_keeps_its_accents(read):
    text = rif((1, 1, "")).replace('surname="Z"', 'surname="Mägi"')
    assert read("x.rif", text.encode("cp1252"))[0].names == ("A Mägi", "B")
