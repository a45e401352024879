"""Real engines: Stockfish beside fastchess, and GNU Go against its own scoring.

ARENA_FASTCHESS is the path of a build of fastchess. To run some rows alone, name them:
`python -m benchmarks.engines rate timeouts go`.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import chess

from benchmarks import Figure
from benchmarks.commands import arena, one_core, run

STOCKFISH = shutil.which("stockfish") or "/usr/games/stockfish"
GNU_GO = [shutil.which("gnugo") or "/usr/games/gnugo", "--mode", "gtp", "--chinese-rules"]
FASTCHESS = os.environ.get("ARENA_FASTCHESS")
NO_FASTCHESS = "skipped: set ARENA_FASTCHESS to a build of fastchess"
BOOK_PLIES = 6
KOMI = 7.5


def measure():
    for row in ROWS.values():
        yield row()


def rate(games=400, repeats=3):
    """Each tool's whole command, in turn, on one core. They play the same games."""
    name, target = f"Games a second, Stockfish at one node, {games} games", "1x fastchess or more"
    if not FASTCHESS:
        return Figure(name, target, NO_FASTCHESS, None)
    ours, theirs = [], []
    for _ in range(repeats):
        with TemporaryDirectory() as folder, one_core():
            write_book(folder, games // 2)
            theirs.append(games / play_fastchess(folder, games, 1, ["nodes=1"]))
            ours.append(games / play_arena(folder, games, 1, "nodes=1"))
    ratio = median(ours) / median(theirs)
    result = f"{ratio:.2f}x ({median(ours):.1f} against {median(theirs):.1f})"
    return Figure(name, target, result, ratio >= 1)


def timeouts(games=1000):
    """One game a core, with no margin, and with the adjudication that testers use.

    It takes each tool some twenty minutes, so fastchess plays only if Arena has any to compare.
    """
    name, target = f"Timeouts in {games:,} Stockfish games at 1+0.01", "no more than fastchess"
    cores = len(os.sched_getaffinity(0))
    with TemporaryDirectory() as folder:
        write_book(folder, games // 2)
        rules = "--resign moves=3,score=600 --draw after=34,moves=8,score=20"
        play_arena(folder, games, cores, "", "--clock", "1+0.01", *rules.split())
        ours = sum(match["termination"] == "timeout" for match in stored(folder, games))
        if not ours:
            return Figure(name, target, "none", True)
        if not FASTCHESS:
            return Figure(name, target, f"{ours}; {NO_FASTCHESS}", None)
        rules = "-resign movecount=3 score=600 -draw movenumber=34 movecount=8 score=20"
        play_fastchess(folder, games, cores, ["tc=1+0.01", *rules.split()])
        theirs = Path(folder, "games.pgn").read_text().count('[Termination "time forfeit"]')
    return Figure(name, target, f"{ours}, against {theirs}", ours <= theirs)


def go(games=50, level=1):
    """GNU Go never resigns here, so that every game is counted. It scores as it played."""
    command = [*GNU_GO, "--positional-superko", "--never-resign", "--level", str(level)]
    engine = f'engine(command={json.dumps(command)}, protocol="gtp")'
    with TemporaryDirectory() as folder:
        write_tournament(folder, f"go(size=9, komi={KOMI})", engine, games)
        run(arena("tournament", "run", "t.toml"), cwd=folder)
        matches = stored(folder, games)
    faults = sum(bool(match["at_fault"]) for match in matches)
    agreed = sum(gnu_go_winner(command, one["moves"]) == one["ranks"].index(0) for one in matches)
    distinct = len({tuple(match["moves"]) for match in matches})
    return Figure(
        f"GNU Go at level {level} against itself on 9x9, {games} games",
        "no fault; each winner is that of its `final_score`",
        f"{faults} faults; {agreed} agree; {distinct} distinct games",
        not faults and agreed == games,
    )


def gnu_go_winner(command, moves):
    """The seat that a new GNU Go names as the winner of a 9x9 game, once it has seen its moves."""
    plays = [f"play {'bw'[ply % 2]} {move}" for ply, move in enumerate(moves)]
    script = "\n".join(["boardsize 9", f"komi {KOMI}", *plays, "final_score\n"])
    said = subprocess.run(command, input=script, capture_output=True, text=True, check=True).stdout
    return "BW".index(said.split()[-1][0])


def write_book(folder, positions):
    rng, lines = Random(1), {}
    while len(lines) < positions:
        board = chess.Board()
        while board.ply() < BOOK_PLIES and not board.is_game_over():
            board.push(rng.choice(list(board.legal_moves)))
        if not board.is_game_over():
            lines[board.epd()] = None
    Path(folder, "book.epd").write_text("\n".join(lines) + "\n")


def write_tournament(folder, game, engine, games):
    agents = "".join(f"[[agents]]\nname = '{name}'\nuse = '{engine}'\n" for name in "ab")
    Path(folder, "t.toml").write_text(f"game = '{game}'\ngames = {games}\nseed = 1\n{agents}")


def play_arena(folder, games, workers, search, *flags):
    engine = f'engine(command=["{STOCKFISH}"], protocol="uci", options={{Hash=16}}, {search})'
    write_tournament(folder, "chess", engine, games)
    command = ("tournament", "run", "t.toml", "--openings", "book.epd", "--workers", workers)
    return run(arena(*command, *flags), cwd=folder).seconds


def play_fastchess(folder, games, workers, each):
    command = [FASTCHESS, "-engine", "name=a", "-engine", "name=b"]
    command += ["-each", f"cmd={STOCKFISH}", "option.Hash=16", *each]
    command += ["-openings", "file=book.epd", "format=epd", "-pgnout", "file=games.pgn"]
    command += ["-rounds", str(games // 2), "-repeat", "-concurrency", str(workers)]
    return run(command, cwd=folder).seconds


def stored(folder, games):
    matches = json.loads(run(arena("matches", "list", "--format", "json"), cwd=folder).output)
    assert len(matches) == games
    return matches


ROWS = {"rate": rate, "timeouts": timeouts, "go": go}

if __name__ == "__main__":
    for name in sys.argv[1:] or ROWS:
        print(ROWS[name](), flush=True)
