"""Draws a column by weights that it reads from a file of its own."""

import json
from pathlib import Path

WEIGHTS = json.loads((Path(__file__).parent / "weights.json").read_text())


def act(turn):
    return max(turn.legal_actions, key=lambda column: turn.rng.random() * WEIGHTS[column])
