"""Reading text files that are too large to hold: UTF-8, with or without a BOM, any line ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

from arena.core.errors import InputError

MAX_LINE = 16_000_000
"""In characters. It bounds the memory that a file with no line ends can take."""
PIECE = 1 << 16


def read_lines(path: Path, errors: str = "strict") -> Iterator[str]:
    with _open(path, errors) as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise InputError(f"{path}:{number}: the line is over {MAX_LINE:,} characters")
            yield line


def read_pieces(path: Path, errors: str = "strict") -> Iterator[str]:
    with _open(path, errors) as file:
        yield from iter(partial(file.read, PIECE), "")


@contextmanager
def _open(path: Path, errors: str) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig", errors=errors) as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
