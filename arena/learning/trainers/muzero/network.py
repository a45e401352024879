"""MuZero's three networks: representation, recurrent dynamics and prediction."""

from dataclasses import dataclass
from math import prod, sqrt
from typing import Annotated, Any, Literal, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from pydantic import Field

from arena.core.game import Game
from arena.learning.networks.policy_value import POLICY_VARIANCE, Export, Tensor, Trainable
from arena.learning.networks.torsos import make_torso
from arena.learning.run.options import Options
from arena.learning.trainers.muzero.support import from_logits, make_atoms
from arena.models.inference import return_scale
from arena.search.muzero.search import INITIAL, RECURRENT

LEAST_RANGE = 1e-5
IMPOSSIBLE_LOGIT = -100.0
ACTION_GAIN = 4.0
"""The length of an action's vector, which must not be swamped by the hidden state."""


@dataclass(frozen=True, kw_only=True)
class NetworkOptions(Options):
    """The options of `muzero` that shape its dynamics and its heads."""

    cell: Literal["gru", "lstm"] = "gru"
    hidden_size: Annotated[int, Field(ge=2, le=1024)] = 96
    """The cell's units. The layers before and after it have twice as many."""
    action_embedding: Annotated[int, Field(ge=0, le=1024)] = 0
    """The length of an action's learned vector. With 0, actions stay one-hot."""
    support_size: Annotated[int, Field(ge=1, le=300)] = 2
    """Atoms on each side of zero, in a distribution of values or rewards."""


class Transition(NamedTuple):
    """The dynamics network's output for a move. Seats count on from the player who made it."""

    hidden_states: Tensor
    reward_logits: Tensor
    """(batch, seats, atoms)."""
    mover_logits: Tensor
    """(batch, seats): who moves next."""


class MuZeroNetwork(Trainable):
    """A hidden state stands for a position as its mover sees it. An LSTM's is both its vectors."""

    def __init__(self, game: Game, options: NetworkOptions) -> None:
        super().__init__(game, options)
        cell, hidden_size, embedded = options.cell, options.hidden_size, options.action_embedding
        self.action_count = game.action_count
        self.atoms = make_atoms(return_scale(game), options.support_size)
        self.vectors = 2 if cell == "lstm" else 1
        self.state_size = self.vectors * hidden_size
        dense, make_cell = keras.layers.Dense, getattr(keras.layers, f"{cell.upper()}Cell")

        def layer(name: str) -> Any:
            return dense(2 * hidden_size, "relu", name=name)

        def head(name: str, units: int) -> Any:
            small = keras.initializers.VarianceScaling(POLICY_VARIANCE)
            return dense(units, kernel_initializer=small, name=name)

        self.torso = make_torso("trunk", game, options)
        self.representation = dense(self.state_size, name="representation")
        self.embedding = None
        if embedded:
            start = keras.initializers.RandomNormal(stddev=ACTION_GAIN / sqrt(embedded))
            self.embedding = dense(
                embedded, use_bias=False, kernel_initializer=start, name="embedding"
            )
        self.dynamics = layer("dynamics")
        self.cell = make_cell(hidden_size, name=cell)
        self.reward_head = head("reward", game.players * len(self.atoms))
        self.mover_head = head("mover", game.players)
        self.prediction = layer("prediction")
        self.policy_head = head("policy", game.action_count)
        self.value_head = head("value", game.players * len(self.atoms))
        self.decoder = head("decoder", prod(self.encoding_shape))
        self(tf.zeros((1, *self.encoding_shape)), tf.zeros((1, game.action_count)))

    def call(self, encodings: Tensor, actions: Tensor) -> tuple[Tensor, ...]:
        """One pass through every layer, which is how Keras builds them."""
        hidden_states = self.advance(self.represent(encodings), actions).hidden_states
        return *self.predict(hidden_states), self.decoder(hidden_states)

    def represent(self, encodings: Tensor) -> Tensor:
        features = self.torso(tf.reshape(encodings, (-1, *self.encoding_shape)))
        return normalise(tf.split(self.representation(features), self.vectors, 1))

    def advance(self, hidden_states: Tensor, actions: Tensor) -> Transition:
        """`actions` is one-hot."""
        actions = ACTION_GAIN * actions if self.embedding is None else self.embedding(actions)
        move = self.dynamics(tf.concat([hidden_states, actions], 1))
        _, vectors = self.cell(move, tf.split(hidden_states, self.vectors, 1))
        rewards = self._by_seat(self.reward_head(move))
        return Transition(normalise(vectors), rewards, self.mover_head(move))

    def predict(self, hidden_states: Tensor) -> tuple[Tensor, Tensor]:
        """Policy logits (batch, actions), and value logits (batch, seats, atoms)."""
        features = self.prediction(hidden_states)
        return self.policy_head(features), self._by_seat(self.value_head(features))

    def exports(self) -> list[Export]:
        def initial_inference(encoding: Tensor) -> dict[str, Tensor]:
            # No move has been made, so the reward is surely 0 and the mover is surely the same.
            hidden_states = self.represent(encoding)
            zeros = tf.zeros_like(hidden_states[:, :1])
            rewards = _certain(np.tile(self.atoms == 0, (self.players, 1)))
            movers = _certain(np.arange(self.players) == 0)
            start = Transition(hidden_states, zeros[..., None] + rewards, zeros + movers)
            return self._outputs(start) | {"reward": tf.zeros_like(start.mover_logits)}

        def recurrent_inference(hidden_state: Tensor, action: Tensor) -> dict[str, Tensor]:
            return self._outputs(self.advance(hidden_state, action))

        position = {"encoding": self.encoding_shape}
        move = {"hidden_state": [self.state_size], "action": [self.action_count]}
        return [
            Export(INITIAL, f"{INITIAL}.tflite", initial_inference, position),
            Export(RECURRENT, f"{RECURRENT}.tflite", recurrent_inference, move),
        ]

    def _outputs(self, transition: Transition) -> dict[str, Tensor]:
        policy_logits, value_logits = self.predict(transition.hidden_states)
        return {
            "value": from_logits(value_logits, self.atoms),
            "value_logits": value_logits,
            "reward": from_logits(transition.reward_logits, self.atoms),
            "reward_logits": transition.reward_logits,
            "policy_logits": policy_logits,
            "mover_logits": transition.mover_logits,
            "hidden_state": transition.hidden_states,
        }

    def _by_seat(self, logits: Tensor) -> Tensor:
        return tf.reshape(logits, (-1, self.players, len(self.atoms)))


def normalise(vectors: list[Tensor]) -> Tensor:
    """Stretch each row of each vector to run from -1 to 1, and join them."""
    stretched = []
    for rows in vectors:
        low, high = tf.reduce_min(rows, 1, keepdims=True), tf.reduce_max(rows, 1, keepdims=True)
        # No constant comes last, as the converter would fold it into the next layer's weights.
        stretched.append((rows - (high + low) / 2) / tf.maximum((high - low) / 2, LEAST_RANGE))
    return tf.concat(stretched, 1)


def _certain(outcome: Any) -> Any:
    return np.where(outcome, 0, IMPOSSIBLE_LOGIT).astype(np.float32)
