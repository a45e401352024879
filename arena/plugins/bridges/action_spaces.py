"""A seat's actions as a Gymnasium space."""

from string import printable
from typing import Any

import numpy as np
from gymnasium import spaces

from arena.core.actions import TextSpace
from arena.core.game import Game

LARGEST = 2**53 - 1
"""The largest whole number that an action may hold. It stands in for a missing bound."""


def action_space(game: Game, player: int) -> Any:
    """Discrete for listed actions, Text, MultiDiscrete for bounded integers, and otherwise Box."""
    if (spec := game.action_spec(player)) is None:
        return spaces.Discrete(game.action_count)
    if isinstance(spec, TextSpace):
        return spaces.Text(spec.max_length, min_length=0, charset=printable)
    low, high = (np.resize(np.array(end, float), spec.shape) for end in (spec.low, spec.high))
    if spec.dtype != "int64":
        return spaces.Box(low.astype(spec.dtype), high.astype(spec.dtype), spec.shape, spec.dtype)
    low, high = np.ceil(low), np.floor(high)
    if spec.shape and np.isfinite(high - low).all():
        return spaces.MultiDiscrete(high - low + 1, start=low)
    low, high = (np.array(end.clip(-LARGEST, LARGEST), np.int64) for end in (low, high))
    return spaces.Box(low, high, spec.shape, np.int64)
