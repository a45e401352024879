"""Reading model folders. Nothing here runs code from one, or needs more than the standard library.

runs/ppo/
  arena-run.json       what is trained here
  checkpoint.npz       all that a resumed run needs
  summaries/           for TensorBoard
  0/ 1/ 2/ ...         versions, each whole in itself and never changed
    arena-model.json   the manifest
    model.tflite       what plays
    weights.npz        what `--from` starts from
"""

# ruff: noqa: PTH110, PTH112 (unlike pathlib, os.path does not raise for an over-long path)

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from os.path import exists, isdir
from pathlib import Path
from typing import Any, get_origin

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.model_server.address import is_address, parse_address
from arena.core.text import read_text

FORMAT = 1
RUN_FILE = "arena-run.json"
MANIFEST_FILE = "arena-model.json"
NETWORK_FILE = "model.tflite"
WEIGHTS_FILE = "weights.npz"
PATTERNS_FILE = "patterns.npz"
SAVED_MODEL_FILE = "saved_model.pb"
DEFAULT_SIGNATURE = "serving_default"
"""The one function of a policy and value network, under TensorFlow Serving's usual name."""
SHIPPED = Path(__file__).parent / "shipped"
SHIPPED_VERSIONS = {"a3c": 2, "alphazero": 2, "muzero": 2, "ppo": 2}
"""The newest of each, in any game. That is in NAME/GAME, and one it replaced in NAME@1/GAME."""
PINNED = "shipped:"
"""Before `a3c@1`, so that no folder called a3c can stand in for the shipped model."""

_VERSION = re.compile(r"\d{1,18}")
_NUMBER = re.compile(r"0|[1-9][0-9]*")


@dataclass(frozen=True)
class Manifest:
    """What one version of a model says about itself."""

    format: int
    agent: str
    """The installed agent that plays it, given the version's folder as its `model` option."""
    algorithm: str
    game: str
    rules_version: str
    version: int
    steps: int
    seconds: float
    """How much training lies behind this version."""
    hyperparameters: Mapping[str, Any]
    signatures: Mapping[str, Any]
    """For each of a network's functions: its `file`, and its `inputs` and `outputs`, which are
    shapes by name, without the batch."""
    arena_version: str
    git_commit: str | None
    started_from: str | None
    files: Mapping[str, str]
    """The SHA-256 of every other file in the version's folder."""

    def check_game(self, game: Game, where: object) -> None:
        """Refuse any game but the one that the model was trained on."""
        if self.game != str(game):
            raise InputError(
                f"{where} is a model for {self.game}, not for {game}. "
                f'Train one with: arena train {self.algorithm} --game "{game}" --out DIR'
            )
        if self.rules_version != str(game.version):
            raise InputError(
                f"{where} was trained on version {self.rules_version} of the rules of {game}, "
                f"which are now at version {game.version}. Train it again."
            )


def is_model(path: Path) -> bool:
    """Whether this is a model folder or one version's folder, sound or damaged."""
    if not isdir(path) or exists(path / "agent.py"):
        return False
    folders = [path, *(path / str(number) for number in numbered(path))]
    return exists(path / RUN_FILE) or any(map(_is_version, folders))


def versions(path: Path) -> list[int]:
    """The versions that a folder holds, oldest first. Refuses a folder that holds none."""
    if not is_model(path):
        raise no_model(path)
    if _is_version(path):
        return [read_manifest(path).version]
    if numbers := numbered(path):
        return numbers
    raise InputError(f"the model {path} has no versions. Train it, or copy the whole folder again.")


def no_model(path: Path) -> InputError:
    """The error for a path that is not a model folder."""
    if isdir(path) and any(path.glob(f"*/{SAVED_MODEL_FILE}")):
        return InputError(f"{path} is an export. Serve it, or name the folder that it came from.")
    problem = "is not a model folder" if exists(path) else "does not exist"
    return InputError(f"{path} {problem}. Make one with: arena train ALGORITHM --out {path}")


def version_path(path: Path, number: int | None = None) -> Path:
    """The self-contained folder of one version: by default the newest."""
    numbers = versions(path)
    if number is None:
        number = numbers[-1]
    if number not in numbers:
        raise InputError(
            f"the model {path} has no version {number}: "
            f"its oldest is {numbers[0]} and its newest {numbers[-1]}"
        )
    return path if _is_version(path) else path / str(number)


def read_manifest(path: Path) -> Manifest:
    """The manifest in a version's folder, once every file has been checked against it."""
    manifest = _read_unchecked(path)
    for name in manifest.files:
        read_file(path, manifest, name)
    return manifest


