"""The networks: a torso that suits the game's encoding, under a policy head and a value head."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from math import prod, sqrt
from typing import Any, NamedTuple, TypeAlias

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.game_properties import actions_are_cells
from arena.learning.data.trajectory import Batch
from arena.learning.networks.torsos import choose_kind, choose_width, make_torso, residual_planes
from arena.learning.run.options import Options
from arena.models.folder import DEFAULT_SIGNATURE, NETWORK_FILE

Tensor: TypeAlias = Any

VALUE_UNITS = 32
INITIAL_SIGMA = 0.5
POLICY_VARIANCE = 1e-4
"""Of the heads' initial weights. It is small, so that the first policy is nearly uniform."""


class NoisyDense(keras.layers.Dense):  # type: ignore[misc]
    """A dense layer with factorised Gaussian noise (Fortunato et al., 2018), while training.

    The noise stays as it is until `resample`, so a loss sees the policy that played.
    """

    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        fan_in = input_shape[-1]
        sigma = keras.initializers.Constant(INITIAL_SIGMA / sqrt(fan_in))
        self.kernel_sigma = self.add_weight((fan_in, self.units), sigma, name="kernel_sigma")
        self.bias_sigma = self.add_weight((self.units,), sigma, name="bias_sigma")
        self.noise = self.add_weight((fan_in + self.units,), "zeros", trainable=False, name="noise")

    def resample(self, rng: np.random.Generator) -> None:
        normal = rng.standard_normal(self.noise.shape, np.float32)
        self.noise.assign(np.sign(normal) * np.sqrt(np.abs(normal)))

    def perturbed(self) -> tuple[Tensor, Tensor]:
        """The kernel and the bias under the present noise."""
        inward, outward = self.noise[: -self.units], self.noise[-self.units :]
        kernel = self.kernel + self.kernel_sigma * inward[:, None] * outward
        return kernel, self.bias + self.bias_sigma * outward

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        kernel, bias = self.perturbed() if training else (self.kernel, self.bias)
        return self.activation(tf.matmul(inputs, kernel) + bias)


class Export(NamedTuple):
    """One function of a network, which becomes a LiteRT file and a SavedModel signature."""

    signature: str
    file: str
    function: Callable[..., dict[str, Tensor]]
    """From batches of float32 inputs, given by name, to named batches."""
    inputs: Mapping[str, Sequence[int]]
    """Each input's shape, without the batch."""


class Trainable(keras.Model):  # type: ignore[misc]
    """A network that can be saved and exported. Its layers' names are the keys of `weights.npz`."""

    def __init__(self, game: Game, options: Options) -> None:
        super().__init__(name="network")
        if not game.offers("encode"):
            raise InputError(f"a network needs a game that offers `encode`, and {game} does not")
        _configure(options)
        self.encoding_shape, self.players = tuple(game.encoding_shape), game.players

    def exports(self) -> list[Export]:
        raise NotImplementedError

    def flat_weights(self) -> Tensor:
        """The trainable weights as one vector."""
        return flatten(self.trainable_variables)

    def named_weights(self) -> dict[str, Any]:
        return {"/".join(each.path.split("/")[-2:]): each for each in self.trainable_variables}

    def start_from(self, weights: Mapping[str, NDArray[Any]]) -> None:
        """Take another network's weights. It may lack the noise, or the separate baseline."""
        named = self.named_weights()
        for name, variable in named.items():
            found = weights.get(name, weights.get(name.replace("baseline_", "trunk_")))
            if found is not None and found.shape == variable.shape:
                variable.assign(found)
            elif not name.endswith("_sigma"):
                raise _other_network(name)
        for name in weights.keys() - named.keys():
            if not name.startswith("baseline_") and not name.endswith("_sigma"):
                raise _other_network(name)


