"""Reporting a path that the system refuses, wherever it is first used."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from arena.core.errors import InputError

_SHOWN_CHARACTERS = 200
_BAD_PATH = (errno.EACCES, errno.ELOOP, errno.ENAMETOOLONG, errno.ENOTDIR)


@contextmanager
def checking_paths() -> Iterator[None]:
    """Raise `InputError` for a path in the block that is too long, holds a NUL or is barred.

    Even `Path.exists` raises for these, so they are caught here and not at each use of a path.
    """
    try:
        yield
    except OSError as error:
        if error.errno not in _BAD_PATH or error.filename is None:
            raise
        path = str(error.filename)
        shown = path if len(path) <= _SHOWN_CHARACTERS else f"{path[:_SHOWN_CHARACTERS]}..."
        raise InputError(f"cannot use the path {shown}: {error.strerror}") from error
    except ValueError as error:
        # Python has no class for this error, and its versions word it differently.
        if type(error) is not ValueError or "embedded null" not in str(error):
            raise
        raise InputError("a path cannot hold a NUL character. Remove it.") from error
