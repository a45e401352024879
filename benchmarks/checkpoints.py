"""Rating PyTorch checkpoints, against the loop that a researcher would write by hand.

It needs PyTorch, and the agent `policy.py` and the loop `by_hand.py`, which are reference data:
they lie in `cases/checkpoints` beside the folder that ARENA_CORPUS names.
"""

import json
import os
import shutil
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import Figure
from benchmarks.commands import arena, one_core, run, start_up_seconds
from tests.clusters import QUIET, start_cluster

CASES = (
    Path(os.environ.get("ARENA_CORPUS", "../shared/data")).resolve().parent / "cases/checkpoints"
)
PATTERN = "policy.py(weights=ckpt/step_{step}.pt)"
GAMES = 40 * 39 * 2
"""What `by_hand.py` plays: four games for each pair of 40 checkpoints."""

REUSABLE = "\n\nPolicy.reusable = True\n"
CONVOLUTIONAL = """
from pathlib import Path

import numpy as np
import torch
from torch import nn

import arena

version = 1


class PlanesFirst(nn.Module):
    def forward(self, boards):
        return boards.permute(0, 3, 1, 2)


def make(inputs):
    layers, planes = [PlanesFirst()], inputs // 42
    for width in {widths}:
        layers += [nn.Conv2d(planes, width, 3, padding=1), nn.ReLU()]
        planes = width
    head = nn.Linear(planes * 42, {hidden}), nn.ReLU(), nn.Linear({hidden}, 7)
    return nn.Sequential(*layers, nn.Flatten(), *head)


class Policy(arena.Agent):
    reusable = True

    def __init__(self, weights: Path, noise: float = 0.0):
        saved, self.noise = torch.load(weights), noise
        self.network = make(saved["1.weight"].shape[1] * 42)
        self.network.load_state_dict(saved)

    def act(self, turn):
        return self.choose([turn])[0]

    def choose(self, turns):
        boards = np.array([turn.game.encode(turn.observation, turn.player) for turn in turns])
        with torch.no_grad():
            logits = self.network(torch.from_numpy(boards)).numpy()
        if self.noise:
            logits = logits + self.noise * np.array([turn.rng.gumbel(size=7) for turn in turns])
        rows = zip(turns, logits.tolist())
        return [max(turn.legal_actions, key=row.__getitem__) for turn, row in rows]

    act_batch = choose
"""
NETWORKS = {
    "two convolutions and a wide dense layer, 1.0 million weights": ((32, 64), 384),
    "eight convolutions, 1.0 million weights": ((128,) * 7 + (32,), 64),
}
"""Batching saves most where the weights, and not the arithmetic, take the time."""
SAVE = """
import sys, torch, policy
for step in range(int(sys.argv[1])):
    torch.manual_seed(step)
    torch.save(policy.make(6 * 7 * 5).state_dict(), f"ckpt/step_{step}.pt")
"""


def measure():
    if not (CASES / "by_hand.py").is_file() or not find_spec("torch"):
        yield Figure("PyTorch checkpoints", "", f"skipped: needs PyTorch and {CASES}", None)
        return
    policy = (CASES / "policy.py").read_text()
    yield from small_network(policy)
    for words, (widths, hidden) in NETWORKS.items():
        yield from batched(words, CONVOLUTIONAL.format(widths=widths, hidden=hidden))
    yield from growth(policy)
    yield sameness()


@contextmanager
def checkpoints(policy, count=40):
    """A folder with this `policy.py`, and untrained checkpoints of its network."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "policy.py").write_text(policy)
        (folder / "ckpt").mkdir()
        run([sys.executable, "-c", SAVE, str(count)], cwd=folder)
        yield folder


def by_hand(folder):
    """The whole command's seconds, on one core."""
    shutil.copy(CASES / "by_hand.py", folder)
    with one_core():
        return run([sys.executable, "by_hand.py"], cwd=folder).seconds


def tournament(folder, *flags, agent=PATTERN, memory=False):
    """The whole command's cost on every core, and the matches that it put in a new database."""
    with TemporaryDirectory() as own:
        db = "--db", Path(own, "arena.db")
        keys = "--game", "connect_four", "--games", 4, "--random-plies", 4, "--seed", 1
        command = arena("tournament", "run", *keys, "--agent", agent, *db, *flags)
        cost = run(command, memory, cwd=folder)
        matches = json.loads(run(arena("matches", "list", *db, "--format", "json")).output)
    assert matches and not any(match["at_fault"] for match in matches)
    return cost, matches


