"""The cost of a tournament itself: refereeing, isolating, recording, rating and starting up."""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
import pyspiel
from open_spiel.python.bots.uniform_random import UniformRandomBot

from benchmarks import PEERS, Figure
from benchmarks.commands import arena, one_core, run, start_up_seconds

DEMO = Path(__file__).parents[1] / "tournaments/demo.toml"
ONE_AT_A_TIME = """
def act(turn):
    return turn.legal_actions[int(turn.rng.random() * len(turn.legal_actions))]
"""
"""What `random` does, as a drop-in file with no `act_batch`: each move is a message of its own."""
KAGGLE = """
import sys, time
sys.path.append({peers!r})
from kaggle_environments import make
env = make("connectx")
env.run(["random", "random"])
began = time.perf_counter()
for _ in range({games}):
    env.run(["random", "random"])
print({games} / (time.perf_counter() - began))
"""


def measure():
    with one_core():
        yield from inline()
        yield isolated()
        yield from start_up()
    yield from scaling()


def random_tournament(games, isolation, memory=False, use="random"):
    """A whole `arena tournament run` of two random agents at Connect Four, in a new database."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "single.py").write_text(ONE_AT_A_TIME)
        Path(folder, "cup.toml").write_text(
            f'game = "connect_four"\ngames = {games}\nisolation = "{isolation}"\n'
            f'agents = [{{ use = "{use}", name = "one" }}, {{ use = "{use}", name = "other" }}]\n'
        )
        command = arena("tournament", "run", "cup.toml", "--db", "cup.db", "--format", "json")
        cost = run(command, memory, cwd=folder)
    assert [(row["games"], row["faults"]) for row in json.loads(cost.output)] == [(games, 0)] * 2
    return cost


def openspiel_rate(make_bot, games):
    game = pyspiel.load_game("connect_four")
    bots = [make_bot(player) for player in range(2)]
    began = perf_counter()
    for seed in range(games):
        pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)
    return games / (perf_counter() - began)


def inline(games=50_000):
    """Arena's time is the whole command's; the peer's is its loop alone. Medians of three turns."""
    turns = [
        (
            games / random_tournament(games, "inline").seconds,
            games / random_tournament(games, "process").seconds,
            games // 10 / random_tournament(games // 10, "process", use="single.py").seconds,
            openspiel_rate(
                lambda player: UniformRandomBot(player, np.random.RandomState(player)), games // 5
            ),
            openspiel_rate(lambda player: pyspiel.make_uniform_random_bot(player, player), games),
        )
        for _ in range(3)
    ]
    ours, apart, singly, python, native = map(median, zip(*turns, strict=True))
    yield Figure(
        "Random Connect Four games a second, inline, recorded and rated, against OpenSpiel's "
        "`evaluate_bots` with Python bots",
        "2 times or more",
        f"{ours / python:.2f} times ({ours:,.0f} against {python:,.0f})",
        ours >= 2 * python,
    )
    result = f"{ours / native:.3f} times ({ours:,.0f} against {native:,.0f})"
    yield Figure("The same, against its all-C++ bots", "", result, None)
    result, met = f"{apart / python:.2f} times ({apart:,.0f})", apart >= 0.45 * python
    yield Figure("With process isolation, against those Python bots", "0.45 times", result, met)
    result = f"{singly / python:.2f} times ({singly:,.0f})"
    yield Figure("The same for a drop-in file without `act_batch`", "", result, None)


def isolated(games=20_000, peer_games=100):
    """Arena's time is the whole command's. The peer's is its loop alone, before and after."""
    peer = [sys.executable, "-c", KAGGLE.format(games=peer_games, peers=str(PEERS))]
    before = float(run(peer).output.split()[-1])
    ours = games / random_tournament(games, "process").seconds
    theirs = (before + float(run(peer).output.split()[-1])) / 2
    return Figure(
        "The same with process isolation, against `kaggle-environments` ConnectX",
        "25 times or more",
        f"{ours / theirs:.1f} times ({ours:,.0f} against {theirs:.1f})",
        ours >= 25 * theirs,
    )


def start_up(turns=11):
    """Medians of whole commands, taken in turns."""
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "demo.db")
        run(arena("tournament", "run", DEMO, "--db", db))
        baseline = [sys.executable, "-c", "import sqlalchemy, typer"]
        commands = baseline, arena("--help"), arena("leaderboard", "--db", db)
        times = [[run(command).seconds for command in commands] for _ in range(turns)]
    base, *others = map(median, zip(*times, strict=True))
    for name, seconds in zip(("--help", "leaderboard"), others, strict=True):
        yield Figure(
            f'`arena {name}`, against `python -c "import sqlalchemy, typer"`',
            "2 times as long or less",
            f"{seconds / base:.2f} times ({seconds:.2f} s against {base:.2f} s)",
            seconds <= 2 * base,
        )


def scaling(games=200_000):
    """Inline commands on every core, less start-up. Memory is that of all their processes."""
    fixed = start_up_seconds(lambda: random_tournament(2, "inline", True))
    small, large = (random_tournament(count, "inline", True) for count in (games // 10, games))
    each, each_of_few = (large.seconds - fixed) / games, (small.seconds - fixed) / (games // 10)
    yield Figure(
        f"Time a match in a tournament of {games:,}, against one of {games // 10:,}",
        "1.2 times or less",
        f"{each / each_of_few:.2f} times ({each * 1e6:.0f} µs against {each_of_few * 1e6:.0f} µs)",
        each <= 1.2 * each_of_few,
    )
    result = f"{large.megabytes:.0f} MB"
    yield Figure("Peak memory of the larger one", "under 500 MB", result, large.megabytes < 500)
