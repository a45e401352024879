"""Writing a model folder. Each version and checkpoint appears whole or not at all."""

import fcntl
import hashlib
import io
import json
import os
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.core.errors import InputError, MachineError
from arena.core.files import DRAFT_PREFIX, check_path, replacing
from arena.core.text import read_text
from arena.models.folder import MANIFEST_FILE, RUN_FILE, Manifest

CHECKPOINT_FILE = "checkpoint.npz"
_LONGEST_NAME = "x" * 200
"""As long as any path inside a model folder. TensorBoard's logs have the host's name in theirs."""

Arrays = Mapping[str, NDArray[Any]]


@contextmanager
def claim(path: Path, identity: Mapping[str, Any]) -> Iterator[None]:
    """Hold a folder for one run: a new or empty folder, or one that holds that same run."""
    try:
        check_path(path)
        with suppress(FileNotFoundError):  # Refuses a path that leaves no room for its files.
            (path / _LONGEST_NAME).stat()
        path.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"cannot make the folder {path}: {error.strerror}") from error
    try:
        try:  # The kernel frees the lock however the process ends, so it is never stale.
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"{path} is in use by another `arena train`. Stop it, or choose another --out."
            ) from None
        _check_identity(path, identity)
        for leftover in path.glob(f"{DRAFT_PREFIX}*"):
            if leftover.is_dir():
                shutil.rmtree(leftover)
            else:
                leftover.unlink(missing_ok=True)
        yield
    finally:
        os.close(descriptor)


def write_file(target: Path, content: bytes) -> None:
    with _atomically(target) as draft:
        draft.write_bytes(content)


def write_version(path: Path, manifest: Manifest, files: Mapping[str, bytes]) -> None:
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    described = {MANIFEST_FILE: to_json(asdict(replace(manifest, files=digests)))}
    with _atomically(path / str(manifest.version)) as draft:
        draft.mkdir()
        for name, content in {**files, **described}.items():
            with replacing(draft / name) as file:  # Which also puts it on the disk.
                file.write_bytes(content)


def read_checkpoint(path: Path) -> Arrays | None:
    file = path / CHECKPOINT_FILE
    if not file.exists():
        return None
    try:
        return unpack(file.read_bytes())
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{file} is damaged. Go on from the newest version with --from {path} and a new --out."
        ) from error


def pack(arrays: Arrays) -> bytes:
    """Named arrays as the bytes of an `.npz` file."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(content: bytes) -> dict[str, NDArray[Any]]:
    return dict(np.load(io.BytesIO(content), allow_pickle=False))


def _check_identity(path: Path, identity: Mapping[str, Any]) -> None:
    if not (path / RUN_FILE).exists():
        if any(not child.name.startswith(".") for child in path.iterdir()):
            raise InputError(f"{path} holds files that are not a run. Choose another --out.")
        return
    try:
        held = dict(json.loads(read_text(path / RUN_FILE)))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path / RUN_FILE} is damaged. Choose another --out.") from error
    for key, wanted in json.loads(to_json(identity)).items():
        # An option that a later Arena adds is not in the file, and does not end the run.
        if held.get(key, wanted) != wanted:
            raise InputError(
                f"{path} holds another run: its {key} is {held[key]}, not {wanted}. Repeat that "
                f"run's command to resume it, or choose another --out (--from {path} starts there)."
            )


@contextmanager
def _atomically(target: Path) -> Iterator[Path]:
    try:
        with replacing(target) as draft:
            yield draft
    except OSError as error:
        raise MachineError(f"cannot write {target}: {error.strerror}") from error


def to_json(record: Mapping[str, Any]) -> bytes:
    return json.dumps(record, indent=2, default=str).encode() + b"\n"
