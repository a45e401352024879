"""Hosting other people's agents: surviving them, timing them fairly, and what isolation costs."""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import psutil

from benchmarks import Figure
from benchmarks.commands import arena, one_core, run, start_up_seconds
from benchmarks.faulty_agents import FAULTY
from benchmarks.long_runs import belongs
from benchmarks.runner import random_tournament

RANDOM = "def act(turn):\n    return turn.rng.choice(turn.legal_actions)\n"
HALF_THE_CLOCK = """
import time

def act(turn):
    end = time.perf_counter() + 0.025
    while time.perf_counter() < end:
        pass
    return turn.rng.choice(turn.legal_actions)
"""
CONNECT_FOUR_MOVES = 20
"""A little under the mean length of a random game."""


def measure():
    for isolation in ("process", "sandbox"):
        yield faulty_agents(isolation)
    yield false_timeouts()
    with one_core():
        yield sandbox_cost()
    yield from many_submissions()


def tournament(folder, sources, keys, *flags, memory=False):
    """Run Connect Four among these agents and any in `keys`. Returns its cost and matches."""
    Path(folder, "agents").mkdir()
    for name, source in sources.items():
        Path(folder, "agents", f"{name}.py").write_text(source)
    Path(folder, "cup.toml").write_text(
        f'game = "connect_four"\nseed = 1\n{keys}\n[[agents]]\nuse = "agents/*.py"\n'
    )
    options = {"cwd": folder, "env": {**os.environ, "TMPDIR": folder, "ARENA_DB": "cup.db"}}
    cost = run(arena("tournament", "run", "cup.toml", *flags), memory, **options)
    return cost, json.loads(run(arena("matches", "list", "--format", "json"), **options).output)


def faulty_agents(isolation):
    """Each agent of `faulty_agents.py` meets `random` from both seats, in one gauntlet.

    An agent is handled rightly if both matches have its termination and it alone is at fault.
    One that hangs at import never reaches a match: it must be set aside, with the reason.
    """
    keys = (
        f'isolation = "{isolation}"\nschedule = "gauntlet"\ngames = 2\n'
        "[limits]\nmove_seconds = 3\nstartup_seconds = 5\nmemory_mb = 128\n"
        '[[agents]]\nuse = "random"\nbaseline = true\n'
    )
    with tempfile.TemporaryDirectory() as folder:
        _, matches = tournament(folder, {name: one.source for name, one in FAULTY.items()}, keys)
        left = sum(belongs(process, folder) for process in psutil.process_iter())
        show = arena("tournament", "show", "cup", "--db", "cup.db", "--format", "json")
        entries = json.loads(run(show, cwd=folder).output)["entrants"]
    set_aside = {entry["name"]: entry["set_aside"] or "" for entry in entries}
    endings = defaultdict(list)
    for match in matches:
        (name,) = set(match["agents"]) - {"random"}
        endings[name].append(
            (match["termination"], [match["agents"][s] for s in match["at_fault"]])
        )

    def is_right(name, faulty):
        if name == "hang_at_import":
            return faulty.reason in set_aside[name] and name not in endings
        at_fault = [] if faulty.termination == "normal" else [name]
        return endings[name] == [(faulty.termination, at_fault)] * 2

    wrong = [name for name, faulty in FAULTY.items() if not is_right(name, faulty)]
    misjudged = f" (not {', '.join(wrong)})" if wrong else ""
    return Figure(
        f"Faulty agents, with {isolation} isolation",
        "all survived, each with the right `termination` and `at_fault`; no process left",
        f"{len(FAULTY) - len(wrong)} of {len(FAULTY)}{misjudged}; {left} processes left",
        not wrong and not left,
    )


def false_timeouts(moves=10_000):
    """Two agents spin for 25 ms a move, with a worker on every core and a busy loop beside each."""
    cores = len(os.sched_getaffinity(0))
    keys = f"games = {moves // CONNECT_FOUR_MOVES}\n[limits]\nmove_seconds = 0.05"
    with tempfile.TemporaryDirectory() as folder, ExitStack() as loops:
        for _ in range(cores):
            loop = loops.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            loops.callback(loop.kill)
        _, matches = tournament(folder, dict.fromkeys("ab", HALF_THE_CLOCK), keys)
    played = sum(len(match["moves"]) for match in matches)
    forfeits = sum(bool(match["at_fault"]) for match in matches)
    return Figure(
        f"An agent that uses half of a 50 ms clock, all {cores} cores busy, {moves:,} moves",
        "no false timeout",
        f"{forfeits} in {played:,} moves",
        not forfeits and played >= moves,
    )


def sandbox_cost(games=6_000):
    """Whole commands between random drop-in files, on one core. Medians of three turns."""
    turns = [
        [
            games / random_tournament(games, level, use="single.py").seconds
            for level in ("sandbox", "process")
        ]
        for _ in range(3)
    ]
    sandbox, process = map(median, zip(*turns, strict=True))
    return Figure(
        "Sandboxed games a second, against process isolation",
        "0.7 times or more",
        f"{sandbox / process:.2f} times ({sandbox:,.0f} against {process:,.0f})",
        sandbox >= 0.7 * process,
    )


def many_submissions(many=200):
    """Commands on every core, less start-up. Memory is the peak PSS of all their processes."""

    def cost_of(count, games):
        sources = {f"student{number}": f"{RANDOM}# {number}\n" for number in range(count)}
        with tempfile.TemporaryDirectory() as folder:
            cost, matches = tournament(folder, sources, f"games = {games}", memory=True)
        assert len(matches) == count * (count - 1) // 2 * games
        assert not any(match["at_fault"] for match in matches)
        return cost, len(matches)

    fixed = start_up_seconds(lambda: cost_of(2, games=2)[0])

    def time_a_match(count, games):
        cost, matches = cost_of(count, games)
        return (cost.seconds - fixed) / matches, cost.megabytes

    few = many // 10
    each, megabytes = time_a_match(many, games=2)
    yield Figure(
        f"Memory for {many} one-file submissions, round robin, two games a pair",
        "under 2 GB",
        f"{megabytes:,.0f} MB",
        megabytes < 2_000,
    )
    for games, words in ((2, "two games a pair"), (200, "about as many matches")):
        each_of_few, _ = time_a_match(few, games)
        yield Figure(
            f"Their time a match, against that of {few} submissions with {words}",
            "2 times or less",
            f"{each / each_of_few:.2f} times ({each * 1e6:.0f} µs to {each_of_few * 1e6:.0f})",
            each <= 2 * each_of_few,
        )
