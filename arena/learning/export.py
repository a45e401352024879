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

from arena.core.errors import ArenaError, InputError
from arena.learning.networks import Network, Tensor, assign_flat
from arena.models.inference import Floats, Runner

MARK = 0xC9
"""The top byte of a marked weight. It means less than -500,000, which no constant is."""
INDEX_BITS = 24
PROBES = 4


@dataclass(frozen=True)
class Template:
    """A network's LiteRT file, as 32-bit words, and which weight belongs in which word."""

    words: Floats
    places: NDArray[np.intp]
    sources: NDArray[np.intp]
    signature: dict[str, dict[str, list[int]]]

    def fill(self, flat_weights: Floats) -> bytes:
        self.words[self.places] = flat_weights[self.sources]
        return self.words.tobytes()


def make_template(network: Network) -> Template:
    weights = network.flat_weights().numpy()
    if len(weights) >= 1 << INDEX_BITS:
        raise InputError(
            f"the network has {len(weights):,} weights, and the limit is {1 << INDEX_BITS:,}. "
            "Lower width or depth."
        )
    marked = np.arange(len(weights), dtype=np.uint32) | np.uint32(MARK << INDEX_BITS)
    assign_flat(network.trainable_variables, marked.view(np.float32))
    content, signature = _convert(network)
    words = np.frombuffer(content + bytes(-len(content) % 4), np.uint32)
    places = np.flatnonzero(_in_tensors(words) & (words >> INDEX_BITS == MARK))
    sources = (words[places] & ((1 << INDEX_BITS) - 1)).astype(np.intp)
    template = Template(words.view(np.float32).copy(), places, sources, signature)
    _verify(template, network, len(weights))
    assign_flat(network.trainable_variables, weights)
    return template


def _convert(network: Network) -> tuple[bytes, dict[str, dict[str, list[int]]]]:
    def play(encoding: Tensor, memory: Tensor = None) -> dict[str, Tensor]:
        logits, value, memory = network.call(encoding, memory)
        return {"logits": logits, "value": value} | ({"next_memory": memory} if recurrent else {})

    recurrent = network.memory_width > 0
    inputs: dict[str, Any] = {"encoding": list(network.encoding_shape)}
    inputs |= {"memory": [network.memory_width]} if recurrent else {}
    specs = {name: tf.TensorSpec([None, *shape], name=name) for name, shape in inputs.items()}
    function = tf.function(play, autograph=False).get_concrete_function(**specs)
    outputs = {
        name: tensor.shape[1:].as_list() for name, tensor in function.structured_outputs.items()
    }
    owner = tf.Module()
    owner.weights = [weight.value for weight in network.weights]
    logging.getLogger("absl").setLevel(logging.ERROR)
    content = tf.lite.TFLiteConverter.from_concrete_functions([function], owner).convert()
    return content, {"inputs": inputs, "outputs": outputs}


def _in_tensors(words: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Which of a LiteRT file's words are the data of a constant tensor."""
    inside = np.zeros(len(words), np.bool_)
    model = schema.Model.GetRootAs(words.view(np.uint8).data)
    graph = model.Subgraphs(0)
    for tensor in map(graph.Tensors, range(graph.TensorsLength())):
        if (buffer := model.Buffers(tensor.Buffer())).DataLength():
            first = (buffer.DataAsNumpy().ctypes.data - words.ctypes.data) // words.itemsize
            inside[first : first + buffer.DataLength() // words.itemsize] = True
    return inside


def _verify(template: Template, network: Network, count: int) -> None:
    """A converter that did arithmetic on the weights would make the template wrong."""
    rng = np.random.default_rng(0)
    weights = rng.normal(0, 0.05, count).astype(np.float32)
    encodings = rng.random((PROBES, *network.encoding_shape), np.float32)
    memory = rng.random((PROBES, network.memory_width), np.float32)
    assign_flat(network.trainable_variables, weights)
    found = Runner(template.fill(weights))(encodings, memory)
    for ours, theirs in zip(found[:2], network(encodings, memory), strict=False):
        if not np.abs(ours - theirs.numpy()).max() <= 0.01 * np.abs(ours).max():
            raise ArenaError(f"TensorFlow {tf.__version__} exports this network wrongly to LiteRT")
