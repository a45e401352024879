import hashlib
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import arena
from arena.core.notation import replay
from arena.models.folder import SHIPPED, SHIPPED_VERSIONS, is_model, version_path, versions
from arena.models.inference import in_int8


@pytest.fixture
def model(tmp_path):
    """A model folder in which version 2 is the shipped A3C, and version 10 the shipped PPO."""
    shutil.copytree(SHIPPED / "a3c" / "kalah", tmp_path / "model" / "2")
    shutil.copytree(SHIPPED / "ppo" / "kalah", tmp_path / "model" / "10")
    return tmp_path / "model"


@pytest.fixture
def kalah():
    return arena.load_game("kalah")


def rewrite(folder, **changes):
    file = folder / "arena-model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def test_a_folder_means_its_highest_version_and_ignores_one_being_written(model, kalah):
    (model / ".unfinished-11").mkdir()
    assert versions(model) == [2, 10]
    assert arena.models.load(model, kalah).manifest.algorithm == "ppo"
    assert arena.models.load(f"{model}@2", kalah).manifest.algorithm == "a3c"
    with pytest.raises(arena.InputError, match="no version 3: its oldest is 2 and its newest 10"):
        version_path(model, 3)


def test_a_submission_that_carries_a_network_is_not_a_model(model):
    (model / "10" / "agent.py").touch()
    assert not is_model(model / "10")


def test_a_position_is_valued_the_same_in_a_batch_of_any_size(kalah):
    network = arena.models.load("ppo", kalah)
    encodings = np.random.default_rng(0).random((5, *kalah.encoding_shape), np.float32)
    together = network.evaluate(encodings)
    for row in range(5):
        alone = network.evaluate(encodings[row : row + 1])
        assert alone.logits[0] == pytest.approx(together.logits[row], abs=1e-3)
        assert alone.values[0] == pytest.approx(together.values[row], abs=1e-3)


@pytest.mark.parametrize("spec", ["connect_four", "kalah(holes=6)", "kalah(seeds=4)"])
def test_another_game_or_board_is_refused_by_name(model, spec):
    with pytest.raises(arena.InputError, match=r"model for kalah\(holes=7, seeds=7.*not for"):
        arena.models.load(model, arena.load_game(spec))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: (path / "model.tflite").unlink(), "damaged: model.tflite is missing"),
        (lambda path: (path / "model.tflite").write_bytes(b"TFL"), "model.tflite is cut short"),
        (lambda path: (path / "arena-model.json").unlink(), "arena-model.json is missing"),
        (lambda path: (path / "arena-model.json").write_text('{"form'), "not a JSON object"),
        (lambda path: rewrite(path, files=[]), 'no valid "files"'),
        (lambda path: rewrite(path, files={"../2/model.tflite": ""}), "is missing"),
        (lambda path: rewrite(path, format=99), "made by a newer Arena"),
        (lambda path: rewrite(path, rules_version="0"), "version 0 of the rules"),
    ],
)
def test_a_damaged_or_outdated_version_is_refused_and_no_older_one_plays(
    model, kalah, damage, message
):
    damage(model / "10")
    with pytest.raises(arena.InputError, match=message):
        arena.models.load(model, kalah)


def test_a_manifest_saved_on_windows_still_loads(model, kalah):
    file = model / "10" / "arena-model.json"
    file.write_text(file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert arena.models.load(model, kalah).manifest.algorithm == "ppo"


def test_playing_imports_no_tensorflow_and_prints_nothing():
    script = (
        "import sys, arena\n"
        "from arena.plugins.agents.policy import Ppo\n"
        "assert 'numpy' not in sys.modules\n"
        "Ppo().start(arena.load_game('kalah'), 0)\n"
        "assert not {'tensorflow', 'keras', 'numba'} & set(sys.modules)\n"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_large_network_in_int8_answers_nearly_the_same_and_a_small_one_is_left_alone(kalah):
    game = arena.load_game("connect_four")
    states = replay(game, ["4", "4", "3", "5", "2", "1", "4", "3"]).states
    batch = np.array([game.encode(state, state.actors[0]) for state in states], np.float32)
    exact = arena.models.load("alphazero", game)
    ours, theirs = in_int8(exact).evaluate(batch)[1], exact.evaluate(batch)[1]
    assert 0 < np.abs(ours - theirs).max() < 0.2
    assert in_int8(exact).evaluate(batch[:1])[1] == pytest.approx(ours[:1], abs=1e-5)
    small, start = arena.models.load("ppo", kalah), np.ones((1, *kalah.encoding_shape), np.float32)
    assert in_int8(small).evaluate(start)[1] == small.evaluate(start)[1]


def test_the_shipped_models_take_under_fifteen_megabytes():
    assert 0 < sum(file.stat().st_size for file in SHIPPED.rglob("*.*")) < 15_000_000


def test_a_shipped_models_version_changes_with_its_weights():
    def digest(folder):
        networks = b"".join(file.read_bytes() for file in sorted(folder.glob("*/*.tflite")))
        return hashlib.sha256(networks).hexdigest()[:16]

    assert {one.name: digest(one) for one in SHIPPED.glob("*/")} == {
        "a3c": "474bf46db1606e49",
        "a3c@1": "9e6503f7f144bc99",
        "alphazero": "70610bb7de788b88",
        "alphazero@1": "234324a5362efbd8",
        "muzero": "bd72d379beea4ccf",
        "muzero@1": "6d216b115bdc03a5",
        "ppo": "6d219c76023ab33c",
        "ppo@1": "9c4bec8cee178d50",
    }
    for name, newest in SHIPPED_VERSIONS.items():
        assert len(list(SHIPPED.glob(f"{name}@*"))) == newest - 1


def test_the_models_command_lists_models_then_versions_then_one_in_full(cli, model):
    def run(*arguments):
        return json.loads(cli("models", *arguments, "--format", "json").stdout)

    shipped = ["a3c", "a3c", "alphazero", "alphazero", "muzero", "ppo", "ppo"]
    assert [row["model"] for row in run()] == shipped
    assert [(row["model"], row["algorithm"]) for row in run(".")] == [("model", "ppo")]
    assert [row["algorithm"] for row in run("model")] == ["a3c", "ppo"]
    assert run("model@2")["hyperparameters"]["rollout_steps"] == 20
    assert "hyperparameters.clip" in cli("models", "model@10").stdout
    assert "nowhere does not exist" in cli("models", "nowhere", status=2).stderr
