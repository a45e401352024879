"""What refereeing, storing and rating add to a PettingZoo environment's own steps."""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter
from types import SimpleNamespace

import numpy as np

from benchmarks import Figure
from benchmarks.commands import arena, one_core, run

AGENTS = Path(__file__).parents[1] / "tournaments" / "tag"
CYCLES = 25
"""The steps in an episode of `simple_tag`, by default."""
POLICIES = {"scripted": (AGENTS / "chase.py", AGENTS / "flee.py"), "random": ("random", "random")}
REPEATS = 3


def measure():
    with one_core():
        for policies in POLICIES:
            yield against_a_bare_loop(policies)
        for isolation in ("inline", "process"):
            yield long_episodes(isolation)


def against_a_bare_loop(policies, episodes=4_000):
    """The whole command, start-up included, against the bare loop alone. They take turns."""
    pairs = [
        (tournament_rate(policies, episodes, CYCLES, "inline"), bare_rate(policies, episodes // 4))
        for _ in range(REPEATS)
    ]
    ours, theirs = map(median, zip(*pairs, strict=True))
    return Figure(
        f"`simple_tag` steps a second, inline, stored and rated, {policies} policies",
        "0.8 times a bare PettingZoo loop",
        f"{ours:,.0f} against {theirs:,.0f}: {ours / theirs:.2f} times",
        ours >= 0.8 * theirs,
    )


def long_episodes(isolation, steps=40_000):
    """Both tournaments take the same number of steps in all. Start-up is left out."""
    fixed = 2 / tournament_rate("scripted", 2, 1, isolation)
    long, short = (
        1e6 * (1 / tournament_rate("scripted", steps // cycles, cycles, isolation) - fixed / steps)
        for cycles in (10_000, 100)
    )
    return Figure(
        f"Time a step in `simple_tag` episodes of 10,000 steps, {isolation}",
        "at most 1.5 times that in episodes of 100",
        f"{long:.0f} µs against {short:.0f} µs: {long / short:.2f} times",
        long <= 1.5 * short,
    )


def tournament_rate(policies, episodes, cycles, isolation):
    """Steps a second of a whole `arena tournament run`, in a new database."""
    predator, prey = POLICIES[policies]
    game = (
        'pettingzoo(env="mpe2.simple_tag_v4:parallel_env", continuous_actions=true, '
        f"max_cycles={cycles})"
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tag.toml").write_text(
            f"game = '{game}'\ngames = {episodes}\nseed = 1\nisolation = '{isolation}'\n"
            f"[[agents]]\nname = 'predator'\nuse = '{predator}'\nroles = ['adversary']\n"
            f"[[agents]]\nname = 'prey'\nuse = '{prey}'\nroles = ['agent']\n"
        )
        command = arena("tournament", "run", "tag.toml", "--db", "tag.db", "--format", "json")
        cost = run(command, cwd=folder)
    assert [(row["games"], row["faults"]) for row in json.loads(cost.output)] == [(episodes, 0)] * 2
    return episodes * cycles / cost.seconds


def bare_rate(policies, episodes):
    from mpe2 import simple_tag_v4

    env = simple_tag_v4.parallel_env(continuous_actions=True)
    predator, prey = bare_policies(policies)
    act = {agent: predator if "adversary" in agent else prey for agent in env.possible_agents}
    began = perf_counter()
    for seed in range(episodes):
        seen, _ = env.reset(seed=seed)
        while env.agents:
            seen, *_ = env.step({agent: act[agent](seen[agent]) for agent in env.agents})
    return episodes * CYCLES / (perf_counter() - began)


def bare_policies(policies):
    """The predator's and the prey's, from an observation to an action."""
    if policies == "random":
        rng = np.random.default_rng(0)
        return [lambda _: rng.random(5, np.float32)] * 2
    sys.path.append(str(AGENTS))
    import chase
    import flee

    return [
        lambda seen, act=act: np.array(act(SimpleNamespace(observation=seen)), np.float32)
        for act in (chase.Chase().act, flee.act)
    ]