class Network(Trainable):
    """Policy logits and a value for the player whose view is encoded.

    With `separate_baseline`, the value has a torso of its own, so that fitting it leaves the
    policy alone. A recurrent network ends each torso with a GRU, and keeps one memory a player.
    With `bounded_value`, a tanh keeps the value between -1 and 1.

    Where actions are the board's cells, a residual network is convolutional throughout: one small
    head gives each cell its logit, and the value comes from the planes' means and maxima.
    """

    def __init__(
        self,
        game: Game,
        options: Options,
        *,
        noisy: bool = False,
        separate_baseline: bool = False,
        bounded_value: bool = False,
    ) -> None:
        super().__init__(game, options)
        kind = choose_kind(game, options)
        width = choose_width(kind, options)
        dense = NoisyDense if noisy else keras.layers.Dense
        names = ["trunk", "baseline"] if separate_baseline else ["trunk"]
        self.on_cells = kind == "residual" and actions_are_cells(game)
        self.torsos = [
            residual_planes(name, self.encoding_shape, width, options.depth, stem=1)
            if self.on_cells
            else make_torso(name, game, options, dense)
            for name in names
        ]
        recurrent = names if kind == "recurrent" else []
        self.cells = [keras.layers.GRUCell(width, name=f"{name}_memory") for name in recurrent]
        self.memory_width = width * len(self.cells)
        small = keras.initializers.VarianceScaling(POLICY_VARIANCE)
        outputs = 1 if self.on_cells else game.action_count
        self.policy_head = dense(outputs, kernel_initializer=small, name="policy")
        self.pass_head = None
        if self.on_cells:
            self.value_layer = keras.layers.Dense(VALUE_UNITS, "relu", name="value_hidden")
            if game.action_count > prod(self.encoding_shape[:2]):
                self.pass_head = keras.layers.Dense(1, kernel_initializer=small, name="pass")
        self.value_head = keras.layers.Dense(
            1, "tanh" if bounded_value else None, kernel_initializer=small, name="value"
        )
        layers = [self.policy_head, *(layer for torso in self.torsos for layer in torso.layers)]
        self.noisy_layers = [layer for layer in layers if isinstance(layer, NoisyDense)]
        self(tf.zeros((1, *self.encoding_shape)), tf.zeros((1, self.memory_width)))

    def call(self, encodings: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """One turn without noise, as it is exported: logits, values and the next memory."""
        features = [torso(encodings, training=False) for torso in self.torsos]
        if self.cells:
            features = self._remember(features, memory)
            memory = tf.concat(features, 1)
        return *self._heads(features, training=False), memory

    def exports(self) -> list[Export]:
        def play(encoding: Tensor, memory: Tensor = None) -> dict[str, Tensor]:
            logits, value, memory = self.call(encoding, memory)
            return {"logits": logits, "value": value} | ({"next_memory": memory} if more else {})

        more = {"memory": [self.memory_width]} if self.memory_width else {}
        inputs = {"encoding": self.encoding_shape, **more}
        return [Export(DEFAULT_SIGNATURE, NETWORK_FILE, play, inputs)]

    def unroll(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Logits (steps, games, actions) and values (steps, games), as they were in play."""
        steps, games = batch.movers.shape
        encodings = tf.reshape(batch.encodings, (steps * games, *self.encoding_shape))
        features = [torso(encodings, training=True) for torso in self.torsos]
        if self.cells:
            features = self._remember_through(features, batch)
        logits, values = self._heads(features, training=True)
        return tf.reshape(logits, (steps, games, -1)), tf.reshape(values, (steps, games))

    def resample_noise(self, rng: np.random.Generator) -> None:
        for layer in self.noisy_layers:
            layer.resample(rng)

    @tf.function(autograph=False)  # type: ignore[untyped-decorator]
    def flat_weights(self, with_noise: bool = False) -> Tensor:
        """The trainable weights as one vector, with the noise added in if it is wanted."""
        perturbed = {}
        for layer in self.noisy_layers if with_noise else ():
            perturbed[id(layer.kernel)], perturbed[id(layer.bias)] = layer.perturbed()
        return flatten([perturbed.get(id(weight), weight) for weight in self.trainable_variables])

    def split_weights(self) -> tuple[list[Any], list[Any]]:
        """The policy's weights and the value's, in a network with a separate baseline."""
        named = self.named_weights()
        of_value = [name for name in named if name.startswith(("baseline_", "value"))]
        return [named[name] for name in named if name not in of_value], [*map(named.get, of_value)]

    def _heads(self, features: list[Tensor], training: bool) -> tuple[Tensor, Tensor]:
        if not self.on_cells:
            logits = self.policy_head(features[0], training=training)
            return logits, tf.reshape(self.value_head(features[-1]), [-1])
        _, rows, columns, width = features[0].shape
        by_cell = self.policy_head(tf.reshape(features[0], (-1, width)), training=training)
        logits = tf.reshape(by_cell, (-1, rows * columns))
        if self.pass_head is not None:
            logits = tf.concat([logits, self.pass_head(_pool(features[0]))], 1)
        return logits, tf.reshape(self.value_head(self.value_layer(_pool(features[-1]))), [-1])

    def _remember(self, features: list[Tensor], memory: Tensor) -> list[Tensor]:
        parts = zip(self.cells, features, tf.split(memory, len(self.cells), 1), strict=True)
        return [cell(inputs, [state])[0] for cell, inputs, state in parts]

    def _remember_through(self, features: list[Tensor], batch: Batch) -> list[Tensor]:
        """Each step reads and writes its mover's memory, and a game's end wipes every player's."""
        memory = batch.memory[0]  # (games, players, width)
        moving = tf.unstack(tf.one_hot(batch.movers, self.players)[..., None])
        going_on = tf.unstack(1 - tf.cast(batch.over, tf.float32)[..., None, None])
        inputs = zip(*(tf.split(each, len(moving)) for each in features), strict=True)
        outputs = []
        for step_inputs, mover, kept in zip(inputs, moving, going_on, strict=True):
            outputs.append(self._remember(list(step_inputs), tf.reduce_sum(mover * memory, 1)))
            memory = kept * (mover * tf.concat(outputs[-1], 1)[:, None] + (1 - mover) * memory)
        return [tf.concat(torso, 0) for torso in zip(*outputs, strict=True)]


def flatten(tensors: list[Tensor]) -> Tensor:
    return tf.concat([tf.reshape(tensor, [-1]) for tensor in tensors], 0)


def assign_flat(variables: list[Any], flat: Tensor) -> None:
    """The inverse of `flatten`."""
    parts = tf.split(flat, [prod(variable.shape) for variable in variables])
    for variable, part in zip(variables, parts, strict=True):
        variable.assign(tf.reshape(part, variable.shape))


def _configure(options: Options) -> None:
    keras.utils.set_random_seed(options.seed)
    with suppress(RuntimeError):  # They are fixed once this process has run anything.
        tf.config.threading.set_intra_op_parallelism_threads(options.threads)
        tf.config.threading.set_inter_op_parallelism_threads(1)


def _pool(planes: Tensor) -> Tensor:
    """Each plane's mean and maximum over the board."""
    _, rows, columns, width = planes.shape
    pools = [
        pool(planes, (rows, columns), 1, "VALID") for pool in (tf.nn.avg_pool2d, tf.nn.max_pool2d)
    ]
    return tf.reshape(tf.concat(pools, 3), (-1, 2 * width))


def _other_network(name: str) -> InputError:
    return InputError(
        f"it is a different network: the two differ at {name}. "
        "Set network, width and depth as `arena models MODEL@VERSION` shows them."
    )
