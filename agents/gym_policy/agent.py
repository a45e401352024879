"""Enters the policy that `train.py` learns: agents/gym_policy(weights=weights.npy)."""

from pathlib import Path

import numpy as np

import arena


class GymPolicy(arena.Agent):
    needs = ("encode",)

    def __init__(self, weights: Path) -> None:
        self.weights = np.load(weights)

    def act(self, turn: arena.Turn) -> int:
        # `encode` gives exactly the observation that the environment showed in training.
        features = np.append(turn.game.encode(turn.observation, turn.player), 1)
        logits = self.weights @ features
        return max(turn.legal_actions, key=lambda action: logits[action])
