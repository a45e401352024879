"""Trains a linear policy by REINFORCE, through Arena's Gymnasium environment.

Any Gymnasium library could stand in for this loop. `agent.py` enters the result.
"""

import argparse

import numpy as np

import arena

LEARNING_RATE = 0.1


def train(game: str, opponent: str, episodes: int, seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    with arena.gymnasium_env(game, opponent) as env:
        features = int(np.prod(env.observation_space.shape)) + 1  # The last is a bias.
        weights = np.zeros((env.action_space.n, features))
        baseline = 0.0
        for episode in range(episodes):
            observation, info = env.reset(seed=seed if episode == 0 else None)
            gradient, over = np.zeros_like(weights), False
            while not over:
                inputs = np.append(observation, 1)
                logits = np.where(info["action_mask"], weights @ inputs, -np.inf)
                odds = np.exp(logits - logits.max())
                odds /= odds.sum()
                action = rng.choice(len(odds), p=odds)
                gradient -= np.outer(odds, inputs)
                gradient[action] += inputs
                observation, reward, over, _, info = env.step(action)
            weights += LEARNING_RATE * (reward - baseline) * gradient
            baseline += 0.01 * (reward - baseline)
    return weights


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="tic_tac_toe")
    parser.add_argument("--opponent", default="random")
    parser.add_argument("--episodes", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="weights.npy")
    options = parser.parse_args()
    np.save(options.out, train(options.game, options.opponent, options.episodes, options.seed))
