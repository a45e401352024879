"""TensorFlow Serving's `Predict` and `GetModelStatus`, in its own messages."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from math import prod
from typing import Any

import grpc
import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from tensorflow.core.framework import types_pb2
from tensorflow_serving.apis import get_model_status_pb2, predict_pb2

from arena.core.arrays import Float32Array
from arena.core.errors import ArenaError, suggest
from arena.learning.model_server.batching import Arrays
from arena.learning.model_server.versions import Servable, Versions
from arena.models import wire
from arena.models.folder import DEFAULT_SIGNATURE

MAX_ROWS = 65_536
FLOAT_BYTES = 4
MAX_ERROR = 600
"""Characters. An error travels in a header, which gRPC keeps short."""

Code = grpc.StatusCode
VersionStatus = get_model_status_pb2.ModelVersionStatus


class Refused(Exception):
    """A request that gets an error for its answer."""

    def __init__(self, message: str, code: Any = Code.INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.code = code


class GrpcService:
    """Answers for some models, by name. gRPC itself answers any other call as unimplemented."""

    def __init__(self, models: Mapping[str, Versions]) -> None:
        self._models = models

    def handlers(self) -> list[Any]:
        predict = _handler(self._predict, predict_pb2.PredictRequest)
        status = _handler(self._status, get_model_status_pb2.GetModelStatusRequest)
        return [
            grpc.method_handlers_generic_handler(wire.PREDICTION_SERVICE, {"Predict": predict}),
            grpc.method_handlers_generic_handler(wire.MODEL_SERVICE, {"GetModelStatus": status}),
        ]

    async def _predict(self, request: Any, context: Any) -> Any:
        spec = request.model_spec
        servable = await self._find_servable(spec)
        for key, value in context.invocation_metadata():
            if key == wire.DIGEST_HEADER and value != servable.digest:
                problem = f"version {servable.number} of {spec.name} now has other weights"
                raise Refused(problem, Code.FAILED_PRECONDITION)
        name = spec.signature_name or DEFAULT_SIGNATURE
        if name not in servable.shapes:
            raise Refused(f'{spec.name} has no signature "{name}". {_list(servable.shapes)}')
        shapes = servable.shapes[name]
        for key in request.output_filter:
            if key not in shapes["outputs"]:
                raise Refused(f'{name} has no output "{key}". {_list(shapes["outputs"])}')
        outputs = await servable.batchers[name].submit(_read_inputs(request, shapes["inputs"]))

        response = predict_pb2.PredictResponse()
        echo = response.model_spec
        echo.name, echo.signature_name, echo.version.value = spec.name, name, servable.number
        for key in dict.fromkeys(request.output_filter) or outputs:
            _write_tensor(response.outputs[key], outputs[key])
        return response

    async def _status(self, request: Any, context: Any) -> Any:
        """A version is available if a request for it will be answered, at once or after a load."""
        versions, wanted = self._find_versions(request.model_spec)
        response = get_model_status_pb2.GetModelStatusResponse()
        newest = versions.default.number if versions.default else -1
        for number in sorted(versions.present, reverse=True) if wanted is None else [wanted]:
            entry = response.model_version_status.add(version=number)
            entry.status.SetInParent()
            if isinstance(outcome := versions.outcome(number), ArenaError):
                entry.state, entry.status.error_message = VersionStatus.END, str(outcome)
                entry.status.error_code = Code.FAILED_PRECONDITION.value[0]
            else:
                entry.state = VersionStatus.LOADING if number > newest else VersionStatus.AVAILABLE
        return response

    def _find_versions(self, spec: Any) -> tuple[Versions, int | None]:
        """The model's versions, and the number of the present one that is asked for, if any."""
        if (versions := self._models.get(spec.name)) is None:
            name = spec.name[:MAX_ERROR]
            problem = f'{wire.UNKNOWN_MODEL} "{name}". {suggest(name, self._models)}'
            raise Refused(problem, Code.NOT_FOUND)
        if spec.version_label:
            raise Refused("versions have no labels here. Give a number, or none for the newest.")
        if not spec.HasField("version"):
            return versions, None
        if (number := spec.version.value) not in versions.present:
            present = sorted(versions.present)
            has = f"it has {present[0]} to {present[-1]}" if present else "it has none"
            raise Refused(f"{spec.name} has no version {number}: {has}", Code.NOT_FOUND)
        return versions, number

    async def _find_servable(self, spec: Any) -> Servable:
        versions, number = self._find_versions(spec)
        found = versions.default if number is None else await versions.get(number)
        if found is None:
            raise Refused(f"{spec.name} has no version yet", Code.NOT_FOUND)
        if isinstance(found, ArenaError):
            raise Refused(str(found), Code.FAILED_PRECONDITION)
        return found


