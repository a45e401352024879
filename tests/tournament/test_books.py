import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.core.notation import replay_match
from arena.tournament import openings
from arena.tournament.config import OpeningKeys
from tests.tournament.test_runner import stored

E4 = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq -"
ROOK = "4k3/8/8/8/8/8/8/4K2R w K -"
EPD = f'# two\n{E4} hmvc 0; fmvn 7; id "a/b";\n\n  {ROOK} 12 40\n'
PGN = f"""[Event "one"]

1. e4 {{a comment 1-0
[%eval 0.3]}} e5 (1... c5) 2.Nf3 $1 *
[FEN "{ROOK} 0 1"]
1. O-O Kd7 *
1. d4 d5 1/2-1/2
"""
SGF = "(;SZ[9];B[ee];W[cc](;B[])(;B[aa]))\n(;SZ[9]HA[2]AB[cg][gc]C[(;)])"


@pytest.fixture(params=["checked", "large"])
def read(request, tmp_path, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(openings, "CHECKED_BYTES", 0)

    def read_book(name, text, count, encoding="utf-8", **keys):
        game = arena.load_game("go(size=9)" if name.endswith("sgf") else "chess")
        (tmp_path / name).write_bytes(text.encode(encoding))
        book = openings.open_book(game, OpeningKeys(file=name, **keys), tmp_path)
        return [" ".join(game.format_action(a) for (a,) in book(5, n)) for n in range(count)]

    return read_book


def set_up(position):
    return "setup:" + position.replace(" ", "_")


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("utf-8-sig", "\r")]
)
@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("b.EPD", EPD, [set_up(f"{E4} 0 7"), set_up(f"{ROOK} 12 40")]),
        ("b.pgn", PGN, ["e2e4 e7e5 g1f3", set_up(f"{ROOK} 0 1") + " e1g1 e8d7", "d2d4 d7d5"]),
        ("b.sgf", SGF, ["E5 C7 pass", set_up("B C3 G7 W PL W")]),
    ],
    ids=["epd", "pgn", "sgf"],
)
def test_a_book_is_played_in_order_and_then_again(read, name, text, lines, encoding, end):
    assert read(name, text.replace("\n", end), 2 * len(lines), encoding) == 2 * lines


def test_plies_cut_each_line_and_a_set_up_is_not_one(read):
    assert read("b.pgn", PGN, 3, plies=1) == ["e2e4", set_up(f"{ROOK} 0 1") + " e1g1", "d2d4"]
    assert read("b.txt", "1. e4 e5\nd4 d5", 2, plies=1, order="sequential") == ["e2e4", "d2d4"]


def test_a_shuffled_book_is_used_up_before_it_repeats(read):
    text = "".join(f"{ROOK} 0 {number}\n" for number in range(1, 301))
    in_order, shuffled = read("b.epd", text, 300), read("b.epd", text, 300, order="random")
    assert shuffled != in_order
    assert sorted(shuffled) == sorted(in_order)


@given(st.integers(1, 40), st.integers(0, 2**128))
def test_a_shuffle_is_a_permutation(count, seed):
    assert sorted(openings.shuffled(n, count, seed) for n in range(count)) == list(range(count))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("b.epd", EPD + "oops", 'line 5: "oops" is not a FEN'),
        ("b.epd", EPD + ROOK.replace("k3", "4"), "line 5: .* is not a FEN"),
        ("b.epd", EPD + ROOK.split()[0], "line 5: a position needs"),
        ("b.epd", EPD + "7k/5Q2/6K1/8/8/8/8/8 b - -", "line 5: the game is already over"),
        ("b.epd", "# nothing\n", "holds no openings"),
        ("b.pgn", PGN + "1. e4 e4 *", 'line 8: move 2: "e4" is not legal'),
        ("b.pgn", PGN + "1. e4 { e5 *", "line 8: .* never closed"),
        ("b.pgn", PGN + "1. e4 * 1. d4 *", "line 8: start each game on a line"),
        ("b.sgf", SGF + "\n(;SZ[9];B[aa];W[aa])", 'line 3: move 2: "A9" is not legal'),
        ("b.sgf", SGF + "\n(;SZ[9];B[aa];B[bb])", "line 3: move 2: B8 is played out of turn"),
        ("b.sgf", SGF + "\n(;SZ[9];B[zz])", r"line 3: B\[zz\] cannot be read"),
        ("b.sgf", SGF + "\n(;SZ[9];B[aa", "line 3: this game is not valid SGF"),
        ("b.sgf", "(;B[aa])", "line 1: its board is 19x19"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_bad_opening_is_named_by_its_line(read, name, text, message):
    with pytest.raises(arena.InputError, match=message):
        read(name, text, 4)


def test_a_start_is_stored_with_its_match_and_is_part_of_its_id(tmp_path):
    def run(fen):
        (tmp_path / "book.epd").write_text(fen)
        config = tmp_path / "t.toml"
        config.write_text(
            'game = "chess"\ngames = 2\nseed = 1\nopenings = "book.epd"\n'
            'agents = [{use = "random"}, {use = "random", name = "other"}]'
        )
        arena.run_tournament(config, db=tmp_path / "a.db")
        return stored(tmp_path / "a.db")

    assert len(run(f"{ROOK} 90 1")) == len(run(f"{ROOK} 90 1")) == 2
    matches = run(f"{ROOK} 92 1")
    assert {match.pool.game for match in matches} == {"chess"}
    starts = [replay_match(match)[1].states[-1].start_fen for match in matches]
    assert sorted(starts) == 2 * [f"{ROOK} 90 1"] + 2 * [f"{ROOK} 92 1"]


@pytest.mark.parametrize(
    ("game", "name", "book"),
    [
        ("chess", "book.epd", "4k3/8/8/8/8/8/4P3/4K3 w - -\n"),
        ("go(size=5)", "book.sgf", "(;SZ[5]AB[aa][bb]AW[cc])"),
    ],
)
def test_a_crash_after_a_set_up_position_is_the_agents_forfeit(tmp_path, game, name, book):
    (tmp_path / name).write_text(book)
    (agent := tmp_path / "bad.py").write_text("def act(turn):\n    raise ValueError\n")
    keys = {"game": game, "agents": [agent, "random"], "games": 2, "isolation": "inline"}
    summary = arena.run_tournament(keys | {"openings": tmp_path / name}, tmp_path / "db", workers=1)
    assert {row.agent: row.faults for row in summary.standings} == {"bad": 2, "random": 0}


def test_positions_in_a_file_of_move_lists_are_told_the_ending_to_use(tmp_path):
    (file := tmp_path / "fens.txt").write_text("4k3/8/8/8/8/8/4P3/4K3 w - - 0 1\n")
    with pytest.raises(
        arena.InputError, match=r"line 1: this is a FEN. End the file's name in \.epd"
    ):
        openings.read_openings(arena.load_game("chess"), file)
