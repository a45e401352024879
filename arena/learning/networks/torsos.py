"""The layers between a game's encoding and a network's heads."""

from math import prod
from typing import Any

import keras

from arena.core.errors import InputError
from arena.core.game import Game
from arena.learning.run.options import Options

DENSE_WIDTH = 128
FILTERS = 32
PATCH = 4
HEAD_PLANES = 4
LARGEST_DENSE_BOARD = 64


def choose_kind(game: Game, options: Options) -> str:
    shape = game.encoding_shape
    if options.network == "auto":
        return "residual" if len(shape) == 3 and prod(shape[:2]) > LARGEST_DENSE_BOARD else "mlp"
    if options.network == "residual" and len(shape) != 3:
        raise InputError(
            f"network=residual needs an encoding of (rows, columns, planes), and that of {game} "
            f"is {shape}. Use network=mlp."
        )
    return options.network


def choose_width(kind: str, options: Options) -> int:
    return options.width or (FILTERS if kind == "residual" else DENSE_WIDTH)


def make_torso(name: str, game: Game, options: Options, dense: Any = keras.layers.Dense) -> Any:
    """A Keras model from a batch of the game's encodings to a batch of feature vectors."""
    kind = choose_kind(game, options)
    sizes = name, tuple(game.encoding_shape), choose_width(kind, options), options.depth
    if kind == "residual":
        return _residual_torso(*sizes)
    return (_residual_dense_torso if kind == "residual_mlp" else _dense_torso)(dense, *sizes)


def _dense_torso(dense: Any, name: str, shape: tuple[int, ...], width: int, depth: int) -> Any:
    encoding = keras.Input(shape)
    features = keras.layers.Flatten()(encoding)
    for index in range(depth):
        layer = dense(width, "relu", kernel_initializer="he_uniform", name=f"{name}_dense_{index}")
        features = layer(features)
    return keras.Model(encoding, features, name=name)


def _residual_dense_torso(
    dense: Any, name: str, shape: tuple[int, ...], width: int, depth: int
) -> Any:
    """Dense blocks, after one wide convolution if there is a board.

    That gives much of a convolutional torso's head start, at a tenth of its cost on a CPU.
    """

    def connect(label: str, start: str = "he_uniform") -> Any:
        return dense(width, kernel_initializer=start, name=f"{name}_{label}")

    relu = keras.activations.relu
    encoding = keras.Input(shape)
    features = encoding
    if len(shape) == 3 and min(shape[:2]) >= PATCH:
        features = keras.layers.Conv2D(
            -(-width // PATCH), PATCH, kernel_initializer="he_uniform", name=f"{name}_patches"
        )(features)
        features = relu(features)
    features = connect("stem")(keras.layers.Flatten()(features))
    for index in range(depth):
        inner = relu(connect(f"block_{index}_in")(relu(features)))
        features = features + connect(f"block_{index}_out", "zeros")(inner)
    return keras.Model(encoding, relu(features), name=name)


def _residual_torso(name: str, shape: tuple[int, ...], width: int, depth: int) -> Any:
    blocks = residual_planes(name, shape, width, depth, stem=3)
    narrow = keras.layers.Conv2D(
        HEAD_PLANES, 1, activation="relu", kernel_initializer="he_uniform", name=f"{name}_planes"
    )
    return keras.Model(blocks.input, keras.layers.Flatten()(narrow(blocks.output)), name=name)


def residual_planes(name: str, shape: tuple[int, ...], width: int, depth: int, stem: int) -> Any:
    """Each block starts as the identity (Zhang et al., 2019), so no normalisation is needed.

    A `stem` one cell wide hands a cell's own planes to its logit unblurred by its neighbours'.
    """

    def convolve(label: str, size: int = 3, start: str = "he_uniform") -> Any:
        return keras.layers.Conv2D(
            width, size, padding="same", kernel_initializer=start, name=f"{name}_{label}"
        )

    relu = keras.activations.relu
    encoding = keras.Input(shape)
    planes = relu(convolve("stem", stem)(encoding))
    for index in range(depth):
        inner = relu(convolve(f"block_{index}_in")(planes))
        planes = relu(planes + convolve(f"block_{index}_out", start="zeros")(inner))
    return keras.Model(encoding, planes, name=name)
