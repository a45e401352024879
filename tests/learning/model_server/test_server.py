"""The server, as a client that is built only from the official stubs sees it."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
import tensorflow as tf
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    get_model_status_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

import arena
from arena.models.folder import SHIPPED
from arena.models.inference import load_graphs

Code = grpc.StatusCode
State = get_model_status_pb2.ModelVersionStatus
KALAH = arena.load_game("kalah")
ENCODINGS = np.random.default_rng(0).random((16, *KALAH.encoding_shape), np.float32)
MUZERO_OUTPUTS = {"value", "value_logits", "reward", "reward_logits", "policy_logits"}


@pytest.fixture
def channel(server):
    options = [("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(f"127.0.0.1:{server.port}", options) as channel:
        yield channel


def make_request(model="kalah", signature="", version=None, **inputs):
    request = predict_pb2.PredictRequest()
    request.model_spec.name, request.model_spec.signature_name = model, signature
    if version is not None:
        request.model_spec.version.value = version
    for name, array in (inputs or {"encoding": ENCODINGS[:1]}).items():
        request.inputs[name].CopyFrom(tf.make_tensor_proto(array))
    return request


def predict(channel, request):
    response = prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(request, 120)
    outputs = {name: tf.make_ndarray(tensor) for name, tensor in response.outputs.items()}
    return response.model_spec.version.value, outputs


def status(channel, model):
    request = get_model_status_pb2.GetModelStatusRequest(model_spec={"name": model})
    response = model_service_pb2_grpc.ModelServiceStub(channel).GetModelStatus(request, 120)
    return {each.version: each for each in response.model_version_status}


def close_to(expected):
    return pytest.approx(expected, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize(("asked", "version", "shipped"), [(None, 10, "ppo"), (2, 2, "a3c")])
def test_the_official_stubs_get_the_outputs_of_the_local_model(channel, asked, version, shipped):
    local = arena.models.load(shipped, KALAH).evaluate(ENCODINGS)
    answered, outputs = predict(channel, make_request(version=asked, encoding=ENCODINGS))
    assert (answered, set(outputs)) == (version, {"logits", "value"})
    assert outputs["logits"] == close_to(local.logits)
    assert outputs["value"] == close_to(local.values)


def test_an_exported_muzero_answers_both_signatures_as_its_folder_does(server, channel):
    manifest, graphs = load_graphs(server.folder / "muzero", arena.load_game("tic_tac_toe"))
    rng = np.random.default_rng(1)
    for signature in ("initial_inference", "recurrent_inference"):
        shapes = manifest.signatures[signature]["inputs"]
        inputs = {name: rng.random((3, *shape), np.float32) for name, shape in shapes.items()}
        _, outputs = predict(channel, make_request("exported", signature, **inputs))
        assert set(outputs) >= MUZERO_OUTPUTS | {"hidden_state"}
        for name, expected in graphs[signature](**inputs).items():
            assert outputs[name] == close_to(expected), name


def test_values_may_be_listed_and_outputs_chosen(channel):
    request = make_request()
    request.inputs["encoding"].ClearField("tensor_content")
    request.inputs["encoding"].float_val.extend(ENCODINGS[0])
    request.output_filter.append("value")
    response = prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(request, 120)
    assert list(response.outputs) == ["value"]
    local = arena.models.load("ppo", KALAH).evaluate(ENCODINGS[:1])
    assert list(response.outputs["value"].float_val) == close_to(local.values.tolist())


def spoilt(change):
    request = make_request()
    change(request)
    return request


def resized(rows):
    def resize(request):
        request.inputs["encoding"].tensor_shape.dim[0].size = rows

    return spoilt(resize)


UNEVEN = {"encoding": np.zeros((2, 3, 3, 2), np.float32), "memory": np.zeros((1, 8), np.float32)}


@pytest.mark.parametrize(
    ("request_", "code", "message"),
    [
        (make_request("kala"), Code.NOT_FOUND, 'Did you mean "kalah"'),
        (make_request(version=3), Code.NOT_FOUND, "no version 3: it has 2 to 10"),
        (make_request(signature="play"), Code.INVALID_ARGUMENT, "serving_default"),
        (make_request("exported"), Code.INVALID_ARGUMENT, "initial_inference"),
        (make_request(board=ENCODINGS), Code.INVALID_ARGUMENT, "['encoding'], not ['board']"),
        (make_request(encoding=ENCODINGS[0]), Code.INVALID_ARGUMENT, "[rows, 257], not [257]"),
        (make_request(encoding=ENCODINGS[:, 1:]), Code.INVALID_ARGUMENT, "not [16, 256]"),
        (make_request(encoding=ENCODINGS.astype(float)), Code.INVALID_ARGUMENT, "not DT_DOUBLE"),
        (make_request("recurrent", **UNEVEN), Code.INVALID_ARGUMENT, "same number of rows"),
        (resized(2), Code.INVALID_ARGUMENT, "do not fit"),
        (resized(-1), Code.INVALID_ARGUMENT, "rows, not -1"),
        (resized(10**12), Code.INVALID_ARGUMENT, "from 1 to 65536 rows"),
        (spoilt(lambda it: it.output_filter.append("q")), Code.INVALID_ARGUMENT, 'no output "q"'),
        (
            spoilt(lambda it: setattr(it.model_spec, "version_label", "stable")),
            Code.INVALID_ARGUMENT,
            "no labels",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_request_gets_an_error_and_the_server_goes_on(channel, request_, code, message):
    with pytest.raises(grpc.RpcError) as caught:
        predict(channel, request_)
    assert caught.value.code() == code
    assert message in caught.value.details()
    assert predict(channel, make_request())[0] == 10


def test_other_calls_and_other_messages_are_refused(channel):
    stub = prediction_service_pb2_grpc.PredictionServiceStub(channel)
    with pytest.raises(grpc.RpcError) as caught:
        stub.GetModelMetadata(get_model_metadata_pb2.GetModelMetadataRequest(), 120)
    assert caught.value.code() == Code.UNIMPLEMENTED
    with pytest.raises(grpc.RpcError) as caught:
        channel.unary_unary("/tensorflow.serving.PredictionService/Predict")(b"\xff", 120)
    assert caught.value.code() == Code.INVALID_ARGUMENT


def test_the_status_lists_every_version(channel):
    states = {number: each.state for number, each in status(channel, "kalah").items()}
    assert states == {2: State.AVAILABLE, 10: State.AVAILABLE}


def test_a_new_version_takes_over_and_every_client_has_its_own_answer_throughout(server, channel):
    local = [arena.models.load(name, KALAH).evaluate(ENCODINGS).logits for name in ("a3c", "ppo")]
    server.publish("growing", 0, "a3c")
    arena.models.load(server.address("growing@0"), KALAH)
    under_way = threading.Barrier(4, lambda: server.publish("growing", 1, "ppo"), timeout=120)

    def ask(first):
        rows, seen = slice(first, 2 * first + 1), []
        request = make_request("growing", encoding=ENCODINGS[rows])
        while 1 not in seen and len(seen) < 20_000:
            version, outputs = predict(channel, request)
            assert np.allclose(outputs["logits"], local[version][rows], 1e-3, 1e-3)
            seen.append(version)
            if len(seen) == 1:
                under_way.wait()
            threading.Event().wait(0.01)
        return seen[0], seen[-1]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(4))) == [(0, 1)] * 4


def test_a_damaged_version_is_reported_and_the_one_before_it_goes_on(server, channel):
    server.publish("damaged", 0, "a3c")
    draft = shutil.copytree(SHIPPED / "ppo" / "kalah", server.folder / "damaged" / ".draft")
    (draft / "weights.npz").write_bytes(b"PK")
    draft.rename(server.folder / "damaged" / "1")
    with pytest.raises(arena.InputError, match=r"weights\.npz is cut short"):
        arena.models.load(server.address("damaged@1"), KALAH)
    assert status(channel, "damaged")[1].state == State.END
    arena.models.load(server.address("damaged@0"), KALAH)
    assert predict(channel, make_request("damaged"))[0] == 0
