"""The size of `agent-arena-lite` with its dependencies. It needs git and a package index."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import Figure
from benchmarks.commands import run

ROOT = Path(__file__).parents[1]
LIMIT_MB = 500


def measure():
    for title, source in (("a wheel", wheel), ("a git URL", git_url)):
        with TemporaryDirectory() as temporary:
            megabytes = install_and_play(Path(temporary), source(Path(temporary)))
        yield Figure(
            f"A new environment with `agent-arena-lite` from {title}, after `check` and `mcts`",
            f"under {LIMIT_MB} MB",
            f"{megabytes:.0f} MB",
            megabytes < LIMIT_MB,
        )


def wheel(folder):
    run([sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT / "lite"])
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}#subdirectory=lite"


def install_and_play(folder, source):
    """The megabytes on disk of the whole environment, pip and bytecode included."""
    run([sys.executable, "-m", "venv", folder / "env"])
    python = folder / "env/bin/python", "-I", "-m"
    run([*python, "pip", "install", source])
    (folder / "mine.py").write_text("def act(turn):\n    return turn.legal_actions[0]\n")
    run([*python, "arena", "check", "mine.py"], cwd=folder)
    flags = "--game=connect_four", "--agent=mine.py", "--agent=mcts", "--games=4", "--format=json"
    standings = json.loads(run([*python, "arena", "tournament", "run", *flags], cwd=folder).output)
    assert [(row["games"], row["faults"]) for row in standings] == [(4, 0)] * 2
    return sum(path.lstat().st_blocks for path in (folder / "env").rglob("*")) * 512 / 1e6