def against_hand(words, folder, target, *flags, turns=3):
    """The two take turns, since the machine drifts. The ratio is the median of the turns'."""
    pairs = []
    for _ in range(turns):
        hand, (cost, matches) = by_hand(folder), tournament(folder, *flags)
        assert len(matches) == GAMES
        pairs.append((hand / cost.seconds, cost.seconds, hand))
    (ratio, ours, hand), ratios = map(median, zip(*pairs, strict=True)), sorted(pairs)
    spread = f"; {ratios[0][0]:.2f} to {ratios[-1][0]:.2f}"
    result = f"{ratio:.2f} times ({ours:.1f} s against {hand:.1f}{spread})"
    return Figure(words, f"{target} times its rate", result, ratio >= target)


def small_network(policy):
    """Memory is the peak PSS of all processes, from a run of its own: sampling it takes time."""
    with checkpoints(policy) as folder:
        words = "40 checkpoints of a small MLP, process isolation, against a loop by hand"
        yield against_hand(words, folder, 0.25)
        megabytes = tournament(folder, memory=True)[0].megabytes
        yield Figure("Their memory", "under 1.5 GB", f"{megabytes:,.0f} MB", megabytes < 1_500)
        (folder / "policy.py").write_text(policy + REUSABLE)
        yield against_hand("The same with `reusable = True`", folder, 0.6)
        yield against_hand("The same, reusable and inline", folder, 1.2, "--isolation=inline")


def batched(words, policy):
    """One run of each, since the loop by hand is slow."""
    with checkpoints(policy) as folder:
        hand = by_hand(folder)
        for isolation in ("process", "inline"):
            seconds = tournament(folder, "--isolation", isolation)[0].seconds
            yield Figure(
                f"With `act_batch`, {isolation}, against the same loop: {words}",
                "3 times its rate",
                f"{hand / seconds:.2f} times ({seconds:.1f} s against {hand:.1f})",
                hand >= 3 * seconds,
            )


def growth(policy):
    """The unchanged MLP agent, with `random` as a baseline. Times leave out start-up."""
    flags = "--agent", "random", "--schedule", "checkpoints"
    with checkpoints(policy, 1) as folder:
        fixed = start_up_seconds(lambda: tournament(folder, *flags, memory=True)[0])
    with checkpoints(policy) as folder:
        few, few_matches = tournament(folder, *flags, memory=True)
    with checkpoints(policy, 400) as folder:
        many, matches = tournament(folder, *flags, memory=True)
    long, short = many.seconds - fixed, few.seconds - fixed
    yield Figure(
        "400 checkpoints under the `checkpoints` schedule, against 40",
        "12 times as long or less",
        f"{long / short:.1f} times ({long:.1f} s for {len(matches):,} games, "
        f"{short:.1f} s for {len(few_matches):,})",
        long <= 12 * short,
    )
    megabytes = many.megabytes
    yield Figure("Their memory", "under 2 GB", f"{megabytes:,.0f} MB", megabytes < 2_000)


def sameness(count=6):
    """The file declares its version, so each form of it is the same entrant with the same ids.

    The agent adds noise from `turn.rng`, so a match is the same only if its draws are too.
    """
    batching = CONVOLUTIONAL.format(widths=(8,), hidden=16)
    reused = batching.replace("act_batch = choose", "")
    fresh = reused.replace("reusable = True", "")

    def play(policy, *flags):
        (folder / "policy.py").write_text(policy)
        _, matches = tournament(folder, *flags, agent=PATTERN.replace(")", ", noise=0.1)"))
        return {match["id"]: match["moves"] for match in matches}

    with checkpoints(fresh, count) as folder, start_cluster(environment=QUIET) as cluster:
        cluster.add_worker(), cluster.add_worker()
        expected = play(fresh, "--workers=1")
        found = {
            "reused": play(reused, "--workers=1"),
            "batched": play(batching, "--workers=1"),
            "inline": play(batching, "--workers=1", "--isolation=inline"),
            "on two workers": play(batching, "--workers=2"),
            "on Dask": play(batching, "--scheduler", cluster.address),
        }
    differing = [how for how, matches in found.items() if matches != expected]
    return Figure(
        f"One seed, against new instances on one worker: {', '.join(found)}",
        "the same matches",
        f"not {', '.join(differing)}" if differing else f"the same {len(expected)} matches",
        not differing,
    )