def _handler(answer: Callable[[Any, Any], Awaitable[Any]], request_type: Any) -> Any:
    async def handle(content: bytes, context: Any) -> Any:
        try:
            return (await answer(request_type.FromString(content), context)).SerializeToString()
        except DecodeError:
            await context.abort(Code.INVALID_ARGUMENT, f"this is no {request_type.__name__}")
        except Refused as refused:
            await context.abort(refused.code, str(refused)[:MAX_ERROR])
        except (tf.errors.OpError, MemoryError) as error:
            await context.abort(Code.INTERNAL, f"the network failed: {error}"[:MAX_ERROR])

    return grpc.unary_unary_rpc_method_handler(handle)


def _read_inputs(request: Any, shapes: Mapping[str, Sequence[int]]) -> Arrays:
    """A request's arrays, checked so that a bad one cannot fail the batch that it would join."""
    if set(request.inputs) != set(shapes):
        raise Refused(f"the inputs should be {sorted(shapes)}, not {sorted(request.inputs)}")
    inputs = {name: _read_tensor(name, request.inputs[name], row) for name, row in shapes.items()}
    if len(set(map(len, inputs.values()))) > 1:
        counts = ", ".join(f"{name} has {len(array)}" for name, array in inputs.items())
        raise Refused(f"the inputs should have the same number of rows, but {counts}")
    return inputs


def _read_tensor(name: str, tensor: Any, row: Sequence[int]) -> Float32Array:
    if tensor.dtype != types_pb2.DT_FLOAT:
        names = {number: label for label, number in types_pb2.DataType.items()}
        raise Refused(f"{name} should be DT_FLOAT, not {names.get(tensor.dtype, tensor.dtype)}")
    shape = [dimension.size for dimension in tensor.tensor_shape.dim]
    if not shape or shape[1:] != row:
        wanted = ", ".join(["rows", *map(str, row)])
        raise Refused(f"{name} should have the shape [{wanted}], not {shape}")
    # A short request can stand for a vast tensor, since its last value repeats.
    most = min(MAX_ROWS, wire.MAX_MESSAGE_BYTES // (FLOAT_BYTES * prod(row)))
    if not 0 < shape[0] <= most:
        raise Refused(f"{name} should have from 1 to {most} rows, not {shape[0]}")
    try:
        if content := tensor.tensor_content:
            return np.frombuffer(content, "<f4").reshape(shape)
        array: Float32Array = tf.make_ndarray(tensor)
    except ValueError:
        raise Refused(f"the values of {name} do not fit its shape, {shape}") from None
    return array


def _write_tensor(tensor: Any, array: NDArray[Any]) -> None:
    """Write to the repeated fields, as TensorFlow Serving does: many clients read only those."""
    for size in array.shape:
        tensor.tensor_shape.dim.add(size=size)
    is_text = array.dtype == object
    tensor.dtype = types_pb2.DT_STRING if is_text else types_pb2.DT_FLOAT
    (tensor.string_val if is_text else tensor.float_val).extend(array.ravel().tolist())


def _list(names: Mapping[str, Any]) -> str:
    return f"Choose from: {', '.join(sorted(names))}."
