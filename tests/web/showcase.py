"""One database with a tournament of each kind that the pages have to show."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import arena
from arena.core.limits import Limits
from arena.core.match import Forfeit, Pool, rank
from arena.core.notation import setup_move
from tests.game_files import write_nim
from tests.web.samples import DRAW, LOSS, WIN, match, store

EXAMPLES = Path(arena.__file__).parents[1] / "tournaments"
ENDGAME = "6k1/5ppp/8/8/8/8/5PPP/R5K1 w - - 0 1"
CROWD = [f"mcts(simulations={100 * number})" for number in range(1, 114)]


def fill(db, folder):
    """Play and store them all. Returns the flags with which every game can be drawn."""
    _play_the_classroom(db, folder)
    agents = [{"name": name, "use": "random"} for name in ("ada", "bob", "cy", "dee", "eve")]
    quick = {"games": 2, "seed": 1, "isolation": "inline"}
    knockout = {"name": "final", "game": "connect_four", "schedule": "knockout", "agents": agents}
    arena.run_tournament(quick | knockout, db, workers=1)
    whist = {"name": "whist", "game": str(EXAMPLES / "whist/whist.py"), "agents": agents[:4]}
    arena.run_tournament(quick | whist | {"mixed_teams": True}, db, workers=1)
    compare = [EXAMPLES / "classroom/submissions/careful.py", "random", "--game", "connect_four"]
    compare += [
        "--seed",
        "1",
        "--elo1",
        "50",
        "--workers",
        "1",
        "--isolation",
        "inline",
        "--db",
        db,
    ]
    subprocess.run([sys.executable, "-m", "arena", "compare", *compare], check=True, cwd=folder)
    nim = write_nim(folder)
    for name, matches in _written_out(nim).items():
        store(db, matches, name)
    return ["--game-file", nim, "--game-file", whist["game"]]


def match_id(label):
    return match(label, ()).id


def _play_the_classroom(db, folder):
    """Twice, and `careful.py` is broken in between."""
    shutil.copytree(EXAMPLES / "classroom", folder / "classroom")
    text = (EXAMPLES / "classroom.toml").read_text().replace("games = 20", "games = 2\nseed = 1")
    (file := folder / "classroom.toml").write_text(text)
    arena.run_tournament(file, db, workers=1)
    (folder / "classroom/submissions/careful.py").write_text("import no_such_module\n")
    arena.run_tournament(file, db, workers=1)


def _written_out(nim):
    pair, four = ("ada", "bob"), ("ada", "bob", "cy", "dee")
    notes = [{"score": 20 * n, "depth": 9 + n, "nodes": 10**n, "pv": "a1a8 " * 9} for n in range(4)]
    mate = (setup_move(ENDGAME), "a1a2", "g8h8", "a2a8")
    chess = match("endgame", pair, WIN, _pool("chess"), mate, infos=notes, seconds=[0, 1, 0.2, 3])
    stones = (setup_move("B C3 G7 W E5 PL W"), "C7", "G3", "pass")
    go = match("resignation", pair, WIN, _pool("go(size=9)"), stones, termination="resigned")
    late = (Forfeit(1, "timeout", "took more than its 1 s to move"),)
    timeout = match("late", pair, moves=("a1",), forfeits=late, termination="timeout")
    hunt = Pool("hunt", scoring="score", teams=((0, 1), (2,)), roles=("wolf", "wolf", "hare"))
    chases = [(one, one, other) for one in four[:2] for other in four[2:]] * 2
    steps = [f"runs/ppo@{step}" for step in (0, 10, 20, 100)]
    return {
        "crowd": [match(f"crowd {name}", (name, "champion"), LOSS) for name in CROWD],
        "training": [
            match(f"{name} {n}", (name, "random"), WIN if n < 2 * place + 1 else LOSS)
            for place, name in enumerate(steps)
            for n in range(8)
        ],
        "x" * 90: [timeout, match("long", ("y" * 120, CROWD[0] * 3), DRAW)],
        "poker": [match("showdown", pair, WIN, _pool("kuhn_poker"), ("K", "J", "pass", "pass"))],
        "table": [match("tie", four, (5, 5, 1, 0), Pool("cards", scoring="score"), ("a", "b"))],
        "hunt": [
            _ranked_in_teams(match(f"hunt {n}", names, (n, n, -n), hunt, [("[1,0.5]",) * 3]))
            for n, names in enumerate(chases, start=1)
        ],
        "chess": [replace(chess, opening=1)],
        "go": [replace(go, opening=1)],
        "marathon": [
            match("ten thousand", pair, LOSS, _pool(f"{nim}(counters=10000)"), ["0"] * 10_000)
        ],
    }


def _pool(spec):
    return Pool.of(arena.load_game(spec), Limits())


def _ranked_in_teams(played):
    ranks = rank(played.returns, teams=played.pool.teams)
    return replace(played, play=replace(played.play, ranks=ranks))
