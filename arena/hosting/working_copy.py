"""A private copy of an agent's files, which is put back as submitted before each match."""

import os
import shutil
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from arena.core.errors import InputError, MachineError, Unavailable
from arena.core.snapshots import content_address, list_folder
from arena.hosting.packaging.program import Program

_COMPILED = "__pycache__"
"""Kept between matches, or Numba would compile an agent again for each."""

Listing = dict[str, tuple[int, ...] | None]
"""Each file's size, mode and time of change, or None for a folder, by its path."""


class WorkingCopy:
    """One program's snapshots, copied for the use of one agent at a time."""

    def __init__(self, submitted: Program) -> None:
        self._submitted = submitted
        try:
            self._root = mkdtemp(prefix="work-", dir=submitted.snapshots[0].parent)
        except OSError as error:
            raise lost_files(submitted, error) from error
        self._listing: Listing = {}
        self.program = _relocated(submitted, Path(self._root))
        """The program, with its paths leading into the copy."""
        self.restore()

    def restore(self) -> None:
        """Undo whatever has been written, changed or removed."""
        found = dict(_scan(self._root))
        if found and found == self._listing:
            return
        try:
            for path, facts in found.items():
                if path not in self._listing or facts != self._listing[path]:
                    _remove(path)
            for snapshot in set(self._submitted.snapshots):
                _copy_missing(snapshot, Path(self._root, snapshot.name))
        except OSError as error:
            raise lost_files(self._submitted, error) from error
        self._listing = dict(_scan(self._root))

    def check_present(self) -> None:
        """Raise `Unavailable` if the whole copy has been deleted under its agent."""
        if not Path(self._root).is_dir():
            raise Unavailable(f"its folder {self._root} was deleted in mid-match")

    def remove(self) -> None:
        shutil.rmtree(self._root, ignore_errors=True)


def is_intact(snapshot: Path) -> bool:
    """Whether a snapshot still holds what its name is the hash of."""
    return snapshot.is_dir() and _hashes_to_its_name(snapshot, frozenset(_scan(str(snapshot))))


@lru_cache
def _hashes_to_its_name(snapshot: Path, listing: Hashable) -> bool:
    """The listing is only the cache's key, so that unchanged files are read once."""
    try:
        return content_address(list_folder(snapshot)) == snapshot.name
    except (InputError, OSError):
        return False


def lost_files(program: Program, cause: OSError | None = None) -> MachineError:
    """The error for a program whose files cannot be had as they were when the run began."""
    folder = program.snapshots[0].parent
    if cause and not isinstance(cause, FileNotFoundError):
        return MachineError(f"cannot copy {program.name} within {folder}: {cause.strerror}")
    return MachineError(
        f"the run's temporary folder {folder} has been deleted or changed, and with it the copy of "
        f"{program.name}. No agent is charged, and the same command plays what is missing. If "
        "something clears that place, set TMPDIR to another."
    )


def _scan(folder: str) -> Iterator[tuple[str, tuple[int, ...] | None]]:
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        if not entry.is_dir(follow_symlinks=False):
            facts = entry.stat(follow_symlinks=False)
            yield entry.path, (facts.st_size, facts.st_mode, facts.st_ctime_ns)
        elif entry.name != _COMPILED:
            yield entry.path, None
            yield from _scan(entry.path)


def _remove(name: str) -> None:
    if (path := Path(name)).is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):  # It may have gone with its folder.
        path.unlink()


def _copy_missing(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for original in source.iterdir():
        copy = target / original.name
        if original.is_dir():
            _copy_missing(original, copy)
        elif not copy.exists():
            shutil.copy2(original, copy)
            copy.chmod(original.stat().st_mode | 0o200)


def _relocated(program: Program, root: Path) -> Program:
    moves = {str(snapshot): str(root / snapshot.name) for snapshot in program.snapshots}

    def move(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(move, value))
        if isinstance(value, Program):
            return _relocated(value, root)
        if isinstance(value, dict):
            return {key: move(item) for key, item in value.items()}
        if not isinstance(value, str | Path):
            return value
        text = str(value)
        for old, new in moves.items():
            text = text.replace(old, new)
        return Path(text) if isinstance(value, Path) else text

    return replace(
        program,
        entry=move(program.entry),
        options={key: move(value) for key, value in program.options.items()},
        snapshots=move(program.snapshots),
        aliases=move(program.aliases),
    )
