"""Stockfish, GNU Go and a JVM, as Debian ships them."""

import json
import shutil
import subprocess

import chess.pgn
import pytest

import arena
from arena.core.notation import replay
from tests.hosting.conftest import Desk

pytestmark = pytest.mark.system

STOCKFISH = shutil.which("stockfish") or "/usr/games/stockfish"
GNU_GO = [shutil.which("gnugo") or "/usr/games/gnugo", "--mode", "gtp", "--chinese-rules"]
ADJUDICATION = ("--resign", "moves=3,score=600", "--draw", "after=34,moves=8,score=20")
RETURNS = {"1-0": [1, -1], "0-1": [-1, 1], "1/2-1/2": [0, 0]}

WASTEFUL = """
public class Wasteful {
    static Object[] kept = new Object[64];
    public static void main(String[] arguments) throws Exception {
        var input = new java.io.BufferedReader(new java.io.InputStreamReader(System.in));
        input.readLine();
        System.out.println("{\\"ready\\": true}");
        input.readLine();
        for (int i = 0; i < 50_000; i++) kept[i % 64] = new long[4096];
        System.out.println("{\\"move\\": \\"b2\\"}");
        input.readLine();
    }
}
"""


def stockfish(more):
    return f'engine(command=["{STOCKFISH}"], protocol="uci", {more})'


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("file", "flags"), [("fastchess.pgn", ()), ("fastchess_adjudicated.pgn", ADJUDICATION)]
)
def test_the_games_are_those_that_fastchess_plays(cli, corpus, tmp_path, file, flags):
    agents = {"deep": 300, "shallow": 100}
    tables = (
        f"[[agents]]\nname = '{name}'\nuse = '{stockfish(f'options={{Hash=1}}, nodes={nodes}')}'\n"
        for name, nodes in agents.items()
    )
    (tmp_path / "t.toml").write_text('game = "chess"\ngames = 40\n' + "".join(tables))
    cli("tournament", "run", "t.toml", "--openings", corpus / "chess/book.epd", *flags)
    expected = []
    with (corpus / "chess" / file).open() as pgn:
        while record := chess.pgn.read_game(pgn):
            tags, moves = record.headers, [move.uci() for move in record.mainline_moves()]
            ruled = tags["Termination"] == "adjudication"
            played = tags["FEN"], moves
            expected.append(
                ([tags["White"], tags["Black"]], played, RETURNS[tags["Result"]], ruled)
            )
    found = [
        (
            one["agents"],
            (one["start"], one["moves"]),
            one["returns"],
            one["termination"] != "normal",
        )
        for one in json.loads(cli("matches", "list", "--format", "json").stdout)
    ]
    assert len(expected) == 40 and sorted(found) == sorted(expected)


def test_stockfish_plays_chess960_in_a_sandbox(tmp_path):
    sides = [stockfish(f"nodes={nodes}") for nodes in (2000, 1)]
    play = Desk(tmp_path).play(*sides, game="chess(chess960=true)", isolation="sandbox")
    assert (play.termination, play.ranks) == ("normal", (0, 1))
    assert play.infos[-1]["mate"] == 1


@pytest.mark.parametrize("flags", [(), ("--clock", "0.5+0.01", "--margin-seconds", 1)])
def test_check_passes_an_engine_that_thinks_by_the_clock(cli, flags):
    checked = cli("check", stockfish(""), *flags, "--format", "json")
    assert all(finding["passed"] for finding in json.loads(checked.stdout))


def test_gnu_go_captures_dead_stones_and_wins_by_its_own_count(tmp_path):
    gnu_go = f'engine(command={json.dumps(GNU_GO)}, protocol="gtp", options={{level=1}})'
    game = arena.load_game("go(size=7, komi=0.5)")
    play = Desk(tmp_path).play(gnu_go, "random", game=game)
    plays = [f"play {'bw'[ply % 2]} {move}" for ply, move in enumerate(play.moves)]
    script = "\n".join(["boardsize 7", "komi 0.5", *plays, "final_score\n"])
    said = subprocess.run(GNU_GO, input=script, capture_output=True, text=True, check=True).stdout
    assert (play.termination, play.ranks) == ("normal", (0, 1))
    assert said.split()[-1] == f"B+{replay(game, play.moves).states[-1].score():g}"


def test_a_jvm_keeps_its_garbage_within_the_memory_limit(tmp_path):
    desk = Desk(tmp_path)
    subprocess.run(
        ["javac", "-d", desk.folder / "out", desk.write("Wasteful.java", WASTEFUL)], check=True
    )
    desk.write("quits.py", "import arena\ndef act(turn): return arena.RESIGN\n")
    java = 'engine(command=["java", "-cp", "out", "Wasteful"])'
    play = desk.play(java, "quits.py", memory_mb=200)
    assert (play.moves, play.termination) == (["b2"], "resigned")
