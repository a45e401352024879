"""Telling, without reading a checkpoint, whether it has changed or is still being written."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

SETTLE_SECONDS = 2.0
"""A file that was modified this recently may still be being written."""

Stamp = frozenset[tuple[Path, int, float]]
"""Each file's path, size and time of modification."""


def stamp_of(paths: Iterable[Path]) -> Stamp:
    """The stamp of these files, and of all that is in these folders."""
    found = set()
    for path in paths:
        with suppress(OSError):  # Training may delete it at any moment.
            for file in (path, *path.rglob("*")) if path.is_dir() else (path,):
                status = file.stat()
                found.add((file, status.st_size, status.st_mtime))
    return frozenset(found)


def has_settled(stamp: Stamp) -> bool:
    # A file server's clock may be far ahead of this one.
    now = time.time()
    return bool(stamp) and all(abs(now - modified) >= SETTLE_SECONDS for *_, modified in stamp)
