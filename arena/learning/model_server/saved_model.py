"""A version of a model as TensorFlow functions: rebuilt from its weights, saved, and loaded."""

# ruff: noqa: PTH110 (unlike pathlib, os.path does not raise for an over-long path)

import inspect
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from os.path import exists
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import tensorflow as tf

from arena.core.errors import InputError, MachineError, located
from arena.core.files import check_path, replacing
from arena.core.registry import installed
from arena.core.specs import Spec
from arena.core.stored_games import load_stored_game
from arena.learning.networks.litert_export import trace
from arena.learning.networks.policy_value import Export, Tensor, Trainable
from arena.learning.run import model_writer
from arena.models import folder
from arena.models.folder import SAVED_MODEL_FILE
from arena.models.inference import Graph
from arena.models.selection import SAVED_MANIFEST
from arena.models.wire import MANIFEST_SIGNATURE

PROBES = 2
TOLERANCE = 0.01
"""The error allowed, as a share of the largest output. It covers a GPU's lower precision."""


@dataclass(frozen=True)
class Functions:
    """One version's signatures, the manifest's among them."""

    signatures: Mapping[str, Callable[..., Mapping[str, Tensor]]]
    manifest: bytes
    owner: Any
    """Holds the variables, to which the functions refer only weakly."""


def load(path: Path) -> Functions:
    """The functions of one version's folder, whether it was exported or is as it was trained."""
    if not (path / SAVED_MODEL_FILE).exists():
        return rebuild(path)
    if not (path / SAVED_MANIFEST).is_file():
        raise InputError(f"{path} has no {SAVED_MANIFEST}. Make it with `arena models export`.")
    try:
        loaded = tf.saved_model.load(str(path))
    except Exception as error:  # TensorFlow raises a different type for each damaged file.
        problem = str(error).strip().partition("\n")[0]
        raise InputError(f"the model {path} is damaged: {problem}. Export it again.") from error
    return Functions(dict(loaded.signatures), (path / SAVED_MANIFEST).read_bytes(), loaded)


def rebuild(path: Path) -> Functions:
    """The trainer's network with a version's weights, checked against the files that play."""
    manifest = folder.read_manifest(path)
    content = (path / folder.MANIFEST_FILE).read_bytes()
    weights = model_writer.unpack(folder.read_file(path, manifest, folder.WEIGHTS_FILE))
    with located(path):
        network = _make_network(manifest)
        network.start_from(weights)
    signatures = {}
    for export in network.exports():
        signatures[export.signature] = function = _trace(export)
        _compare(function, export, Graph(folder.read_file(path, manifest, export.file)), path)

    # It takes a batch, since TensorFlow Serving's batching refuses a call that has none.
    def describe(request: Tensor) -> dict[str, Tensor]:
        return {"manifest": tf.fill(tf.shape(request), content)}

    signatures[MANIFEST_SIGNATURE] = trace(
        Export(MANIFEST_SIGNATURE, "", describe, {"request": []})
    )
    owner = tf.Module()
    owner.weights = [weight.value for weight in network.weights]
    return Functions(signatures, content, owner)


def export(path: Path, target: Path) -> bool:
    """Write a version's SavedModel, whole or not at all. False if it is already there."""
    if exists(target):
        held, wanted = target / SAVED_MANIFEST, path / folder.MANIFEST_FILE
        if held.is_file() and held.read_bytes() == wanted.read_bytes():
            return False
        raise InputError(f"{target} holds something else. Remove it, or choose another --out.")
    functions = rebuild(path)
    try:
        check_path(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise InputError(f"cannot write in {target.parent}: {error.strerror}") from error
    logging.getLogger("absl").setLevel(logging.ERROR)
    try:
        with replacing(target) as draft:
            tf.saved_model.save(functions.owner, str(draft), dict(functions.signatures))
            (draft / SAVED_MANIFEST).parent.mkdir()
            (draft / SAVED_MANIFEST).write_bytes(functions.manifest)
    except (OSError, tf.errors.OpError) as error:
        raise MachineError(f"cannot write {target}: {error}") from error
    return True


def _make_network(manifest: folder.Manifest) -> Trainable:
    game = load_stored_game(manifest.game)
    manifest.check_game(game, "it")
    # A hyperparameter may have gone since the model was trained. `_compare` shows if it mattered.
    known = inspect.signature(installed().find("trainer", manifest.algorithm).load()).parameters
    given = {key: value for key, value in manifest.hyperparameters.items() if key in known}
    factory, options = installed().resolve("trainer", Spec(manifest.algorithm, options=given))
    trainer = factory(**options)
    if not hasattr(trainer, "make_network"):
        raise InputError(f"the trainer {manifest.algorithm} cannot rebuild its network")
    network: Trainable = trainer.make_network(game)
    return network


def _trace(export: Export) -> Any:
    """Trace an export on its inputs alone: a traced function demands even optional parameters."""
    return trace(export._replace(function=lambda **inputs: export.function(**inputs)))


def _compare(function: Callable[..., Any], export: Export, played: Graph, path: Path) -> None:
    rng = np.random.default_rng(0)
    inputs = {name: rng.random((PROBES, *each), np.float32) for name, each in export.inputs.items()}
    found = function(**inputs)
    for name, wanted in played(**inputs).items():
        if not np.abs(found[name] - wanted).max() <= TOLERANCE * (1 + np.abs(wanted).max()):
            raise InputError(
                f"the network that this Arena builds from {path} does not answer as its "
                f"{export.file} does. Use the Arena that trained it."
            )
