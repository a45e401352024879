"""Writing a file or a folder whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

DRAFT_PREFIX = ".unfinished-"
"""How a draft's name starts, so that one left by a killed process can be recognised."""

_STREAM_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a draft path beside `target`, and rename it over `target` if the block succeeds.

    The block makes a file or a folder there; if it fails, the draft is removed. A replaced file
    keeps its permissions, and a symbolic link is followed. A device or a pipe cannot be replaced,
    so it is yielded itself. Failures are `OSError`s, as is a folder whose target is not empty.
    """
    check_path(target)
    if _is_stream(target):
        yield target
        return
    target = Path(os.path.realpath(target))
    draft = target.with_name(DRAFT_PREFIX + os.urandom(6).hex())
    try:
        yield draft
        if draft.is_file():
            _sync(draft)
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()
        raise


def check_path(path: Path) -> None:
    """Raise `OSError` for a NUL in the path, where Python itself would raise `ValueError`."""
    if "\0" in str(path):
        raise OSError(errno.EINVAL, "A path cannot hold a NUL character")


def _is_stream(path: Path) -> bool:
    # /dev/stdout looks like a plain file when the shell has redirected it to one.
    return path.parent in _STREAM_FOLDERS or (
        path.exists() and not (path.is_file() or path.is_dir())
    )


def _sync(file: Path) -> None:
    """Put the content on the disk, or a power cut just after the rename could leave it empty."""
    with file.open("rb") as stream:
        os.fsync(stream.fileno())
