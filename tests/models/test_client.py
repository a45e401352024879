"""The client against a stand-in for TensorFlow Serving, made of its official stubs."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import tensorflow as tf
from tensorflow_serving.apis import (
    get_model_status_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

from arena.core.errors import MachineError
from arena.core.model_server.address import parse_address
from arena.models.client import look_up
from arena.models.folder import MANIFEST_FILE, SHIPPED, read_manifest

FOLDER = SHIPPED / "ppo" / "kalah"


class TensorFlowServing(
    model_service_pb2_grpc.ModelServiceServicer,
    prediction_service_pb2_grpc.PredictionServiceServicer,
):
    empty_answers, as_content = 0, False

    def GetModelStatus(self, request, context):  # noqa: N802
        if self.empty_answers:
            self.empty_answers -= 1
            context.abort(grpc.StatusCode.NOT_FOUND, "Could not find any versions of model ppo")
        status = {"version": 7, "state": "AVAILABLE"}
        return get_model_status_pb2.GetModelStatusResponse(model_version_status=[status])

    def Predict(self, request, context):  # noqa: N802
        response, text = predict_pb2.PredictResponse(), [(FOLDER / MANIFEST_FILE).read_bytes()]
        tensor = response.outputs["manifest"]
        tensor.CopyFrom(tf.make_tensor_proto(text))
        if self.as_content:  # TensorFlow's own parser vouches for the encoding.
            tensor.ClearField("string_val")
            size = len(text[0])
            tensor.tensor_content = bytes([size & 0x7F | 0x80, size >> 7]) + text[0]
            assert tf.io.parse_tensor(tensor.SerializeToString(), tf.string).numpy() == text
        return response


@pytest.fixture
def serving():
    servicer, server = TensorFlowServing(), grpc.server(ThreadPoolExecutor(1))
    model_service_pb2_grpc.add_ModelServiceServicer_to_server(servicer, server)
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(servicer, server)
    port = server.add_insecure_port("127.0.0.1:0")
    servicer.address = parse_address(f"grpc://127.0.0.1:{port}/ppo")
    server.start()
    yield servicer
    server.stop(0)


def test_a_model_that_is_not_found_until_it_has_a_version_is_waited_for(serving):
    serving.empty_answers = 2
    assert look_up(serving.address)[0].version == 7


def test_a_model_that_never_appears_stops_the_run_and_may_be_misnamed(serving, monkeypatch):
    monkeypatch.setenv("ARENA_SERVER_SECONDS", "1")
    serving.empty_answers = 1000
    with pytest.raises(MachineError, match="no version yet, or no such model"):
        look_up(serving.address)


def test_a_manifest_reads_the_same_from_either_field_of_a_tensor(serving):
    plain = look_up(serving.address)
    serving.as_content = True
    assert look_up(serving.address) == plain == (plain[0], read_manifest(FOLDER))
