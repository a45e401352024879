"""The Renju pipeline: the recipe in docs/alphago.md, and what each of its stages adds.

ALPHAGO_RUNS may name the `runs` folder of a finished recipe, which is then only scored.
"""

import os
import re
import resource
import shlex
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from scipy.stats import binomtest

import arena
from benchmarks import Figure, commands

ROOT = Path(__file__).parent.parent
SIMULATIONS = 200
SEED = 2
"""Not the teacher's, so that no scoring opening was learnt from."""
TARGET = 0.75
GAMES, STAGE_GAMES = 200, 100
MCTS = f"`mcts` at {SIMULATIONS} simulations", f"mcts(simulations={SIMULATIONS})"
IMITATE = "`imitate`, neither with search", "{runs}/imitate"

STAGES = {
    "`imitate`, with no search": "{runs}/imitate",
    "`reinforce`, with no search": "{runs}/reinforce",
    "Search with `rollout` alone": "mcts({budget}, rollout={runs}/rollout)",
    "Search with `imitate` and `rollout`": (
        "mcts({budget}, model={runs}/imitate, rollout={runs}/rollout, rollout_weight=1)"
    ),
    "Search with `reinforce` and `rollout`": (
        "mcts({budget}, model={runs}/reinforce, rollout={runs}/rollout, rollout_weight=1)"
    ),
    "Search with `reinforce` and `value`": (
        "mcts({budget}, model={runs}/reinforce, value={runs}/value)"
    ),
}
WHOLE = "mcts({budget}, model={runs}/reinforce, value={runs}/value, rollout={runs}/rollout)"


def measure():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        runs = Path(os.environ.get("ALPHAGO_RUNS", folder / "runs")).resolve()
        if "ALPHAGO_RUNS" not in os.environ:
            yield follow_recipe(folder)
        yield versus("`reinforce`", "{runs}/reinforce", runs, folder, 400, 0.65, IMITATE)
        yield versus("The whole pipeline", WHOLE, runs, folder, GAMES, TARGET)
        for name, spec in STAGES.items():
            yield versus(name, spec, runs, folder, STAGE_GAMES)


def follow_recipe(folder):
    """Run the page's first block of commands as it is written, in an empty folder."""
    page = (ROOT / "docs" / "alphago.md").read_text(encoding="utf-8")
    block = re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1].replace("\\\n", " ")
    shutil.copytree(ROOT / "tournaments", folder / "tournaments")
    environment = {**os.environ, "ARENA_DB": str(folder / "arena.db")}
    seconds, parts = 0.0, []
    for _, *words in map(shlex.split, block.splitlines()):
        before = children_cpu_seconds()
        seconds += commands.run(commands.arena(*words), cwd=folder, env=environment).seconds
        stage = words[1] if words[0] == "train" else "teacher"
        parts.append(f"{stage} {children_cpu_seconds() - before:.0f}")
    result = f"{seconds / 60:.1f} min (CPU seconds: {', '.join(parts)})"
    return Figure("The Renju recipe's time in all", "an hour at most", result, seconds <= 3600)


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def versus(name, spec, runs, folder, games, target=None, rival=MCTS):
    """Points against a rival: by default `mcts`, with its own candidates, playouts and solver.

    Each opening is four random stones, and is played with both colours. A draw is half a point.
    The interval is Wilson's at 95%.
    """
    budget, db = f"simulations={SIMULATIONS}", folder / "scores.db"
    agents = [
        {"name": name, "use": spec.format(runs=runs, budget=budget)},
        rival[1].format(runs=runs),
    ]
    keys = {"name": name, "game": "renju", "agents": agents, "games": games, "seed": SEED}
    keys |= {"openings": {"random_plies": 4}, "isolation": "inline"}
    arena.run_tournament(keys, db)
    (row,) = (row for row in arena.leaderboard(db, tournament=name) if row.agent == name)
    points = row.wins + row.draws / 2
    low, high = binomtest(round(points), row.games).proportion_ci(method="wilson")
    return Figure(
        f"{name}, against {rival[0]}",
        f"{target:.0%}" if target else "report",
        f"{points / row.games:.1%} ({low:.0%} to {high:.0%}; {row.games} games)",
        points / row.games >= target if target else None,
    )
