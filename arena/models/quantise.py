"""Dynamic-range int8 for a LiteRT file, without TensorFlow.

Each large dense layer's weights become bytes, with a scale for each output. LiteRT rounds the
layer's input the same way as it runs, row by row, so an answer does not depend on its batch.
"""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

LEAST_WEIGHTS = 4096
"""A smaller layer, such as a head, gains no time and would only lose precision."""
LARGEST = 127
DYNAMIC_RANGE_VERSION = 12
"""Of LiteRT's dense operator: the first that takes a scale for each output."""


def quantise(content: bytes) -> bytes:
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    (graph,) = model.subgraphs
    for operator in graph.operators:
        code = model.operatorCodes[operator.opcodeIndex]
        if code.builtinCode != schema.BuiltinOperator.FULLY_CONNECTED:
            continue
        tensor = graph.tensors[operator.inputs[1]]
        buffer = model.buffers[tensor.buffer]
        is_float = tensor.type == schema.TensorType.FLOAT32 and buffer.data is not None
        if not is_float or np.prod(tensor.shape) < LEAST_WEIGHTS:
            continue
        weights = buffer.data.view(np.float32).reshape(tensor.shape)
        scales = np.maximum(np.abs(weights).max(axis=1), 1e-12) / LARGEST
        # A new buffer, since the converter lets equal tensors share one.
        tensor.type, tensor.buffer = schema.TensorType.INT8, len(model.buffers)
        model.buffers.append(rounded := schema.BufferT())
        rounded.data = np.rint(weights / scales[:, None]).astype(np.int8).view(np.uint8).ravel()
        tensor.quantization = schema.QuantizationParametersT()
        tensor.quantization.scale = scales.astype(np.float32)
        tensor.quantization.zeroPoint = np.zeros(len(scales), np.int64)
        operator.builtinOptions.asymmetricQuantizeInputs = True
        code.version = max(code.version, DYNAMIC_RANGE_VERSION)
    used = {tensor.buffer for tensor in graph.tensors} | {
        one.buffer for one in model.metadata or ()
    }
    for number, buffer in enumerate(model.buffers):
        if number not in used:
            buffer.data = None
    builder = flatbuffers.Builder(len(content) // 2)
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())
