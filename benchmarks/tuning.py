"""How near `arena tune` comes to the known best setting of a simulated agent."""

import json
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory

from arena.core.specs import parse_spec
from benchmarks import Figure
from benchmarks.commands import arena, run
from benchmarks.simulated.tunable import elo

FOLDER = Path(__file__).with_name("simulated")
RANGES = "c=0.5..3, depth=2..6, mix=0.0..1, bonus=-100..100"
LEAST_TO_GAIN = 50
"""In Elo, so that staying at the start is far from the target."""


def measure(seeds=range(1, 6), games=16_000):
    starts, ends, played = zip(*(tune(seed, games) for seed in seeds), strict=True)
    yield Figure(
        f"Elo below the best setting after `tune`, worst of {len(ends)} seeds",
        "10 or less, in 20,000 games",
        f"{max(ends):.1f} (mean {fmean(ends):.1f}, from {fmean(starts):.0f} at the start), "
        f"in {max(played):,} games at most",
        max(ends) <= 10 and max(played) <= 20_000,
    )


def tune(seed, games):
    """The Elo lost at the start and at the end, and the games played with those of the test."""
    spec = f"./tunable.py({RANGES}, best={draw_best(Random(seed))})"
    with TemporaryDirectory() as folder:
        flags = "--game", "high_number.py", "--games", games, "--seed", seed, "--format", "json"
        command = arena("tune", spec, *flags, "--isolation", "inline", "--db", f"{folder}/a.db")
        found = json.loads(run(command, cwd=FOLDER).output)
    start, end = (-elo(**parse_spec(found[key]).options) for key in ("start", "spec"))
    return start, end, found["games"] + (found["test"]["games"] if found["test"] else 0)


def draw_best(rng):
    while True:
        c, mix = round(rng.uniform(0.7, 2.8), 2), round(rng.uniform(0.1, 0.9), 2)
        best = [c, rng.randint(2, 6), mix, rng.randint(-80, 80)]
        if elo(1.75, 4, 0.5, 0, best) <= -LEAST_TO_GAIN:
            return best
