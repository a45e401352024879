"""Optimisers, and the schedules of their learning rates."""

from math import cos, pi
from typing import Any

import keras
import tensorflow as tf

from arena.learning.networks.policy_value import Tensor
from arena.learning.run.options import OptimiserName, Options

EPSILON = 1e-6
MOMENTUM = 0.9
RMSPROP_DECAY = 0.99


def learning_rate(options: Options, progress: float) -> float:
    """The rate when this share of the budget is spent."""
    shares = {"constant": 1, "linear": 1 - progress, "cosine": (1 + cos(pi * progress)) / 2}
    return options.learning_rate * shares[options.schedule]


class Optimiser:
    """Clipped steps of a Keras optimiser on some of a network's weights."""

    def __init__(self, name: OptimiserName, options: Options, weights: list[Any]) -> None:
        self._options, self._weights = options, weights
        self._keras = {
            "adam": lambda: keras.optimizers.Adam(epsilon=EPSILON),
            "rmsprop": lambda: keras.optimizers.RMSprop(rho=RMSPROP_DECAY, epsilon=EPSILON),
            "sgd": lambda: keras.optimizers.SGD(momentum=MOMENTUM),
        }[name]()
        self._keras.build(weights)
        self.state: list[Any] = list(self._keras.variables)
        """What a checkpoint must hold."""

    def anneal(self, progress: float, scale: float = 1.0) -> None:
        self._keras.learning_rate = scale * learning_rate(self._options, progress)

    def descend(self, tape: tf.GradientTape, loss: Tensor) -> Tensor:
        """Take one step down the loss, and return the gradient's norm before clipping."""
        gradients = tape.gradient(loss, self._weights)
        gradients, norm = tf.clip_by_global_norm(gradients, self._options.max_gradient_norm)
        self._keras.apply(gradients, self._weights)
        return norm
