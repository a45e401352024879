"""Running someone else's ONNX policy: which input and output is which, and in what shape."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.core.agent import Turn
from arena.core.errors import InputError
from arena.core.extras import import_extra
from arena.core.game import Game
from arena.models.inference import encode

# Importing ONNX Runtime would otherwise start a thread that reports to its maker, after which the
# process could not be forked.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

Array = NDArray[Any]

_MASK = re.compile("mask|legal|valid|avail", re.IGNORECASE)
_POLICY = re.compile("polic|logit", re.IGNORECASE)
_VALUE = re.compile("value", re.IGNORECASE)
_DTYPES = {"float": "float32", "double": "float64"}
"""The element types that NumPy calls otherwise."""
_SMALLEST_PROBABILITY = 1e-38


class OnnxNetwork:
    """An ONNX file, fitted to one game. Raises `InputError` if it cannot be."""

    def __init__(
        self,
        file: Path,
        game: Game,
        channels: str | None = None,
        output: str | None = None,
        probabilities: bool | None = None,
    ) -> None:
        self._name, self._game, self._session = file.name, game, _open_session(file)
        self._input, self._mask = self._find_inputs()
        self._is_transposed, self._row_shape = self._find_layout(channels)
        has_batch = len(self._input.shape) > len(self._row_shape)
        size = self._input.shape[0] if has_batch else 1
        self._batch_size: int | None = size if isinstance(size, int) else None
        """The number of rows that it must be given. None for any."""
        self._has_batch = has_batch
        # An export need not state its outputs' shapes, so they are read from a trial.
        trial = self._try(self._batch_size or 1)
        self._policy = self._find_policy(trial, output)
        self._value = _find_value(trial, self._policy)
        policy = trial[self._policy]
        sums_to_one = (policy >= 0).all() and np.allclose(policy.sum(axis=1), 1, atol=0.005)
        self._probabilities = sums_to_one if probabilities is None else probabilities
        if self._batch_size is None and not self._takes_batches():
            self._batch_size = 1

    def evaluate(self, turns: Sequence[Turn]) -> tuple[list[list[float]], list[float | None]]:
        """For each turn, the logits of its legal actions, and its value if there is one."""
        game, size = self._game, self._batch_size or len(turns)
        # A batch of fixed size is filled up with copies of the last turn.
        padded = [*turns, *[turns[-1]] * (-len(turns) % size)]
        encodings = np.array([encode(game, turn.observation, turn.player) for turn in padded])
        masks = np.zeros((len(padded), game.action_count), bool)
        for mask, turn in zip(masks, padded, strict=True):
            mask[list(turn.legal_actions)] = True
        parts = [
            self._run(encodings[at : at + size], masks[at : at + size])
            for at in range(0, len(padded), size)
        ]
        logits = np.concatenate([part[self._policy] for part in parts], dtype=float)
        if self._probabilities:
            logits = np.log(np.maximum(logits, _SMALLEST_PROBABILITY))
        if np.isnan(logits[masks]).any():
            raise ValueError(f'{self._name} gives NaN in "{self._policy}"')
        values: list[float | None] = [None] * len(padded)
        if self._value:
            values = np.concatenate([part[self._value][:, 0] for part in parts]).tolist()
        count = len(turns)
        return [logits[row, masks[row]].tolist() for row in range(count)], values[:count]

    def _run(self, encodings: Array, masks: Array) -> dict[str, Array]:
        """Each output that has a row for every position, as (batch, width).

        `encodings` is (batch, features), and `masks` is (batch, actions).
        """
        count = len(encodings)
        if self._is_transposed:
            encodings = np.moveaxis(encodings.reshape(count, *self._game.encoding_shape), -1, 1)
        rows = encodings.reshape(count, *self._row_shape)
        feed = {self._input.name: _cast(rows if self._has_batch else rows[0], self._input)}
        if self._mask:
            feed[self._mask.name] = _cast(masks if self._mask.shape[1:] else masks[0], self._mask)
        outputs = zip(self._session.get_outputs(), self._session.run(None, feed), strict=True)
        return {
            node.name: array.reshape(count, -1)
            for node, array in outputs
            if isinstance(array, np.ndarray) and array.size and array.size % count == 0
        }

    def _try(self, count: int) -> dict[str, Array]:
        game = self._game
        encodings = np.random.default_rng(0).integers(2, size=(count, prod(game.encoding_shape)))
        try:
            return self._run(encodings, np.ones((count, game.action_count), bool))
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise InputError(f"{self._name} cannot be run on {game}: {_reason(error)}") from error

    def _takes_batches(self) -> bool:
        """An export may declare any batch size, and yet reshape to the one it was traced with."""
        with suppress(InputError, KeyError):
            return bool(self._try(2)[self._policy].shape[1] == self._game.action_count)
        return False

    def _find_inputs(self) -> tuple[Any, Any]:
        """The input for the encoding, and the one for the mask of legal actions or None."""
        inputs = self._session.get_inputs()
        if len(inputs) == 1:
            return inputs[0], None
        masks = [node for node in inputs if _fits(node.shape, (self._game.action_count,))]
        masks = [node for node in masks if _MASK.search(node.name)] or masks
        if len(inputs) == 2 and len(masks) == 1:
            return next(node for node in inputs if node.name != masks[0].name), masks[0]
        raise InputError(
            f"{self._name} takes {_describe(inputs)}. It should take an encoding, and at most "
            f'also a "mask" of the {self._game.action_count} actions of {self._game}.'
        )

    def _find_layout(self, channels: str | None) -> tuple[bool, tuple[int, ...]]:
        """Whether the planes are moved to the front, and the shape of one position."""
        last, shape = tuple(self._game.encoding_shape), self._input.shape
        first, flat = (last[-1], *last[:-1]), (prod(last),)
        boards = {"last": last, "first": first} if len(last) > 1 else {}
        boards = {key: board for key, board in boards.items() if channels in (None, key)}
        fitting = [key for key, board in boards.items() if _fits(shape, board)]
        if len(fitting) > 1:
            raise InputError(
                f"{self._name} takes {_describe([self._input])}, whose planes could be first or "
                'last. Add channels="first" or channels="last".'
            )
        # For a game whose encoding has two axes, a flat batch would pass for one position.
        if _fits(shape, flat) and not (fitting and len(shape) > len(last)):
            return channels == "first", flat
        if fitting:
            return fitting[0] == "first", boards[fitting[0]]
        shapes = " or ".join(_format(["batch", *one]) for one in (*boards.values(), flat))
        raise InputError(
            f"{self._name} takes {_describe([self._input])}, but {self._game} gives {shapes}"
        )

    def _find_policy(self, trial: dict[str, Array], wanted: str | None) -> str:
        actions = self._game.action_count
        names = [name for name, array in trial.items() if array.shape[1] == actions]
        if wanted:
            names = [name for name in names if name == wanted]
        names = list(filter(_POLICY.search, names)) or names
        if len(names) == 1:
            return names[0]
        if names:
            raise InputError(
                f"{self._name} has several outputs that could be the policy: {', '.join(names)}. "
                f'Name one, as in output="{names[0]}".'
            )
        given = ", ".join(f'{array.shape[1]} in "{name}"' for name, array in trial.items())
        where = f' in "{wanted}"' if wanted else ""
        raise InputError(
            f"{self._name} should give {actions} numbers{where}, one for each action of "
            f"{self._game}, but gives {given or 'none'}"
        )


def _open_session(file: Path) -> Any:
    runtime = import_extra("onnxruntime", "onnx")
    if not file.is_file():
        raise InputError(f"model: {file.name} is not a file. Give a .onnx file.")
    options, threads = runtime.SessionOptions(), os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
    # Idle threads would otherwise spin on the opponent's time.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4  # Its errors are raised, and need not be printed too.
    try:
        return runtime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])
    except Exception as error:
        reason = _reason(error).replace(str(file), file.name)
        raise InputError(f"{file.name} cannot be loaded as ONNX: {reason}") from error


def _find_value(trial: dict[str, Array], policy: str) -> str | None:
    """The output with one real number a position: the only one, or the one that is named so."""
    names = [name for name, one in trial.items() if one.shape[1] == 1 and one.dtype.kind == "f"]
    names = [name for name in names if name != policy]
    names = list(filter(_VALUE.search, names)) or names
    return names[0] if len(names) == 1 else None


def _fits(declared: Sequence[object], row: tuple[int, ...]) -> bool:
    """Whether an input takes such rows, in batches or singly. An axis with no size takes any."""
    sizes = zip(reversed(declared), reversed(row), strict=False)
    agrees = all(size == wanted for size, wanted in sizes if isinstance(size, int))
    return agrees and len(declared) - len(row) in (0, 1)


def _cast(array: Array, node: Any) -> Array:
    element = node.type.removeprefix("tensor(").removesuffix(")")
    return np.ascontiguousarray(array, _DTYPES.get(element, element))


def _describe(nodes: Sequence[Any]) -> str:
    return " and ".join(f'"{node.name}" {_format(node.shape)}' for node in nodes) or "no input"


def _format(shape: Sequence[object]) -> str:
    return f"({', '.join(str(size or '?') for size in shape)})"


def _reason(error: Exception) -> str:
    """ONNX Runtime's message without the error's codes."""
    return " ".join(str(error).split(" : ", 3)[-1].split())
