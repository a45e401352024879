"""Whether the statistics keep their promises, on reference data and on known strengths."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import trueskill as package

import arena
from arena.plugins.schedules.adaptive import Adaptive
from arena.ratings import elo, trueskill
from arena.ratings.cycles import significant_cycles
from arena.ratings.head_to_head import head_to_head
from arena.ratings.sprt import Sprt, estimate
from benchmarks import Figure, ranks, simulation, teams
from benchmarks.simulation import USUAL, round_robin, tournament

OPENINGS = {
    "independent games": {},
    "openings that one agent knows better": {"decided": 0.6},
    "openings that favour a seat": {"lopsided": 0.4},
}


def measure():
    if corpus := os.environ.get("ARENA_CORPUS"):
        yield gomocup_order(Path(corpus))
        yield reference_values(Path(corpus))
    else:
        yield Figure("Agreement with reference data", "", "set ARENA_CORPUS to measure", None)
    yield from coverage()
    yield from teams.measure()
    yield from ranks.measure()
    yield from error_rates()
    yield false_cycles()
    yield from adaptive_games()
    yield update_rate()
    from benchmarks import imports

    yield from imports.measure()


def gomocup_order(corpus):
    """Import the organisers' results, and compare the stored Elo order with their BayesElo list."""
    lines = (corpus / "results/gomocup2016_ratings.txt").read_text().splitlines()[1:]
    listed = {" ".join(words[1:-7]): int(words[-7]) for words in map(str.split, lines)}
    with tempfile.TemporaryDirectory() as folder:
        db, record = Path(folder, "arena.db"), corpus / "results/gomocup2016_record.pgn"
        command = [sys.executable, "-m", "arena", "import", record, "--game", "gomocup", "--db", db]
        subprocess.run(command, check=True, capture_output=True)
        rated = {row.agent: row.elo for row in arena.leaderboard(db)}
    wrong = simulation.misordered(
        np.array(list(listed.values())), np.array([rated[name] for name in listed])
    )
    share = wrong / math.comb(len(listed), 2)
    measure = "Pairs ordered differently from the Gomocup organisers' list"
    return Figure(measure, "0.5% or less", f"{share:.2%} ({wrong} pairs)", share <= 0.005)


def reference_values(corpus):
    """Each value from fastchess's tests, within 1% or 0.05, whichever is larger."""
    reference, pairs = json.loads((corpus / "statistics.json").read_text()), []
    for case in reference["llr"]:
        test = Sprt(case["elo0"], case["elo1"], normalized=case["model"] == "normalized")
        pairs.append((test.llr(case["counts"]), case["llr"]))
    for case in reference["elo"]:
        found = estimate(case["counts"])
        pairs += [
            (found.elo, case["elo"]),
            ((found.high - found.low) / 2, case["error95"]),
            (found.normalized_elo, case["normalized_elo"]),
            (100 * found.superiority, case["los_percent"]),
        ]
    agreed = sum(math.isclose(*pair, rel_tol=0.01, abs_tol=0.05) for pair in pairs)
    result = f"{agreed} of {len(pairs)}"
    return Figure("SPRT and Elo values from fastchess", "all agree", result, agreed == len(pairs))


