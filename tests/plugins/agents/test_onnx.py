import json
from math import inf
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import arena
from arena.hosting.packaging.prepare import prepare_one
from arena.plugins.agents.onnx import Onnx

GAME = arena.load_game("connect_four")
ROWS, COLUMNS, PLANES = GAME.encoding_shape
FEATURES = ROWS * COLUMNS * PLANES
WEIGHTS = np.random.default_rng(0).normal(size=(FEATURES, 7)).astype(np.float32)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def export(
    shape=("n", FEATURES),
    weights=WEIGHTS,
    *,
    file="net.onnx",
    element=TensorProto.FLOAT,
    rows=-1,
    mask=None,
    heads=(),
    outputs=("logits",),
    **saving,
):
    """A linear policy, whose `weights` are in the order of its own input.

    `heads` has an operator for each further output that is computed from the logits.
    """
    node, tensor = helper.make_node, helper.make_tensor_value_info
    constants = {"w": weights, "flat": np.array([rows, len(weights)]), "low": np.float32(-1e9)}
    inputs = [tensor("board", element, shape)]
    nodes = [
        node("Cast", ["board"], ["real"], to=TensorProto.FLOAT),
        node("Reshape", ["real", "flat"], ["x"]),
        node("MatMul", ["x", "w"], ["raw" if mask else "logits"]),
    ]
    if mask:
        inputs.insert(0, tensor("action_mask", mask, [shape[0], 7]))
        nodes.append(node("Cast", ["action_mask"], ["legal"], to=TensorProto.BOOL))
        nodes.append(node("Where", ["legal", "raw", "low"], ["logits"]))
    for name, operator in dict(heads).items():
        axes = {"axes": [1]} if operator.startswith("Reduce") else {}
        nodes.append(node(operator, ["logits"], [name], **axes))
    stored = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    results = [tensor(name, TensorProto.FLOAT, None) for name in outputs]
    graph = helper.make_graph(nodes, "policy", inputs, results, stored)
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    Path(file).parent.mkdir(exist_ok=True)
    onnx.save(model, file, **saving)
    return Path(file)


def turns():
    """Seven positions, in the last of which a column is full."""
    state, found = GAME.start(), []
    for action in (0, 3, 3, 3, 3, 3, 3):
        state = state.apply(action)
        (player,), rng = state.actors, np.random.default_rng(0)
        legal = state.legal_actions(player)
        found.append(arena.Turn(GAME, player, state, state, legal, (), lambda r=rng: r, inf))
    return found


def logits_of(turn):
    return (GAME.encode(turn.observation, turn.player).ravel() @ WEIGHTS)[list(turn.legal_actions)]


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum()


def started(file, **options):
    agent = Onnx(file, **options)
    agent.start(GAME, 0)
    return agent


def assert_plays_the_weights(file, **options):
    agent = started(file, temperature=2, **options)
    for turn in turns():
        assert agent.exact_policy(turn) == pytest.approx(softmax(logits_of(turn) / 2), abs=1e-4)
    best = [turn.legal_actions[logits_of(turn).argmax()] for turn in turns()]
    greedy = started(file, **options)
    assert [decision.action for decision in greedy.act_batch(turns())] == best
    assert [greedy.act(turn).action for turn in turns()] == best


PLANES_FIRST = WEIGHTS.reshape(ROWS, COLUMNS, PLANES, 7).transpose(2, 0, 1, 3).reshape(-1, 7)


@pytest.mark.parametrize("batch", [["n"], [None], [1], [4], []])
@pytest.mark.parametrize(
    ("row", "weights"),
    [
        ([FEATURES], WEIGHTS),
        ([ROWS, COLUMNS, PLANES], WEIGHTS),
        ([PLANES, ROWS, COLUMNS], PLANES_FIRST),
        ([PLANES, "height", COLUMNS], PLANES_FIRST),
    ],
)
def test_the_layout_and_the_batch_size_are_read_from_the_input(batch, row, weights):
    assert_plays_the_weights(export(batch + row, weights))


def test_channels_says_what_the_shape_does_not():
    assert_plays_the_weights(export(weights=PLANES_FIRST), channels="first")
    assert_plays_the_weights(export(list("nchw"), PLANES_FIRST), channels="first")
    with pytest.raises(arena.InputError, match='Add channels="first"'):
        started(export(list("nchw")))


@pytest.mark.parametrize("element", [TensorProto.DOUBLE, TensorProto.FLOAT16, TensorProto.UINT8])
def test_the_encoding_is_given_in_the_type_that_the_input_has(element):
    assert_plays_the_weights(export(element=element))


def test_an_export_that_was_traced_with_one_row_is_given_one_at_a_time():
    assert_plays_the_weights(export(rows=1))


@pytest.mark.parametrize("mask", [TensorProto.BOOL, TensorProto.FLOAT, TensorProto.INT64])
def test_a_mask_gets_the_legal_actions_and_a_value_is_recorded(mask):
    file = export(mask=mask, heads={"v": "ReduceMin"}, outputs=["v", "logits"])
    assert_plays_the_weights(file)
    *_, before, full = turns()
    values = [decision.info["value"] for decision in started(file).act_batch([before, full])]
    assert values == pytest.approx([logits_of(before).min(), -1e9], abs=1e-3)


