"""Data augmentation by a game's symmetries."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.core.errors import running_rules
from arena.core.game import Game


class Symmetries:
    """A game's symmetries, or the identity alone if it has none or they are not `wanted`."""

    def __init__(self, game: Game, wanted: bool = True) -> None:
        identity = np.arange(prod(game.encoding_shape)), np.arange(game.action_count)
        with running_rules(game):
            self.forms = game.symmetries() if wanted and game.offers("symmetries") else [identity]

    def shuffle(
        self, rng: np.random.Generator, encodings: NDArray[Any], *by_action: NDArray[Any]
    ) -> tuple[NDArray[Any], ...]:
        """Flat encodings and (rows, actions) arrays, with each row moved by a random symmetry."""
        drawn = rng.integers(len(self.forms), size=len(encodings))
        moved = [array.copy() for array in (encodings, *by_action)]
        for number, (cells, actions) in enumerate(self.forms[1:], 1):
            rows = np.flatnonzero(drawn == number)
            for array, order in zip(moved, [cells, *[actions] * len(by_action)], strict=True):
                array[rows] = array[rows].take(order, axis=-1)
        return tuple(moved)
