"""Checkpoints are rated as training writes them."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import arena

AGENT = """
import json
from pathlib import Path
import arena

class Greedy(arena.Agent):
    def __init__(self, weights: Path):
        self.skill = json.loads(weights.read_text())["skill"]

    def act(self, turn):
        wins = [a for a in turn.legal_actions if not turn.state.apply(a).actors]
        return wins[0] if wins and self.skill else turn.rng.choice(turn.legal_actions)
"""
COMMAND = (
    *("tournament", "run", "--game", "tic_tac_toe", "--schedule", "checkpoints", "--seed", "1"),
    *("--agent", "random", "--agent", "net.py(weights=ckpt/step_{step}.json)", "--workers", "1"),
    *("--games", "6", "--tensorboard", "logs", "--format", "json"),
)


def save(folder, step, text='{"skill": 1}'):
    (file := folder / "ckpt" / f"step_{step}.json").write_text(text)
    os.utime(file, (time.time() - 60,) * 2)  # Long since finished.


def logged(folder):
    events = EventAccumulator(str(folder / "logs" / "net")).Reload()
    return {event.step: event.value for event in events.Scalars("rating/elo")}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "net.py").write_text(AGENT)
    (tmp_path / "ckpt").mkdir()
    return tmp_path


def test_a_watch_rates_each_checkpoint_once_it_is_whole(folder):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-m", "arena", *COMMAND, "--watch", "--max-hours", "0.05"]
    with subprocess.Popen(command, cwd=folder, **pipes) as run:

        def wait_for(words):
            assert any(words in line for line in run.stderr), words

        wait_for("waiting for checkpoints")
        save(folder, 0, '{"skill": 0}')
        wait_for("Rated 2 entrants")
        save(folder, 100, '{"ski')
        wait_for("set aside net@100")
        save(folder, 100)
        wait_for("Rated 3 entrants")
        run.send_signal(signal.SIGINT)
        rows = json.loads(run.stdout.read())
    assert run.returncode == 0
    assert {row["agent"]: row["faults"] for row in rows} == {"random": 0, "net@0": 0, "net@100": 0}
    anchored = arena.leaderboard(folder / "arena.db", agent="net@*", anchor={"random": 0})
    expected = {int(row.agent[4:]): row.elo for row in anchored}
    assert logged(folder) == pytest.approx(expected, abs=1e-3)


def test_a_watch_ends_when_its_time_is_up(cli, folder):
    save(folder, 0)
    assert "Played 6 matches" in cli(*COMMAND, "--watch", "--max-hours", 0.002).stderr
    assert list(logged(folder)) == [0]


def test_a_watch_does_not_wait_out_a_mistake(cli, folder):
    assert "mtcs" in cli(*COMMAND, "--agent", "mtcs", "--watch", status=2).stderr
