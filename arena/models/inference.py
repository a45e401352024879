"""Running a trained network on LiteRT, which needs neither TensorFlow nor the network's code."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from arena.core.arrays import Float32Array
from arena.core.errors import GameError, InputError, MachineError
from arena.core.game import Game
from arena.core.model_server.address import Address, is_address, parse_address
from arena.models.folder import (
    DEFAULT_SIGNATURE,
    MANIFEST_FILE,
    Manifest,
    locate,
    read_file,
    read_manifest,
)

Function = Callable[..., dict[str, Float32Array]]
"""A `Graph`, or a `ServedGraph`."""

_Views = dict[str, Callable[[], Float32Array]]
_Prepared = tuple[Callable[[], None], _Views, _Views]
"""What runs an interpreter, and what gives a view of each of its inputs and outputs."""

CACHED_MODELS = 32
INT8_FROM_BYTES = 2**20
STDERR = 2


class Evaluation(NamedTuple):
    """A network's answer for a batch of positions."""

    logits: Float32Array
    """(batch, actions). Illegal actions are not masked."""
    values: Float32Array
    """(batch,): the return that the player whose view was encoded expects."""
    memory: Float32Array | None
    """(batch, width): what a recurrent network carries to that player's next turn."""


class Graph:
    """One LiteRT file, from named batches to named batches. It is not thread-safe."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._interpreters: dict[int, _Prepared] = {}

    def __call__(self, **batches: Float32Array) -> dict[str, Float32Array]:
        """A batch's rows may be flattened. An input that is left out is zero."""
        # Resizing costs more than running, so there is an interpreter for each power of two.
        count = len(next(iter(batches.values())))
        size = 1 << max(count - 1, 0).bit_length()
        if size not in self._interpreters:
            self._interpreters[size] = self._prepare(size)
        invoke, inputs, outputs = self._interpreters[size]
        for name, view in inputs.items():
            rows = view()[:count]
            rows[:] = batches[name].reshape(rows.shape) if name in batches else 0
        del rows  # LiteRT refuses to run while a view of its memory is alive.
        invoke()
        return {name: view()[:count].copy() for name, view in outputs.items()}

    @cached_property
    def in_int8(self) -> Graph:
        """The same network with its dense layers in int8, if it is large enough to gain by that."""
        if len(self._content) < INT8_FROM_BYTES:
            return self
        from arena.models.quantise import quantise

        return Graph(quantise(self._content))

    def _prepare(self, size: int) -> _Prepared:
        _silence_startup_message(self._content)
        interpreter = Interpreter(model_content=self._content, num_threads=1)
        signature = interpreter.get_signature_runner()
        inputs, outputs = signature.get_input_details(), signature.get_output_details()
        del signature  # It holds a reference that would forbid allocation.
        for details in inputs.values():
            interpreter.resize_tensor_input(details["index"], [size, *details["shape"][1:]])
        interpreter.allocate_tensors()
        for details in inputs.values():
            interpreter.tensor(details["index"])().fill(0)
        return (
            interpreter.invoke,
            {name: interpreter.tensor(details["index"]) for name, details in inputs.items()},
            {name: interpreter.tensor(details["index"]) for name, details in outputs.items()},
        )


class Runner:
    """Evaluates batches with one exported policy and value network."""

    def __init__(self, content: bytes) -> None:
        self._graph = Graph(content)

    def __call__(self, encodings: Float32Array, memory: Float32Array | None = None) -> Evaluation:
        return _evaluate(self._graph, encodings, memory)


_silenced = threading.Event()


def _silence_startup_message(content: bytes) -> None:
    """Discard the line that LiteRT prints to stderr once a process. No setting turns it off."""
    if _silenced.is_set():
        return
    _silenced.set()
    stderr = os.dup(STDERR)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), STDERR)
        Interpreter(model_content=content, num_threads=1).allocate_tensors()
    finally:
        os.dup2(stderr, STDERR)
        os.close(stderr)


