"""Exporting a network to LiteRT in microseconds, so that rollouts run on LiteRT too.

TensorFlow's converter takes about a second. It is run once, on weights that each hold their own
index, which shows where in the file every weight ends up. Later exports only fill those places.
"""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from arena.core.arrays import BoolArray, Float32Array, IntpArray
from arena.core.errors import ArenaError, InputError
from arena.learning.networks.policy_value import Export, Trainable, assign_flat
from arena.models.inference import Graph

MARK = 0xC9
"""The top byte of a marked weight. It means less than -500,000, which no constant is."""
INDEX_BITS = 24
PROBES = 4


@dataclass(frozen=True)
class Template:
    """A network's LiteRT file, as 32-bit words, and which weight belongs in which word."""

    words: Float32Array
    places: IntpArray
    sources: IntpArray
    signature: dict[str, Any]
    """Its entry in a manifest's `signatures`."""

    def fill(self, flat_weights: Float32Array) -> bytes:
        self.words[self.places] = flat_weights[self.sources]
        return self.words.tobytes()


def make_templates(network: Trainable) -> dict[str, Template]:
    """A template for each of the network's files, by the file's name."""
    weights = network.flat_weights().numpy()
    if len(weights) >= 1 << INDEX_BITS:
        raise InputError(
            f"the network has {len(weights):,} weights, and the limit is {1 << INDEX_BITS:,}. "
            "Lower width or depth."
        )
    templates = {
        each.file: _make_template(network, each, len(weights)) for each in network.exports()
    }
    assign_flat(network.trainable_variables, weights)
    return templates


def trace(export: Export) -> Any:
    """The export as a concrete TensorFlow function, for batches of any size."""
    shapes = export.inputs.items()
    specs = {name: tf.TensorSpec([None, *shape], name=name) for name, shape in shapes}
    return tf.function(export.function, autograph=False).get_concrete_function(**specs)


def _make_template(network: Trainable, export: Export, count: int) -> Template:
    marked = np.arange(count, dtype=np.uint32) | np.uint32(MARK << INDEX_BITS)
    assign_flat(network.trainable_variables, marked.view(np.float32))
    content, signature = _convert(network, export)
    words = np.frombuffer(content + bytes(-len(content) % 4), np.uint32)
    places = np.flatnonzero(_in_tensors(words) & (words >> INDEX_BITS == MARK))
    sources = (words[places] & ((1 << INDEX_BITS) - 1)).astype(np.intp)
    template = Template(words.view(np.float32).copy(), places, sources, signature)
    _verify(template, network, export, count)
    return template


def _convert(network: Trainable, export: Export) -> tuple[bytes, dict[str, Any]]:
    function = trace(export)
    inputs = {name: list(shape) for name, shape in export.inputs.items()}
    outputs = {
        name: tensor.shape[1:].as_list() for name, tensor in function.structured_outputs.items()
    }
    owner = tf.Module()
    owner.weights = [weight.value for weight in network.weights]
    logging.getLogger("absl").setLevel(logging.ERROR)
    content = tf.lite.TFLiteConverter.from_concrete_functions([function], owner).convert()
    return content, {"file": export.file, "inputs": inputs, "outputs": outputs}


def _in_tensors(words: NDArray[np.uint32]) -> BoolArray:
    """Which of a LiteRT file's words are the data of a constant tensor."""
    inside = np.zeros(len(words), np.bool_)
    model = schema.Model.GetRootAs(words.view(np.uint8).data)
    graph = model.Subgraphs(0)
    for tensor in map(graph.Tensors, range(graph.TensorsLength())):
        if (buffer := model.Buffers(tensor.Buffer())).DataLength():
            first = (buffer.DataAsNumpy().ctypes.data - words.ctypes.data) // words.itemsize
            inside[first : first + buffer.DataLength() // words.itemsize] = True
    return inside


def _verify(template: Template, network: Trainable, export: Export, count: int) -> None:
    """Check a template against the network. It is wrong if the converter changed any weight."""
    rng = np.random.default_rng(0)
    weights = rng.normal(0, 0.05, count).astype(np.float32)
    inputs = {name: rng.random((PROBES, *each), np.float32) for name, each in export.inputs.items()}
    assign_flat(network.trainable_variables, weights)
    found = Graph(template.fill(weights))(**inputs)
    for name, wanted in export.function(**inputs).items():
        if not np.abs(found[name] - wanted.numpy()).max() <= 0.01 * np.abs(found[name]).max():
            raise ArenaError(f"TensorFlow {tf.__version__} exports this network wrongly to LiteRT")