def test_probabilities_are_told_from_logits():
    file = export(heads={"p": "Softmax"}, outputs=["p"])
    assert_plays_the_weights(file)
    turn = turns()[0]
    as_logits = started(file, temperature=1, probabilities=False).exact_policy(turn)
    assert as_logits == pytest.approx(softmax(softmax(logits_of(turn))), abs=1e-5)


def test_of_several_outputs_that_could_be_the_policy_one_must_be_named():
    assert_plays_the_weights(export(heads={"a": "Neg"}, outputs=["a", "logits"]))
    file = export(heads={"a": "Neg", "b": "Identity"}, outputs=["a", "b"])
    assert_plays_the_weights(file, output="b")
    with pytest.raises(arena.InputError, match="could be the policy: a, b"):
        started(file)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        (
            {"shape": ["n", 18], "weights": WEIGHTS[:18]},
            rf'takes "board" \(n, 18\), but connect_four.* gives .* or \(batch, {FEATURES}\)',
        ),
        ({"weights": WEIGHTS[:, :5]}, 'should give 7 numbers, .* but gives 5 in "logits"'),
        ({"shape": ["n", "m"], "weights": WEIGHTS[:17]}, "cannot be run on connect_four"),
    ],
)
def test_a_network_of_the_wrong_shape_is_refused_by_name(how, message):
    with pytest.raises(arena.InputError, match=f"net.onnx {message}"):
        started(export(**how))


@pytest.mark.parametrize("location", ["net.onnx.data", "w" * 200])
def test_external_weights_travel_with_the_model_and_count_in_its_version(tmp_path, location):
    saving = {"save_as_external_data": True, "location": location}
    export(file="a/net.onnx", **saving), export(weights=-WEIGHTS, file="b/net.onnx", **saving)
    assert Path("a/net.onnx").read_bytes() == Path("b/net.onnx").read_bytes()
    a, b = (prepare_one(f"onnx(model={run}/net.onnx)", tmp_path / "copies") for run in "ab")
    assert a.version != b.version
    Path("a", location).unlink()
    assert_plays_the_weights(a.options["model"])
    with pytest.raises(arena.InputError, match=f"keeps its weights in {location}, which is not"):
        prepare_one("onnx(model=a/net.onnx)", tmp_path / "copies")


def test_a_folder_of_exports_plays_without_those_that_are_broken(cli):
    export(file="c/1.onnx"), export(weights=-WEIGHTS, file="c/2.onnx")
    Path("c/3.onnx").write_bytes(Path("c/1.onnx").read_bytes()[:500])
    (
        export(weights=WEIGHTS[:, :5], file="c/4.onnx"),
        export(weights=WEIGHTS * np.nan, file="c/5.onnx"),
    )
    done = cli("tournament", "run", "--game=connect_four", "--agent=onnx(model=c/{step}.onnx)")
    assert "set aside onnx@3: 3.onnx cannot be loaded as ONNX" in done.stderr
    assert "set aside onnx@4: 4.onnx should give 7 numbers" in done.stderr
    assert 'set aside onnx@5: raised ValueError: 5.onnx gives NaN in "logits"' in done.stderr
    standings = json.loads(cli("leaderboard", "--format=json").stdout)
    assert {row["agent"]: row["faults"] for row in standings} == {"onnx@1": 0, "onnx@2": 0}


@pytest.mark.system
@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_an_export_from_pytorch_plays_as_the_network_does(dynamic):
    import torch
    from torch import nn

    class Network(nn.Module):
        def __init__(self):
            super().__init__()
            self.torso = nn.Sequential(nn.Conv2d(PLANES, 8, 3), nn.ReLU(), nn.Flatten())
            self.policy, self.value = nn.Linear(160, 7), nn.Linear(160, 1)

        def forward(self, boards, mask):
            features = self.torso(boards)
            return self.policy(features).masked_fill(~mask, -inf), self.value(features).tanh()

    network, mask = Network().eval(), torch.ones(1, 7, dtype=torch.bool)
    axes = {"boards": {0: "n"}, "mask": {0: "n"}} if dynamic else None
    example = torch.zeros(1, PLANES, ROWS, COLUMNS), mask
    naming = {"input_names": ["boards", "mask"], "dynamic_axes": axes}
    torch.onnx.export(network, example, "net.onnx", dynamo=False, **naming)
    decisions = started(Path("net.onnx")).act_batch(turns())
    for turn, decision in zip(turns(), decisions, strict=True):
        board = torch.tensor(GAME.encode(turn.observation, turn.player)).permute(2, 0, 1)
        logits, value = network(board[None], mask)
        assert decision.action == max(turn.legal_actions, key=logits[0].tolist().__getitem__)
        assert decision.info["value"] == pytest.approx(value.item(), abs=1e-4)
