"""Plays a table that `train.py` writes: agents/psro(policy=psro/mixture.json)."""

import json
from pathlib import Path

import numpy as np

import arena


def info_state(encoding: np.ndarray) -> str:
    """The table's key for a one-hot encoding: the places of its ones."""
    return str(np.flatnonzero(encoding).tolist())


class TablePolicy(arena.Agent):
    needs = ("encode",)
    reusable = True

    def __init__(self, policy: Path) -> None:
        self.table = json.loads(policy.read_text())

    def exact_policy(self, turn: arena.Turn) -> list[float]:
        key = info_state(turn.game.encode(turn.observation, turn.player))
        return self.table.get(key, [0.5, 0.5])

    def act(self, turn: arena.Turn) -> int:
        return int(turn.rng.random() < self.exact_policy(turn)[1])
