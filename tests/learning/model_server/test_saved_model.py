import json
import shutil

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2
from typer.testing import CliRunner

import arena
from arena.cli.app import app
from arena.learning.model_server import saved_model
from arena.models.folder import SHIPPED


def export(*arguments):
    """The command, in this process, which has already paid for TensorFlow."""
    words = ["models", "export", *map(str, arguments)]
    return CliRunner().invoke(app, words, catch_exceptions=False).stderr


def test_an_export_is_a_numbered_saved_model_that_answers_as_the_model_does(tmp_path):
    out = tmp_path / "out"
    assert "Wrote" in export("ppo", "--game", "connect_four", "--out", out)
    game = arena.load_game("connect_four")
    model = arena.models.load("ppo", game)
    (version,) = out.iterdir()
    assert version.name == str(model.manifest.version)
    saved = saved_model_pb2.SavedModel.FromString((version / "saved_model.pb").read_bytes())
    assert list(saved.meta_graphs[0].meta_info_def.tags) == ["serve"]

    encodings = np.random.default_rng(0).random((3, *game.encoding_shape), np.float32)
    loaded = tf.saved_model.load(str(version))
    outputs = loaded.signatures["serving_default"](encoding=encodings)
    assert outputs["logits"].numpy() == pytest.approx(model.evaluate(encodings).logits, abs=1e-3)

    assert "up to date" in export("ppo", "--game", "connect_four", "--out", out)
    with pytest.raises(arena.InputError, match="holds something else"):
        saved_model.export(SHIPPED / "a3c" / "kalah", version)


def test_a_manifest_that_describes_another_network_writes_nothing(tmp_path):
    folder = shutil.copytree(SHIPPED / "ppo" / "kalah", tmp_path / "model")
    manifest = json.loads((folder / "arena-model.json").read_text())
    # The same weights fit `imitate`, which puts its value through a tanh.
    (folder / "arena-model.json").write_text(json.dumps(manifest | {"algorithm": "imitate"}))
    with pytest.raises(arena.InputError, match=r"does not answer as its model\.tflite does"):
        export(folder, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
