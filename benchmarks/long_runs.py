"""Whether a tournament survives being killed, again and again."""

import json
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from random import Random

import psutil

from benchmarks import Figure
from benchmarks.commands import arena, run

AGENT = """
import time
def act(turn):
    time.sleep(0.001)
    return turn.rng.choice(turn.legal_actions)
"""
REPEATABLE = ("id", "agents", "moves", "returns", "termination")


def measure(kills=50, games=200):
    """SIGKILL the coordinator within 1.2 times its start-up time, then let a last run finish.

    So blows land in start-up, in play and in commits. If the tournament ends before they are all
    dealt, it is lengthened. A process is left if its working folder, its command or its
    environment still names the run's folder five seconds after the end.
    """
    rng = Random(0)
    with tempfile.TemporaryDirectory() as folder:
        for name in "abc":
            Path(folder, f"{name}.py").write_text(AGENT)
        environment = {**os.environ, "TMPDIR": folder}

        def command(db, games):
            flags = "--game=connect_four", "--agent=./*.py", "--seed=1", "--random-plies=2"
            return arena("tournament", "run", *flags, "--games", games, "--db", Path(folder, db))

        start_up = run(command("trial.db", games=2), cwd=folder, env=environment).seconds
        landed = 0
        while landed < kills:
            process = subprocess.Popen(
                command("killed.db", games), cwd=folder, env=environment, stdout=subprocess.DEVNULL
            )
            time.sleep(rng.uniform(0.1, 1.2 * start_up))
            process.kill()
            assert process.wait() <= 0, "the run failed"
            if process.returncode:
                landed += 1
            else:
                games += 100
        before_the_finish = len(outcome(Path(folder, "killed.db"))[0])
        for db in ("killed.db", "whole.db"):
            run(command(db, games), cwd=folder, env=environment)
        time.sleep(5)
        left = sum(belongs(process, folder) for process in psutil.process_iter())
        killed, whole = (outcome(Path(folder, db)) for db in ("killed.db", "whole.db"))
    yield Figure(
        f"{kills} kills of the runner at random moments, then a finish",
        "the same matches and ratings as an unbroken run; no process left",
        f"{'the same' if killed == whole else 'different'} (between the kills, "
        f"{before_the_finish:,} of {len(whole[0]):,} matches were stored); {left} processes left",
        killed == whole and not left,
    )


def outcome(db):
    matches, board = (
        json.loads(run(arena(*command, "--db", db, "--format", "json")).output)
        for command in (["matches", "list"], ["leaderboard"])
    )
    return (
        sorted([match[key] for key in REPEATABLE] for match in matches),
        [row | {"seconds_per_move": None} for row in board],
    )


def belongs(process, folder):
    with suppress(psutil.Error):
        return folder in " ".join([process.cwd(), *process.cmdline(), *process.environ().values()])
    return False
