"""Policy-Space Response Oracles (Lanctot et al., 2017) on Kuhn poker.

Each iteration learns a best response to the population's Nash mixture, and adds it. A policy is
a table of the chances of passing and of betting, for both seats, which `agent.py` plays.
"""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from agent import info_state

import arena

GAME = "kuhn_poker"
UNIFORM = [0.5, 0.5]

Policy = dict[str, list[float]]


def save(policy: Policy, file: Path) -> str:
    """Write a policy, and return the spec of the agent that plays it."""
    file.write_text(json.dumps(policy))
    return f'"{Path(__file__).parent}"(policy="{file}")'


def best_response(env, mixture: dict[str, float], episodes: int, seed: int) -> Policy:
    """Monte Carlo control: each action's mean return, when later actions are the greedy ones."""
    rng = np.random.default_rng(seed)
    values, visits = defaultdict(lambda: np.zeros(2)), defaultdict(lambda: np.zeros(2))
    env.reset(seed=seed, options={"opponent": mixture})
    for _ in range(episodes):
        (observation, _), path, over = env.reset(), [], False
        while not over:
            key, action = info_state(observation), rng.integers(2)
            path.append((key, action))
            observation, reward, over, _, _ = env.step(action)
        for key, action in reversed(path):
            visits[key][action] += 1
            values[key][action] += (reward - values[key][action]) / visits[key][action]
            reward = values[key].max()
    return {key: np.eye(2)[value.argmax()].tolist() for key, value in values.items()}


def nash_mixture(specs: list[str], db: Path, games: int, seed: int) -> dict[str, float]:
    """Each spec's weight in the empirical game's equilibrium. Only new pairs are played."""
    agents = [{"name": str(number), "use": spec} for number, spec in enumerate(specs)]
    config = {"game": GAME, "agents": agents, "games": games, "seed": seed, "isolation": "inline"}
    arena.run_tournament({"name": "psro", **config}, db=db, workers=1)
    (table,) = arena.crosstable(db, tournament="psro")
    return {specs[int(row.agent)]: row.nash_weight for row in table.agents}


def as_one_policy(policies: list[Policy], weights: list[float]) -> Policy:
    """The table that plays as the mixture does (Kuhn's theorem).

    In each information state, a policy counts by its weight and its own chance of getting there.
    """
    game, table = arena.load_game(GAME), {}

    def walk(state: arena.State, reach: np.ndarray) -> None:  # reach: [players, policies]
        if state.actors == (arena.CHANCE,):
            for card, _ in state.chance_outcomes():
                walk(state.apply(card), reach)
        elif state.actors and reach[player := state.actors[0]].any():
            key = info_state(game.encode(state.observe(player), player))
            chances = np.array([policy.get(key, UNIFORM) for policy in policies])
            table[key] = np.average(chances, axis=0, weights=reach[player]).tolist()
            for action in state.legal_actions(player):
                after = reach.copy()
                after[player] *= chances[:, action]
                walk(state.apply(action), after)

    walk(game.start(), np.array([weights, weights]))
    return table


def exploitability(spec: str) -> float:
    command = [sys.executable, "-m", "arena", "exploitability", spec, "--game", GAME]
    return json.loads(subprocess.check_output([*command, "--format", "json"]))["exploitability"]


def train(out: Path, iterations: int, episodes: int, games: int, seed: int) -> None:
    out.mkdir(parents=True)  # An earlier run's policies would join this one's crosstable.
    population: dict[str, Policy] = {save({}, out / "0.json"): {}}
    mixture = dict.fromkeys(population, 1.0)
    with arena.gymnasium_env(GAME, mixture) as env:
        for iteration in range(iterations + 1):
            if iteration:
                policy = best_response(env, mixture, episodes, seed + iteration)
                population[save(policy, out / f"{iteration}.json")] = policy
                mixture = nash_mixture(list(population), out / "psro.db", games, seed)
            merged = as_one_policy([population[spec] for spec in mixture], list(mixture.values()))
            gap = exploitability(save(merged, out / "mixture.json"))
            print(f"iteration {iteration}: exploitability {gap:.3f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default="psro", help="a new folder")
    parser.add_argument("--iterations", type=int, default=8)
    parser.add_argument("--episodes", type=int, default=3000, help="for each best response")
    parser.add_argument("--games", type=int, default=400, help="for each pair of policies")
    parser.add_argument("--seed", type=int, default=0)
    train(**vars(parser.parse_args()))
