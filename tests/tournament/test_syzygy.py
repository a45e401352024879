import json

import pytest

import arena
from arena.tournament.syzygy import Syzygy

# Syzygy's form for a table with one value a side: White to move wins, and Black to move loses.
KQ_V_K = bytes.fromhex("71e8235d 3100 ee6655 00 8004 8000").ljust(80, b"\0")
ROOK_HANGS = "5k2/8/8/8/8/8/r6Q/K7 w - - 0 1"
TAKES = "def act(turn): return turn.game.parse_action('Qxa2', turn.state)\n"
CHESS = arena.load_game("chess")


@pytest.fixture
def tables(tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/KQvK.rtbw").write_bytes(KQ_V_K)
    return tmp_path / "tables"


def test_a_capture_into_a_table_ends_the_game(cli, tmp_path, tables):
    (tmp_path / "book.epd").write_text(ROOK_HANGS)
    for name in "ab":
        (tmp_path / f"{name}.py").write_text(TAKES)
    run = ("tournament", "run", "--game", "chess", "--games", 2, "--openings", "book.epd")
    cli(*run, "--agent", "a.py", "--agent", "b.py", "--syzygy", "tables", "--workers", 1)
    matches = json.loads(cli("matches", "list", "--format", "json").stdout)
    found = [(one["termination"], one["moves"], one["returns"]) for one in matches]
    assert found == [("tablebase", ["h2a2"], [1, -1])] * 2


@pytest.mark.parametrize(
    ("fen", "losers"),
    [
        ("7K/8/8/8/8/8/q7/k7 b - - 0 1", (0,)),
        ("7K/8/8/8/8/8/q7/k7 b - - 1 1", None),
        ("7K/8/8/8/8/8/r7/k7 b - - 0 1", None),
    ],
)
def test_a_table_rules_for_either_colour_but_only_on_a_fresh_count(tables, fen, losers):
    ruling = Syzygy.find(CHESS, tables, ".", None).probe(CHESS.parse_board(fen))
    assert (ruling and ruling.losers) == losers


def test_tables_that_are_missing_or_cut_short_or_for_another_game_are_refused(tables):
    with pytest.raises(arena.InputError, match="are for chess"):
        Syzygy.find(arena.load_game("go"), tables, ".", None)
    with pytest.raises(arena.InputError, match=r"no \.rtbw files"):
        Syzygy.find(CHESS, tables, "..", None)
    (tables / "KRvK.rtbw").write_bytes(KQ_V_K[:70])
    with pytest.raises(arena.InputError, match=r"KRvK\.rtbw is not a whole"):
        Syzygy.find(CHESS, tables, ".", None)