def coverage(runs=1000):
    """The share of intervals that hold the true strength, in round robins of 8 agents.

    Strengths are normal with a deviation of 200 Elo, the first move is worth 30, and equals draw
    20% of games. A pairing is 20 games, as by default; a tiny one of 4 is reported too.
    """
    rng = np.random.default_rng(1)
    settings = [(name, 20, openings) for name, openings in OPENINGS.items()]
    for name, games, openings in [*settings, ("only 4 games a pairing", 4, {})]:
        covered = []
        for _ in range(runs):
            truth = rng.normal(0, 200, 8)
            truth -= truth.mean()
            fit = elo.fit(tournament(rng, truth, round_robin(8, games // 2), **USUAL, **openings))
            covered.append((fit.low <= truth) & (truth <= fit.high))
        share = float(np.mean(covered))
        target, met = ("93 to 97%", 0.93 <= share <= 0.97) if games == 20 else ("", None)
        yield Figure(f"Coverage of 95% intervals: {name}", target, f"{share:.1%}", met)


def error_rates(runs=4000):
    """Run `compare`'s default test to its verdict, looking after every pair, at each hypothesis.

    In 30% of pairs one agent knows the opening better, and in 30% the opening favours a seat.
    """
    rng, test = np.random.default_rng(2), Sprt(0, 30)
    lower, upper = test.bounds
    for name, gain in (("accepts", test.elo0), ("rejects", test.elo1)):
        counts, accepted = np.zeros((runs, 5)), 0
        while len(counts):
            lead = np.full(len(counts), gain)
            scores = simulation.play_pairs(rng, lead, draw_rate=0.2, decided=0.3, lopsided=0.3)
            counts[np.arange(len(counts)), (2 * scores.sum(axis=1)).astype(int)] += 1
            llr = test.llr(counts)
            accepted += int((llr >= upper).sum())
            counts = counts[(lower < llr) & (llr < upper)]
        wrong = accepted / runs if name == "accepts" else 1 - accepted / runs
        yield Figure(
            f"`compare`'s false {name} at 0.05", "6% or less", f"{wrong:.1%}", wrong <= 0.06
        )


def false_cycles(runs=1000):
    """Round robins of 30 transitive agents at 40 games a pairing, from all equal to far apart."""
    rng, tables = np.random.default_rng(3), round_robin(30, 20)
    found = 0
    for spread in np.resize([0, 20, 100, 300], runs):
        results = tournament(rng, rng.normal(0, spread, 30), tables, **USUAL, decided=0.3)
        found += bool(significant_cycles(head_to_head(results)))
    measure = "Runs with a false cycle among 30 transitive agents"
    return Figure(measure, "5% or fewer", f"{found / runs:.1%}", found / runs <= 0.05)


def adaptive_games(runs=40):
    """The share of a round robin's games at which `adaptive` misorders as few pairs, on average.

    The round robin is 50 agents at 20 games a pairing. Both are ordered by the Elo fit. The saving
    comes from skipping foregone conclusions, so it is measured on a field as wide as Gomocup's,
    with a deviation of 400 Elo, and on one half as wide.
    """
    rng, tables = np.random.default_rng(4), round_robin(50, 10)
    shares = np.array([0.2, 0.3, 0.4, 0.5, 0.6, 0.7])
    ends = (shares * 2 * len(tables)).astype(int)
    for spread in (400, 200):
        even, adaptive = [], []
        for seed in range(runs):
            truth = rng.normal(0, spread, 50)
            for _ in range(5):
                fit = elo.fit(tournament(rng, truth, tables, **USUAL))
                even.append(simulation.misordered(truth, fit.elo))
            rounds = simulation.play_schedule(
                Adaptive(budget=int(ends[-1])),
                simulation.lineup(50, seed=seed),
                simulation.elo_referee(rng, truth, **USUAL),
            )
            results = simulation.as_duels(50, rounds)
            fits = (elo.fit(results.only(results.games < end)) for end in ends)
            adaptive.append([simulation.misordered(truth, fit.elo) for fit in fits])
        # Misordered pairs fall as a power of the games, and a fitted line evens out the noise.
        line = np.polyfit(np.log(shares), np.log(np.mean(adaptive, axis=0)), 1)
        share = float(np.exp((np.log(np.mean(even)) - line[1]) / line[0]))
        measure = f"Games that `adaptive` needs against round robin, deviation {spread} Elo"
        yield Figure(measure, "half or fewer", f"{share:.0%}", share <= 0.5)


def update_rate(pairs=10):
    """CPU time for the same two-player results among 30 agents, with the values compared."""
    rng = np.random.default_rng(5)
    tables = rng.permutation(round_robin(30, pairs))
    results = tournament(rng, rng.normal(0, 200, 30), tables, **USUAL)
    environment = package.TrueSkill(tau=0)
    ratings = [environment.create_rating()] * 30
    began = time.process_time()
    for (one, other), places in zip(results.seats.tolist(), results.ranks.tolist(), strict=True):
        rated = environment.rate([(ratings[one],), (ratings[other],)], places)
        (ratings[one],), (ratings[other],) = rated
    theirs, began = time.process_time() - began, time.process_time()
    for _ in range(10):
        values = trueskill.rate(results)
    ours = (time.process_time() - began) / 10
    difference = float(np.abs(np.transpose(values) - [tuple(rating) for rating in ratings]).max())
    return Figure(
        "Two-player rating updates a second, against the trueskill package",
        "20 times or more, same values",
        f"{theirs / ours:.0f} times ({len(results.seats) / ours:,.0f}), within {difference:.0e}",
        theirs / ours >= 20 and difference < 1e-6,
    )
