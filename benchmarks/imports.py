"""Importing at scale. The `ratings` group reports these figures."""

import statistics
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import Figure
from benchmarks.commands import arena, run, start_up_seconds

DEMO = Path(__file__).parents[1] / "tournaments" / "demo.toml"
PLAYERS = 1_000
LEADERBOARD_RUNS = 7


def measure(results=1_000_000, demo=DEMO):
    """Run `arena import` on simulated results, and on a tenth as many, each into a new database.

    The rows have no dates, which is the slower case: the file is read twice. Times are the
    command's, with rating and less start-up. Memory is its sampled peak. `arena leaderboard` is
    timed in turns on the large database and on the demo's, and the medians are compared.
    """
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        names = map(folder.joinpath, "abc")
        fixed = start_up_seconds(lambda: import_results(next(names), 2))
        small_seconds = import_results(folder / "small", results // 10).seconds - fixed
        cost = import_results(folder / "large", results)
        run(arena("tournament", "run", demo, "--db", folder / "demo.db"))
        turns = [
            [
                run(arena("leaderboard", "--db", folder / db)).seconds
                for db in ("large.db", "demo.db")
            ]
            for _ in range(LEADERBOARD_RUNS)
        ]
    seconds, megabytes = cost.seconds - fixed, cost.megabytes
    growth = seconds / small_seconds
    yield Figure(
        f"Time to import {results:,} results among {PLAYERS:,} players, against {results // 10:,}",
        "12 times or less",
        f"{growth:.1f} times ({seconds:.1f} s against {small_seconds:.1f} s)",
        growth <= 12,
    )
    yield Figure(
        "Peak memory of that import", "under 1 GB", f"{megabytes:.0f} MB", megabytes < 1000
    )
    large, usual = map(statistics.median, zip(*turns, strict=True))
    yield Figure(
        "The leaderboard then, against the demo database's",
        "under 3 times",
        f"{large / usual:.1f} times ({large:.2f} s against {usual:.2f} s)",
        large < 3 * usual,
    )


def import_results(stem, count):
    rng = np.random.default_rng(count)
    strength = rng.normal(size=PLAYERS)
    one = rng.integers(PLAYERS, size=count)
    other = (one + rng.integers(1, PLAYERS, size=count)) % PLAYERS
    lead = strength[one] - strength[other] + rng.logistic(size=count)
    outcomes = np.digitize(lead, [-0.3, 0.3])
    with stem.with_suffix(".csv").open("w") as file:
        file.write("player1,player2,result\n")
        for first, second, outcome in zip(one, other, outcomes, strict=True):
            file.write(f"p{first},p{second},{('0-1', '1/2-1/2', '1-0')[outcome]}\n")
    command = arena("import", file.name, "--game", "chess", "--db", stem.with_suffix(".db"))
    return run(command, memory=True)
