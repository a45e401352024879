"""How well and how fast the trainers learn, judged by play.

At full size the strength rows take about two hours, and the other rows nine minutes. Settings:

    LEARNING_ROWS     "strength", "speed", or by default both
    LEARNING_GAMES    for the strength rows: "kalah", "connect_four", or by default both
    LEARNING_MINUTES  training time of each strength run (5)
    LEARNING_JOBS     how many of those runs share the machine (1)

Finished runs are kept in runs/benchmarks/ until any of Arena's code changes, so an interrupted
benchmark goes on where it stopped. `python -m benchmarks.learning` plots their learning curves.
"""

import hashlib
import json
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

import arena
from arena.core.limits import Limits
from arena.core.referee import play_match
from arena.core.specs import Spec
from arena.hosting.host import Host
from arena.hosting.inline_agent import InlineAgent
from arena.hosting.packaging.prepare import prepare
from arena.learning.run import run as training
from arena.learning.run.evaluation import PLAIN_UCT, RANDOM, score
from arena.models.folder import MANIFEST_FILE, read_manifest, versions
from benchmarks import PEERS, Figure, commands

ROOT = Path(__file__).parent.parent
ROWS = os.environ.get("LEARNING_ROWS", "strength speed")
GAME_NAMES = os.environ.get("LEARNING_GAMES", "kalah connect_four")
MINUTES = float(os.environ.get("LEARNING_MINUTES", 5))
JOBS = int(os.environ.get("LEARNING_JOBS", 1))

SEEDS = (1, 2, 3)
GAMES = 400
SCORING_SEED = 1
CURVE_GAMES = 100
CURVE_SHARES = (0, 0.05, 0.1, 0.2, 0.4, 0.7)
RIVALS = {"`random`": RANDOM, "plain UCT at 100 simulations": PLAIN_UCT}
TARGETS = {
    ("kalah", "ppo"): (0.95, 0.75),
    ("kalah", "a3c"): (0.95, 0.60),
    ("kalah", "dqn"): (0.90, None),
    ("kalah", "trpo"): (0.90, None),
    ("kalah", "reinforce"): (0.90, None),
    ("connect_four", "ppo"): (0.95, None),
    ("connect_four", "a3c"): (0.95, None),
}
RACE_SCORE = 0.95
RACE_FACTOR = 10


def measure():
    if "strength" in ROWS:
        yield from strength()
    if "speed" in ROWS:
        yield process_memory()
        yield from shipped_models()
        yield worker_scaling()
        yield race_against_openspiel()


def train(algorithm, game, out, minutes, **settings):
    flags = ["--game", game, "--out", out, "--minutes", minutes]
    flags += [f"--set={key}={value}" for key, value in settings.items()]
    commands.run(commands.arena("train", algorithm, *flags))


def play(game, player, rival, games=GAMES):
    """Points from random two-ply openings, each played from both seats. A draw is half a point."""
    game = arena.load_game(game)
    with closing(InlineAgent(game, player)) as ours, closing(InlineAgent(game, rival)) as theirs:
        return score(game, ours, theirs, games, SCORING_SEED)


def strength():
    """The newest version after training with default options, played greedily: three seeds."""
    for (game, algorithm), runs in strength_runs().items():
        budget = (
            f"{MINUTES:g} min a run, {JOBS} at once, "
            f"{median(run['cpu_seconds'] for run in runs):.0f} CPU s"
        )
        for name, target in zip(RIVALS, TARGETS[game, algorithm], strict=True):
            scores = [run["curve"][-1][name] for run in runs]
            yield Figure(
                f"`{algorithm}` on {game} against {name}",
                f"{target:.0%}" if target else "report",
                f"{median(scores):.1%} (seeds {min(scores):.1%} to {max(scores):.1%}; {budget})",
                median(scores) >= target if target else None,
            )


def strength_runs():
    digest = hashlib.sha256()
    for source in sorted((ROOT / "arena").rglob("*.py")):
        digest.update(source.read_bytes())
    kept = ROOT / "runs" / "benchmarks" / f"{MINUTES:g}min-{JOBS}jobs-{digest.hexdigest()[:8]}"
    kept.mkdir(parents=True, exist_ok=True)
    wanted = [key for key in TARGETS if key[0] in GAME_NAMES]
    with ProcessPoolExecutor(JOBS) as pool:
        runs = list(pool.map(partial(strength_run, kept), product(SEEDS, wanted)))
    return {key: runs[index :: len(wanted)] for index, key in enumerate(wanted)}


def strength_run(kept, job):
    seed, (game, algorithm) = job
    file = kept / f"{game}-{algorithm}-{seed}.json"
    if not file.exists():
        with TemporaryDirectory() as out:
            clock = []  # This process's CPU time at each turn of the loop, without its start-up.
            workers_before = os.times().children_user + os.times().children_system
            training.train(
                algorithm,
                arena.load_game(game),
                Path(out),
                training.Budget(MINUTES * 60),
                {"seed": seed},
                watch=lambda _: clock.append(time.process_time()),
            )
            workers = os.times().children_user + os.times().children_system - workers_before
            cpu_seconds = clock[-1] - clock[0] + workers
            newest = versions(Path(out))[-1]
            points = [(round(share * newest), CURVE_GAMES) for share in CURVE_SHARES]
            curve = [
                {"steps": read_manifest(Path(out, str(number))).steps}
                | {name: play(game, f"{out}@{number}", RIVALS[name], games) for name in RIVALS}
                for number, games in [*points, (newest, GAMES)]
            ]
        file.write_text(json.dumps({"cpu_seconds": cpu_seconds, "curve": curve}))
    return json.loads(file.read_text())


