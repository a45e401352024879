"""The temporary folder that holds a run's copy of its entrants' code."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from arena.core.errors import MachineError

PREFIX = "arena-run-"
YOUNG_SECONDS = 10
"""A folder this new may be a run's that has yet to lock it."""


@contextmanager
def snapshot_folder() -> Iterator[Path]:
    """A private folder that lasts for the block. It also clears away those of killed runs."""
    try:
        temporary = tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True)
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
