"""Copies of an agent's files, kept under the hash of their content."""

import codecs
import fcntl
import hashlib
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.core.errors import InputError, MachineError

MAX_FILES = 10_000
MAX_DEPTH = 200
MAX_TEXT_BYTES = 2**24
PREFIX = "arena-run-"
YOUNG_SECONDS = 10
"""A folder this new may be a run's that has yet to lock it."""

_LITTER = frozenset(
    {
        "__MACOSX",
        "__pycache__",
        ".DS_Store",
        ".git",
        ".hypothesis",
        ".idea",
        ".ipynb_checkpoints",
        ".mypy_cache",
        ".pytest_cache",
        ".ruff_cache",
        ".venv",
        ".vscode",
        "Thumbs.db",
        # Or each run from inside an agent's folder would make a new version of it.
        "arena.db",
        "arena.db-shm",
        "arena.db-wal",
        "desktop.ini",
    }
)

Files = Mapping[str, Path]
"""Where each file lies now, by the relative name that it is to have."""


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    fingerprints: Mapping[str, str]
    """For each file, a hash that does not depend on a text's line ends or BOM."""


def is_ignored(name: str) -> bool:
    """Whether a file or folder is one that tools leave about, and so is no part of an agent."""
    return name in _LITTER or name.startswith("._") or name.endswith(".pyc")


def list_folder(folder: Path) -> Files:
    """Every file under a folder, but for caches and virtual environments."""
    files: dict[str, Path] = {}
    root = folder.resolve()

    def visit(directory: Path, ancestors: tuple[Path, ...]) -> None:
        if len(ancestors) > MAX_DEPTH:
            raise InputError(f"{folder} holds folders more than {MAX_DEPTH} deep")
        for path in sorted(directory.iterdir()):
            if is_ignored(path.name) or (path / "pyvenv.cfg").is_file():
                continue
            target = Path(os.path.realpath(path))
            # Following such a link would hand the agent a file that is not its own.
            if not target.is_relative_to(root):
                raise InputError(f"{path} is a link out of {folder}. Put a copy in its place.")
            if path.is_dir() and target not in ancestors:
                visit(path, (*ancestors, target))
            elif path.is_file():
                files[path.relative_to(folder).as_posix()] = path
            if len(files) > MAX_FILES:
                raise InputError(f"{folder} holds more than the limit of {MAX_FILES:,} files")

    with _reading():
        visit(folder, (root,))
    return files


@contextmanager
def snapshot_folder() -> Iterator[Path]:
    """A private folder that lasts for the block. It also clears away those of killed runs."""
    try:
        temporary = TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True)
    except OSError as error:
        raise MachineError(f"cannot make a temporary folder: {error.strerror}") from error
    with temporary as name, _locked(Path(name)):
        for other in Path(name).parent.glob(f"{PREFIX}*"):
            with suppress(OSError):
                if time.time() - other.stat().st_mtime > YOUNG_SECONDS:
                    with _locked(other):
                        shutil.rmtree(other)
        yield Path(name)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    # The kernel drops the lock when its holder dies, so a folder that can be locked is abandoned.
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def take_snapshot(files: Files, snapshots: Path) -> Snapshot:
    """Copy the files into `snapshots`, unless the same ones are there already."""
    with _reading():
        folder = snapshots / content_address(files)
    if not folder.is_dir():
        with staging(snapshots) as stage:
            copies = {name: stage / "files" / name for name in files}
            (stage / "files").mkdir()
            for name, copy in copies.items():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(files[name], copy)
                copy.chmod(0o555 if _is_executable(files[name]) else 0o444)
            # The originals may have been edited since they were hashed.
            folder = snapshots / content_address(copies)
            try:
                (stage / "files").rename(folder)
            except OSError:
                if not folder.is_dir():  # Otherwise another run got there first.
                    raise
    return Snapshot(folder, {name: fingerprint(folder / name) for name in sorted(files)})


@contextmanager
def staging(snapshots: Path) -> Iterator[Path]:
    """A temporary folder on the same disk as the snapshots."""
    try:
        snapshots.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".staging-", dir=snapshots) as stage:
            yield Path(stage)
    except OSError as error:
        raise MachineError(f"cannot copy agents into {snapshots}: {error.strerror}") from error


def fingerprint(path: Path) -> str:
    """A file's hash, which is the same however a text file was saved."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        return _digest(path)
    content = path.read_bytes()
    if b"\0" not in content:
        content = content.removeprefix(codecs.BOM_UTF8)
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return hashlib.sha256(content).hexdigest()


def content_address(files: Files) -> str:
    listing = [(name, _is_executable(files[name]), _digest(files[name])) for name in sorted(files)]
    return hashlib.sha256(ascii(listing).encode()).hexdigest()[:32]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_executable(path: Path) -> bool:
    return bool(path.stat().st_mode & 0o100)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