def shipped_models():
    """400 games each. `mcts` has its default options, and the policies do not search."""
    for name in ("a3c", "ppo"):
        result = play("connect_four", name, PLAIN_UCT)
        measure = f"The shipped `{name}` against plain UCT at 100 simulations on connect_four"
        yield Figure(measure, "90%", f"{result:.1%}", result >= 0.9)
    for game in ("kalah", "connect_four"):
        result = play(game, "mcts(model=a3c, simulations=200)", "mcts(simulations=200)")
        measure = f"`mcts(model=a3c)` against `mcts` on {game}, 200 simulations each"
        yield Figure(measure, "65%", f"{result:.1%}", result >= 0.65)


def process_memory():
    """The peak resident memory of a hosted `ppo` after 20 matches, and the libraries it mapped."""
    game = arena.load_game("kalah")
    with TemporaryDirectory() as snapshots, Host(game, Limits(), "process", 2) as host:
        program = prepare(Spec("ppo"), Path(), Path(snapshots))
        for seed in range(20):
            play_match(game, [host.seat(program, None) for _ in range(2)], [seed, seed])
        peak, files = 0, ""
        for child in psutil.Process().children(recursive=True):
            status = Path(f"/proc/{child.pid}/status").read_text()
            peak = max(peak, int(status.partition("VmHWM:")[2].split()[0]) / 1024)
            files += Path(f"/proc/{child.pid}/maps").read_text()
    assert "/ai_edge_litert/" in files, "the agent's process was not among those measured"
    clean = "/tensorflow/" not in files
    return Figure(
        "A model agent's process",
        "no TensorFlow; under 150 MB",
        f"{'no' if clean else 'imports'} TensorFlow; {peak:.0f} MB",
        clean and peak < 150,
    )


def worker_scaling(minutes=0.3, turns=3):
    """Steps a second on Kalah in the second half of a run, by when every worker has started.

    Runs with one worker and with two alternate, and these are their medians.
    """

    def rate(workers):
        with TemporaryDirectory() as out:
            train("a3c", "kalah", out, minutes, workers=workers, versions=2, score_games=0)
            middle, last = (read_manifest(Path(out, number)) for number in "12")
        return (last.steps - middle.steps) / (last.seconds - middle.seconds)

    pairs = [(rate(1), rate(2)) for _ in range(turns)]
    rates = [median(column) for column in zip(*pairs, strict=True)]
    ratio = rates[1] / rates[0]
    return Figure(
        "`a3c` steps a second, two workers against one",
        "1.6 times",
        f"{ratio:.2f} times ({rates[1]:,.0f} and {rates[0]:,.0f})",
        ratio >= 1.6,
    )


def race_against_openspiel(minutes=0.5):
    """Training time until 95% against `random` on Connect Four, in 400 games.

    Each uses its own game's encoding.
    Both train against a random player: for `ppo` that is its untrained first version. Neither's
    imports or scoring count. The peer is stopped once it has had ten times as long as Arena took
    from the launch of the command, so that the bound holds with Arena's start-up too.
    """
    sys.path.append(str(PEERS))
    from benchmarks.openspiel_dqn import learning_curve

    measure = "Training time to 95% against `random` on Connect Four, against OpenSpiel's DQN"
    with TemporaryDirectory() as out:
        launched = time.time()
        train("ppo", "connect_four", out, minutes, opponent="first", versions=30, score_games=0)
        folders = (Path(out, str(number)) for number in versions(Path(out)))
        good = (each for each in folders if play("connect_four", str(each), RANDOM) >= RACE_SCORE)
        if (first := next(good, None)) is None:
            return Figure(measure, "a tenth", f"not reached in {minutes:g} min", False)
        ours = read_manifest(first).seconds
        with_start_up = (first / MANIFEST_FILE).stat().st_mtime - launched
    best = 0
    for theirs, result in learning_curve(with_start_up, GAMES):
        best = max(best, result)
        if best >= RACE_SCORE or theirs > RACE_FACTOR * with_start_up:
            break
    outcome = (
        f"{'' if best >= RACE_SCORE else 'under '}{ours / theirs:.3f} ({ours:.1f} s, or "
        f"{with_start_up:.0f} s with start-up; the peer's best in {theirs:.0f} s was {best:.0%}). "
        "Arena's encoding also marks threats and playable cells, and OpenSpiel's only the discs"
    )
    return Figure(measure, "a tenth", outcome, ours * RACE_FACTOR <= theirs)


def plot_curves(results, file):
    """Each trainer's median over seeds, with the range of the seeds shaded."""
    import matplotlib.pyplot as plt
    import numpy as np

    games = list(dict.fromkeys(game for game, _ in results))
    figure, panels = plt.subplots(
        len(games), len(RIVALS), figsize=(9, 3.2 * len(games)), sharey=True, squeeze=False
    )
    for (row, game), (column, rival) in product(enumerate(games), enumerate(RIVALS)):
        panel = panels[row, column]
        for (played, algorithm), runs in results.items():
            if played == game:
                steps = np.median([[point["steps"] for point in run["curve"]] for run in runs], 0)
                scores = 100 * np.array([[point[rival] for point in run["curve"]] for run in runs])
                panel.plot(steps / 1e6, np.median(scores, 0), marker=".", label=algorithm)
                panel.fill_between(steps / 1e6, scores.min(0), scores.max(0), alpha=0.15)
        panel.set(title=f"{game} against {rival.strip('`')}", xlabel="million steps", ylim=(0, 102))
        panel.grid(alpha=0.3)
        panels[row, 0].set_ylabel("score, %")
    panels[0, 0].legend()
    figure.tight_layout()
    figure.savefig(file, dpi=100)


if __name__ == "__main__":
    plot_curves(strength_runs(), ROOT / "docs" / "images" / "learning-curves.png")