@dataclass(frozen=True)
class Model:
    """One version of a trained network."""

    manifest: Manifest
    _graph: Function
    _return_scale: float

    @property
    def recurrent(self) -> bool:
        return "memory" in self.manifest.signatures[DEFAULT_SIGNATURE]["inputs"]

    def evaluate(self, encodings: Float32Array, memory: Float32Array | None = None) -> Evaluation:
        """Policy logits and values for a batch of `game.encode` results, flattened or not.

        A recurrent model takes the `memory` of the same player's last turn: None at first.
        """
        found = _evaluate(self._graph, encodings, memory)
        if self._return_scale == 1:
            return found
        return found._replace(values=found.values * np.float32(self._return_scale))


def in_int8(model: Model) -> Model:
    """The model with its network in int8, unless that is small or is on a server."""
    graph = model._graph
    return replace(model, _graph=graph.in_int8) if isinstance(graph, Graph) else model


def encode(game: Game, observation: Any, player: int) -> Float32Array:
    """`game.encode`, flattened. An error or a wrong size raises `GameError`: no agent caused it."""
    try:
        return game.encode(observation, player).reshape(prod(game.encoding_shape))
    except (MachineError, MemoryError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise GameError(f"the game {game} failed in `encode`: {cause}") from error


def return_scale(game: Game) -> float:
    """What returns are divided by in training, so that a network's values lie in [-1, 1]."""
    return float(max(map(abs, game.return_bounds)))


def load(model: str | Path, game: Game) -> Model:
    """The network in a folder (its newest version), `folder@12`, a shipped model or a server.

    Raises `InputError` if it is damaged, or is for another game. Loading again is nearly free.
    """
    manifest, graphs = load_graphs(model, game)
    if DEFAULT_SIGNATURE not in graphs:
        raise InputError(
            f"{model} holds no policy and value network: {manifest.algorithm} does not train one"
        )
    return Model(manifest, graphs[DEFAULT_SIGNATURE], return_scale(game))


def load_graphs(model: str | Path, game: Game) -> tuple[Manifest, Mapping[str, Function]]:
    """The manifest of what `load` would load, and a function for each of its signatures.

    `grpc://HOST:PORT/NAME@12` waits until the server has that version.
    """
    if is_address(model):
        manifest, graphs = _connect(parse_address(model))
    else:
        file = locate(model, game) / MANIFEST_FILE
        manifest, graphs = _read(file.parent, file.read_bytes() if file.is_file() else b"")
    manifest.check_game(game, model)
    for signature in manifest.signatures.values():
        shape = signature["inputs"].get("encoding")
        if shape is not None and shape != list(game.encoding_shape):
            raise InputError(
                f"{model} takes an encoding of shape {shape}, but {game} now gives "
                f"{list(game.encoding_shape)}. Train it again."
            )
    return manifest, graphs


@lru_cache(CACHED_MODELS)
def _read(path: Path, _manifest_bytes: bytes) -> tuple[Manifest, Mapping[str, Function]]:
    """The manifest's bytes are in the cache's key, as a path may come to hold another model."""
    manifest = read_manifest(path)
    files = {name: signature["file"] for name, signature in manifest.signatures.items()}
    return manifest, {name: Graph(read_file(path, manifest, file)) for name, file in files.items()}


def _connect(address: Address) -> tuple[Manifest, Mapping[str, Function]]:
    from arena.models.client import ServedGraph, look_up

    pinned, manifest = look_up(address)
    signatures = manifest.signatures.items()
    return manifest, {name: ServedGraph(pinned, name, shapes) for name, shapes in signatures}


def _evaluate(graph: Function, encodings: Float32Array, memory: Float32Array | None) -> Evaluation:
    found = (
        graph(encoding=encodings) if memory is None else graph(encoding=encodings, memory=memory)
    )
    return Evaluation(found["logits"], found["value"], found.get("next_memory"))
