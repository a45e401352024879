"""The gRPC client of a model server, Arena's or TensorFlow Serving, with retries."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from time import perf_counter, sleep
from typing import Any

import grpc
import numpy as np

from arena.core.arrays import Float32Array
from arena.core.errors import InputError, MachineError
from arena.core.model_server.address import Address
from arena.core.model_server.timeouts import PAUSE_SECONDS, note_wait
from arena.core.settings import RETRY_VARIABLE, retry_seconds
from arena.models import wire
from arena.models.folder import Manifest, parse_manifest

Code = grpc.StatusCode

_CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", wire.MAX_MESSAGE_BYTES),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),  # By default it grows to two minutes.
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_retries", 0),  # `_call` has its own, and these add to the cost of every call.
    ("grpc.enable_channelz", 0),
)
_REFUSALS = (Code.NOT_FOUND, Code.INVALID_ARGUMENT, Code.FAILED_PRECONDITION, Code.UNIMPLEMENTED)

_log = logging.getLogger("arena")


@dataclass(frozen=True)
class ServedGraph:
    """One signature of one version on a server. It is called as a `Graph` is."""

    address: Address
    signature: str
    shapes: Mapping[str, Any]
    """Its entry in the manifest's `signatures`."""

    def __call__(self, **batches: Float32Array) -> dict[str, Float32Array]:
        count = len(next(iter(batches.values())))
        if not count:
            outputs = self.shapes["outputs"].items()
            return {name: np.zeros((0, *shape), np.float32) for name, shape in outputs}
        inputs = {
            name: batches[name].reshape(count, *shape)
            if name in batches
            else np.zeros((count, *shape), np.float32)
            for name, shape in self.shapes["inputs"].items()
        }
        answer = _predict(self.address, self.signature, inputs)
        return {entry.key: wire.read_floats(entry.value) for entry in answer.outputs}


def look_up(address: Address) -> tuple[Address, Manifest]:
    """The address pinned to a version, by default the newest, and that version's manifest."""
    if address.digest is None:
        address = replace(address, version=versions(address)[-1])
    answer = _predict(address, wire.MANIFEST_SIGNATURE, {"request": np.zeros(1, np.float32)})
    content = wire.read_string(answer.outputs[0].value)
    digest = hashlib.sha256(content).hexdigest()
    if address.digest not in (None, digest):
        raise MachineError(
            f"the model server at {address} now has other weights under that version. "
            "Serve the model that this run began with."
        )
    return replace(address, digest=digest), parse_manifest(content, address)


def versions(address: Address) -> list[int]:
    """The versions that can be asked for, oldest first, once there are any.

    If the address names a version, this waits for that one, and returns it alone.
    """
    request = wire.StatusRequest(model_spec={"name": address.name})
    deadline, wanted, announced = perf_counter() + retry_seconds(), address.version, False
    while True:
        listed = _call(address, _Connection(address.server).statuses, request)
        ready = sorted(each.version for each in listed if each.state == wire.AVAILABLE)
        if found := [number for number in ready if wanted in (None, number)]:
            return found
        for each in listed:
            if each.version == wanted and each.state == wire.END and each.status.error_message:
                raise InputError(f"the server cannot load {address}: {each.status.error_message}")
        known = [each.version for each in listed]
        has = "it has no version yet, or no such model"
        if ready:
            has = f"it has {ready[0]} to {ready[-1]}"
        if wanted is not None and wanted not in known and wanted < max(known, default=0):
            raise InputError(f"the server has no {address}: {has}")
        if perf_counter() > deadline:
            raise MachineError(
                f"the model server still has no {address} after {retry_seconds():g} s: {has}. "
                f"To wait longer, set {RETRY_VARIABLE}."
            )
        if not announced and perf_counter() > deadline - retry_seconds() * 0.9:
            _log.warning("waiting up to %g s for %s: %s", retry_seconds(), address, has)
            announced = True
        sleep(PAUSE_SECONDS)


def _predict(address: Address, signature: str, inputs: Mapping[str, Float32Array]) -> Any:
    request = wire.PredictRequest()
    spec = request.model_spec
    spec.name, spec.signature_name, spec.version.value = address.name, signature, address.version
    for name, array in inputs.items():
        wire.write_floats(request.inputs.add(key=name).value, array)
    return _call(address, _Connection(address.server).predict, request)


def _call(address: Address, method: Callable[..., Any], request: Any) -> Any:
    """The server's answer, retried until the time allowed runs out.

    Until an address is pinned, a refusal means that it is wrong. Afterwards it means that the
    server has changed, perhaps only while it starts again.
    """
    began, seconds = perf_counter(), retry_seconds()
    headers = ((wire.DIGEST_HEADER, address.digest),) if address.digest else None
    final: Collection[Any] = () if address.digest else _REFUSALS
    problem = "it did not answer"
    while (left := began + seconds - perf_counter()) > 0:
        try:
            answer = method(request, timeout=left, metadata=headers, wait_for_ready=True)
        except grpc.RpcError as error:
            if error.code() in final:
                raise InputError(f"the server refused {address}: {error.details()}") from error
            if error.code() not in (Code.DEADLINE_EXCEEDED, Code.UNAVAILABLE, Code.CANCELLED):
                problem = f'it answered "{error.details()}"'
            sleep(PAUSE_SECONDS)
        else:
            note_wait(str(address), perf_counter() - began)
            return answer
    raise MachineError(
        f"the model server at {address} was tried for {seconds:g} s, and {problem}. "
        f"Check that `arena models serve` runs there. To wait longer, set {RETRY_VARIABLE}."
    )


@cache
class _Connection:
    """The one connection to a server, which is made again by itself whenever it is lost."""

    def __init__(self, server: str) -> None:
        # Without the scheme, a host called `unix` would be read as one.
        self._channel = grpc.insecure_channel(f"dns:///{server}", _CHANNEL_OPTIONS)
        self.predict = self._channel.unary_unary(
            f"/{wire.PREDICTION_SERVICE}/Predict",
            wire.PredictRequest.SerializeToString,
            wire.PredictResponse.FromString,
        )
        self._status = self._channel.unary_unary(
            f"/{wire.MODEL_SERVICE}/GetModelStatus",
            wire.StatusRequest.SerializeToString,
            wire.StatusResponse.FromString,
        )

    def statuses(self, request: Any, **options: Any) -> Any:
        """Each version's status. TensorFlow Serving answers NOT_FOUND until there is one."""
        try:
            return self._status(request, **options).model_version_status
        except grpc.RpcError as error:
            if error.code() != Code.NOT_FOUND or error.details().startswith(wire.UNKNOWN_MODEL):
                raise
            return []