def read_file(path: Path, manifest: Manifest, name: str) -> bytes:
    """One of a version's files, checked against its manifest."""
    if name not in manifest.files or Path(name).name != name or not (path / name).is_file():
        raise _damaged(path, f"{name} is missing")
    try:
        content = (path / name).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path / name}: {error.strerror}") from error
    if hashlib.sha256(content).hexdigest() != manifest.files[name]:
        raise _damaged(path, f"{name} is cut short or altered")
    return content


def locate(model: str | Path, game: Game) -> Path:
    """The version's folder that a path, `path@12` or a shipped model's name means in a game."""
    name = str(model)
    if is_address(name):
        raise InputError(f"{parse_address(name)} is on a server, and this needs a model's folder")
    if shipped := split_shipped(name):
        name, number = shipped
        if not (folders := shipped_folders(name, game)):
            games = (_read_unchecked(one).game for one in sorted((SHIPPED / name).glob("*/")))
            raise InputError(
                f"the shipped {name} plays {' and '.join(games)}, not {game}. Train your own "
                f'with `arena train {name} --game "{game}" --out runs/{name}`, and use that folder.'
            )
        # A game whose network has not been replaced keeps it in later versions.
        return folders[min(number or len(folders), len(folders)) - 1]
    return version_path(*split_version(name))


def find_version(model: str | Path, game: Game) -> tuple[Path, Manifest]:
    """The folder that `locate` finds, and its manifest. Refuses a model of another game."""
    manifest = read_manifest(path := locate(model, game))
    manifest.check_game(game, model)
    return path, manifest


def split_version(model: str) -> tuple[Path, int | None]:
    """The folder and the number in `runs/ppo@12`. The number is None if there is none."""
    folder, _, number = model.rpartition("@")
    if folder and _VERSION.fullmatch(number) and not exists(model):
        return Path(folder), int(number)
    return Path(model), None


def shipped_names() -> list[str]:
    """The models that come with Arena. Each has one version's folder for each game it plays."""
    return sorted(SHIPPED_VERSIONS)


def split_shipped(model: str, folder: Path = Path()) -> tuple[str, int | None] | None:
    """The name and any number in `a3c` or `a3c@1`. None if this is no shipped model."""
    name, at, number = model.removeprefix(PINNED).partition("@")
    if name not in SHIPPED_VERSIONS or not at:
        return (name, None) if name in SHIPPED_VERSIONS else None
    is_own = not model.startswith(PINNED) and (is_model(folder / name) or exists(folder / model))
    if is_own or not _VERSION.fullmatch(number):
        return None
    if not 1 <= int(number) <= (newest := SHIPPED_VERSIONS[name]):
        raise InputError(f"the shipped {name} has no version {number}: its newest is {newest}")
    return name, int(number)


def shipped_folders(name: str, game: Game) -> list[Path]:
    """Each version of a shipped model for a game, from version 1."""
    folders = [*sorted(SHIPPED.glob(f"{name}@*/*/")), *SHIPPED.glob(f"{name}/*/")]
    return [one for one in folders if _read_unchecked(one).game == str(game)]


def parse_manifest(text: str | bytes, path: object) -> Manifest:
    """The manifest of the version at `path`, which may be an address."""
    try:
        record = dict(json.loads(text))
    except (ValueError, TypeError, RecursionError) as error:
        raise _damaged(path, f"{MANIFEST_FILE} is not a JSON object") from error
    if isinstance(record.get("format"), int) and record["format"] > FORMAT:
        raise InputError(f"the model {path} was made by a newer Arena. Upgrade Arena to use it.")
    for field in fields(Manifest):
        kind: Any = {float: int | float}.get(field.type, field.type)  # type: ignore[arg-type]
        kind = Mapping if get_origin(kind) is Mapping else kind
        if field.name not in record or not isinstance(record[field.name], kind):
            raise _damaged(path, f'{MANIFEST_FILE} has no valid "{field.name}"')
    for signature in record["signatures"].values():
        if not (isinstance(signature, dict) and signature.keys() >= {"file", "inputs", "outputs"}):
            raise _damaged(path, f'{MANIFEST_FILE} has no valid "signatures"')
    return Manifest(**{field.name: record[field.name] for field in fields(Manifest)})


def numbered(path: Path) -> list[int]:
    """The numbers that name a folder's subfolders, in order."""
    children = path.glob("*/") if isdir(path) else ()
    return sorted(int(child.name) for child in children if _NUMBER.fullmatch(child.name))


def _read_unchecked(path: Path) -> Manifest:
    if not (path / MANIFEST_FILE).is_file():
        raise _damaged(path, f"{MANIFEST_FILE} is missing")
    return parse_manifest(read_text(path / MANIFEST_FILE), path)


def _is_version(path: Path) -> bool:
    return any(exists(path / name) for name in (MANIFEST_FILE, NETWORK_FILE, WEIGHTS_FILE))


def _damaged(path: object, problem: str) -> InputError:
    return InputError(
        f"the model {path} is damaged: {problem}. Copy it again, or use another version."
    )
