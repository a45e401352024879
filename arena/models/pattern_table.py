"""The file in which a model folder keeps a pattern policy, which `arena train rollout` makes."""

from __future__ import annotations

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arena.core.arrays import Float32Array
from arena.core.errors import InputError
from arena.core.game import Game
from arena.models.folder import locate, read_file, read_manifest

PATTERNS_FILE = "patterns.npz"


class PatternTable(NamedTuple):
    """The weights of a rollout policy, and what their features were taken from."""

    weights: Float32Array
    on_cells: bool
    encoding_shape: tuple[int, ...]
    features_version: int


def load_table(model: str | Path, game: Game, features_version: int, size: int) -> PatternTable:
    """The table that a folder or `folder@12` holds. Refuses one that is for another game."""
    path = locate(model, game)
    manifest = read_manifest(path)
    manifest.check_game(game, model)
    if PATTERNS_FILE not in manifest.files:
        raise InputError(
            f"{model} holds no rollout policy: {manifest.algorithm} does not train one. "
            f'Train one with: arena train rollout --game "{game}" --out DIR'
        )
    arrays = np.load(io.BytesIO(read_file(path, manifest, PATTERNS_FILE)), allow_pickle=False)
    shape, weights = tuple(arrays["encoding_shape"].tolist()), arrays["weights"]
    wanted = tuple(game.encoding_shape), features_version, (size,)
    if (shape, arrays["features_version"], weights.shape) != wanted:
        raise InputError(f"{model} was trained on other features of {game}. Train it again.")
    return PatternTable(weights, bool(arrays["on_cells"]), shape, features_version)
