import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import arena
from arena.learning.run import model_writer
from arena.learning.run.run import Budget, train
from arena.learning.trainers import ppo
from arena.models.folder import read_manifest, version_path, versions
from tests.games import Race

TINY = {"width": 8, "games": 8, "rollout_steps": 8, "minibatches": 1, "versions": 4}
ROLLOUT = 64


def learn(out, rollouts=8, source=None, watch=lambda run: None, algorithm="ppo", **options):
    budget = Budget(steps=rollouts * ROLLOUT)
    return train(algorithm, Race(), out, budget, TINY | options, source, watch)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def weights(path):
    return model_writer.unpack((path / "weights.npz").read_bytes())


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("finished")
    learn(out)
    return out


def test_versions_are_evenly_spread_and_describe_themselves(finished):
    manifests = [read_manifest(finished / str(number)) for number in versions(finished)]
    assert [each.steps for each in manifests] == [0, 128, 256, 384, 512]
    last = manifests[-1]
    assert (last.algorithm, last.game, last.rules_version) == ("ppo", "Race", "1")
    assert (last.arena_version, last.hyperparameters["width"]) == (arena.__version__, 8)
    assert last.signatures["serving_default"] == {
        "file": "model.tflite",
        "inputs": {"encoding": [8]},
        "outputs": {"logits": [2], "value": []},
    }


def test_tensorboard_can_read_the_losses_norms_and_scores(finished):
    tags = EventAccumulator(str(finished / "summaries")).Reload().Tags()["tensors"]
    names = "policy_loss value_loss entropy kl gradient_norm update_norm variable_norm"
    assert {"score/random", *(f"training/{name}" for name in names.split())} <= set(tags)


def test_ctrl_c_saves_and_the_same_command_spends_only_what_was_left(tmp_path):
    def interrupt(run):
        if run.steps == 3 * ROLLOUT and not run.interrupted:
            os.kill(os.getpid(), signal.SIGINT)

    assert learn(tmp_path, watch=interrupt, epochs=1).interrupted
    assert read_manifest(version_path(tmp_path)).steps == 3 * ROLLOUT
    assert learn(tmp_path, epochs=1, score_games=0).steps == 8 * ROLLOUT
    # The optimiser counts its steps, so it shows whether its state came back.
    counters = [
        each for each in model_writer.read_checkpoint(tmp_path).values() if each.dtype.kind == "i"
    ]
    assert counters == [8]


def test_a_killed_run_resumes_from_its_checkpoint(cli, tmp_path):
    command = ["train", "a3c", "--game", "kuhn_poker", "--out", "run", "--set", "workers=1"]
    endless = [sys.executable, "-m", "arena", *command, "--steps=100000000", "--set=versions=20000"]
    with subprocess.Popen(endless, cwd=tmp_path) as process:
        try:
            while not (tmp_path / "run" / "2").exists():
                assert process.poll() is None
                time.sleep(0.05)
        finally:
            process.kill()
    before = version_path(tmp_path / "run")
    cli(*command, "--steps", 1)
    after = version_path(tmp_path / "run")
    assert int(after.name) == int(before.name) + 1
    assert read_manifest(after).steps > read_manifest(before).steps >= 10_000
    kernels = (weights(path)["policy/kernel"].ravel() for path in (before, after))
    assert np.corrcoef(*kernels)[0, 1] > 0.7


def test_from_starts_with_another_model_s_weights_even_for_another_trainer(finished, tmp_path):
    learn(tmp_path, 1, f"{finished}@3", algorithm="trpo", noisy=True)
    source, start = weights(finished / "3"), weights(tmp_path / "0")
    np.testing.assert_equal({name: start[name] for name in source}, source)
    np.testing.assert_equal(start["baseline_dense_0/kernel"], source["trunk_dense_0/kernel"])
    assert read_manifest(tmp_path / "0").started_from == f"{finished.name}@3"


@pytest.mark.parametrize("change", [{"width": 9}, {"depth": 1}, {"depth": 3}])
def test_from_refuses_another_network_and_leaves_the_folder_free(finished, tmp_path, change):
    with pytest.raises(arena.InputError, match=r"--from .* different network"):
        learn(tmp_path, source=finished, **change)
    assert not contents(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learning_rte": 0.1}, 'no option "learning_rte". Did you mean "learning_rate"'),
        ({"learning_rate": float("nan")}, "learning_rate: should be"),
        ({"games": 0}, "games: should be greater than or equal to 1"),
        ({"opponent": "rando"}, 'opponent: no agent named "rando"'),
        ({"baselines": ["ppo"]}, "baselines: ppo: the shipped ppo plays"),
    ],
)
def test_a_bad_hyperparameter_is_refused_by_name(tmp_path, options, message):
    with pytest.raises(arena.InputError, match=message):
        learn(tmp_path, **options)
    assert not contents(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"algorithm": "trpo"}, "algorithm is ppo, not trpo"), ({"seed": 1}, "seed is 0, not 1")],
)
def test_a_folder_that_holds_another_run_is_left_as_it_is(finished, change, message):
    before = contents(finished)
    with pytest.raises(arena.InputError, match=f"holds another run: its {message}"):
        learn(finished, **change)
    assert contents(finished) == before


def test_from_is_refused_rather_than_ignored_when_a_run_is_already_under_way(finished):
    with pytest.raises(arena.InputError, match="its --from is nothing"):
        learn(finished, source=f"{finished}@1")


def test_a_folder_in_use_or_with_other_files_is_refused(tmp_path):
    with model_writer.claim(tmp_path, {}), pytest.raises(arena.InputError, match="is in use"):
        learn(tmp_path)
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(arena.InputError, match="holds files that are not a run"):
        learn(tmp_path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:999]), "is damaged"),
        (os.remove, "has lost"),
    ],
)
def test_a_run_without_a_sound_checkpoint_is_not_restarted(finished, tmp_path, damage, message):
    copy = shutil.copytree(finished, tmp_path / "copy")
    damage(copy / "checkpoint.npz")
    with pytest.raises(arena.InputError, match=f"{message}.*--from"):
        learn(copy)


def test_a_nan_loss_stops_training_and_keeps_the_last_good_version(tmp_path, monkeypatch):
    rollouts, with_targets = [], ppo.with_targets

    def poisoned(rollout, *settings, **options):
        rollouts.append(rollout)
        values = rollout.values * np.float32(np.nan if len(rollouts) > 5 else 1)
        return with_targets(replace(rollout, values=values), *settings, **options)

    monkeypatch.setattr(ppo, "with_targets", poisoned)
    with pytest.raises(
        arena.InputError, match=r"loss is nan. The last good version, .*@2, is kept"
    ):
        learn(tmp_path)
    assert versions(tmp_path) == [0, 1, 2]
    kept = {**weights(tmp_path / "2"), **model_writer.read_checkpoint(tmp_path)}
    assert not any(np.isnan(array).any() for array in kept.values() if array.dtype.kind == "f")


def test_weights_that_overflow_are_never_published(tmp_path):
    with pytest.raises(arena.InputError, match="diverged"):
        learn(tmp_path, learning_rate=1e30, epochs=1, versions=8)
    assert versions(tmp_path) == [0]
