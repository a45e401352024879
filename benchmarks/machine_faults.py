"""Tournaments on a machine that misbehaves: which forfeits do they store?"""

import json
import os
import shutil
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from benchmarks import Figure
from benchmarks.commands import arena, one_core

PRELUDE = "import os, pathlib, time\n"
STEADY = """
def act(turn):
    pathlib.Path(os.environ["TMPDIR"], "playing").touch()
    end = time.process_time() + 0.02
    while time.process_time() < end:
        pass
    return turn.rng.choice(turn.legal_actions)
"""
READER = """
def act(turn):
    pathlib.Path(os.environ["TMPDIR"], "playing").touch()
    pathlib.Path(__file__).read_text()
    return turn.rng.choice(turn.legal_actions)
"""
CHEATS = {
    "sleeper": "def act(turn):\n    time.sleep(0.4)\n    return turn.legal_actions[0]",
    "spinner": "def act(turn):\n    while True:\n        pass",
    "loader": """
def act(turn):
    end = time.monotonic() + 1
    for _ in range(8):
        if not os.fork():
            while True:
                pass
    while time.monotonic() < end:
        pass
    return turn.legal_actions[0]
""",
    "idler": "def act(turn):\n    os.nice(19)\n    while True:\n        pass",
}


class Outcome(NamedTuple):
    status: int
    errors: str
    matches: list

    @property
    def forfeits(self):
        """How many each agent has."""
        return Counter(m["agents"][seat] for m in self.matches for seat in m["at_fault"])


def tournament(folder, sources, *flags, trouble=None):
    """Tic-tac-toe between these agents. `trouble` is called with the command once play begins."""
    scratch = Path(folder, "scratch")
    scratch.mkdir()
    for name, source in sources.items():
        Path(folder, f"{name}.py").write_text(f"{PRELUDE}{source}\n# {name}\n")
    agents = [word for name in sources for word in ("--agent", f"{name}.py")]
    command = arena("tournament", "run", "--game", "tic_tac_toe", "--seed", 1, *agents, *flags)
    options = {"cwd": folder, "env": os.environ | {"TMPDIR": str(scratch)}, "text": True}
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options) as run:
        while trouble and run.poll() is None and not (scratch / "playing").exists():
            time.sleep(0.01)
        if trouble:
            trouble(run, scratch)
        errors = run.communicate()[1]
    listing = subprocess.check_output(arena("matches", "list", "--format", "json"), **options)
    return Outcome(run.returncode, errors, json.loads(listing))


def delete_folder(run, scratch):
    for folder in scratch.glob("arena-run-*"):
        shutil.rmtree(folder, ignore_errors=True)


def freeze(run, scratch, seconds=3.0):
    tree = [run, *run.children(recursive=True)]
    for number in (signal.SIGSTOP, signal.SIGCONT):
        for process in tree:
            with suppress(psutil.Error):
                process.send_signal(number)
        time.sleep(seconds if number == signal.SIGSTOP else 0)


def measure():
    for isolation in ("process", "inline"):
        yield from false_forfeits(isolation)
    yield cheats()


def false_forfeits(isolation):
    cases = {
        "its temporary folder is deleted": (READER, delete_folder, ["--games", 2000]),
        "it is stopped for 3 s": (STEADY, freeze, ["--games", 40, "--move-seconds", 1]),
        "ten workers share one core": (
            STEADY,
            None,
            ["--games", 40, "--move-seconds", 0.15, "--workers", 10],
        ),
    }
    for case, (source, trouble, flags) in cases.items():
        with TemporaryDirectory() as folder, one_core():
            sources = dict.fromkeys("ab", source)
            done = tournament(folder, sources, "--isolation", isolation, *flags, trouble=trouble)
        count = done.forfeits.total()
        result = f"{count} in {len(done.matches):,} stored matches; exit {done.status}"
        yield Figure(f"False forfeits, {isolation}, when {case}", "none", result, not count)


def cheats():
    """Each meets the steady agent from both seats, on a 0.15 s clock with ten workers on a core."""
    lost = []
    for name, source in CHEATS.items():
        with TemporaryDirectory() as folder, one_core():
            flags = "--games", 10, "--move-seconds", 0.15, "--workers", 10
            done = tournament(folder, {name: source, "steady": STEADY}, *flags)
        lost += [name] * (done.forfeits == {name: 10})
    return Figure(
        "Agents that sleep, spin, load the machine or lower their priority, on that same core",
        "each loses every match on time",
        f"{len(lost)} of {len(CHEATS)} do",
        len(lost) == len(CHEATS),
    )
