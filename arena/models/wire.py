"""The few fields of TensorFlow Serving's messages that a client needs.

The official stubs import TensorFlow, which would cost every agent's process ten seconds and
hundreds of megabytes. These classes have the same field numbers, and so the same bytes.
"""

import re
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from numpy.typing import NDArray

from arena.core.arrays import Float32Array

PREDICTION_SERVICE = "tensorflow.serving.PredictionService"
MODEL_SERVICE = "tensorflow.serving.ModelService"
MAX_MESSAGE_BYTES = 256 * 2**20

MANIFEST_SIGNATURE = "arena_manifest"
"""Answers `manifest`, the text of the version's manifest, for each number in `request`."""
DIGEST_HEADER = "arena-manifest-sha256"
"""Makes Arena's server refuse a request if the version is no longer the one that was pinned."""
UNKNOWN_MODEL = "no model named"
"""How Arena's server starts its answer to a wrong name. TensorFlow Serving cannot tell one."""

DT_FLOAT = 1
AVAILABLE = 30
END = 50

_VARINT = re.compile(rb"[\x80-\xff]*[\x00-\x7f]")

# Each field is a number and a type, in a list if it repeats. A map is a list of entries, an
# enumeration is an integer, and packed floats are their bytes: so they all are on the wire.
_MESSAGES: dict[str, dict[str, tuple[int, str | list[str]]]] = {
    "Dimension": {"size": (1, "int64")},
    "Shape": {"dim": (2, ["Dimension"])},
    "Tensor": {
        "dtype": (1, "int32"),
        "tensor_shape": (2, "Shape"),
        "tensor_content": (4, "bytes"),
        "float_val": (5, "bytes"),
        "string_val": (8, ["bytes"]),
    },
    "Entry": {"key": (1, "string"), "value": (2, "Tensor")},
    "Version": {"value": (1, "int64")},
    "ModelSpec": {
        "name": (1, "string"),
        "version": (2, "Version"),
        "signature_name": (3, "string"),
    },
    "PredictRequest": {"model_spec": (1, "ModelSpec"), "inputs": (2, ["Entry"])},
    "PredictResponse": {"outputs": (1, ["Entry"])},
    "StatusRequest": {"model_spec": (1, "ModelSpec")},
    "Problem": {"error_message": (2, "string")},
    "VersionStatus": {"version": (1, "int64"), "state": (2, "int32"), "status": (3, "Problem")},
    "StatusResponse": {"model_version_status": (1, ["VersionStatus"])},
}


def _make_classes() -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="wire.proto", syntax="proto3")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for field_name, (number, kind) in fields.items():
            field = message.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if isinstance(kind, list) else field.LABEL_OPTIONAL
            kind = kind[0] if isinstance(kind, list) else kind
            if kind in _MESSAGES:
                field.type, field.type_name = field.TYPE_MESSAGE, kind
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    classes: dict[str, Any] = message_factory.GetMessages([file], descriptor_pool.DescriptorPool())
    return classes


_classes = _make_classes()
PredictRequest, PredictResponse = _classes["PredictRequest"], _classes["PredictResponse"]
StatusRequest, StatusResponse = _classes["StatusRequest"], _classes["StatusResponse"]


def write_floats(tensor: Any, array: NDArray[Any]) -> None:
    tensor.dtype = DT_FLOAT
    for size in array.shape:
        tensor.tensor_shape.dim.add(size=size)
    tensor.tensor_content = np.asarray(array, "<f4").tobytes()


def read_floats(tensor: Any) -> Float32Array:
    flat = np.frombuffer(tensor.tensor_content or tensor.float_val, "<f4")
    return flat.reshape([dimension.size for dimension in tensor.tensor_shape.dim]).copy()


def read_string(tensor: Any) -> bytes:
    """The value of a tensor of one string. In `tensor_content`, its length precedes it."""
    packed: bytes = tensor.tensor_content
    return _VARINT.sub(b"", packed, 1) if packed else b"".join(tensor.string_val)
