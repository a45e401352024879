"""Reading text files that are too large to hold."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from arena.core.errors import InputError
from arena.core.text import open_text

MAX_LINE = 16_000_000
"""In characters. It bounds the memory that a file with no line ends can take."""
PIECE = 1 << 16


def read_lines(path: Path, errors: str = "strict") -> Iterator[str]:
    with open_text(path, errors) as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise InputError(f"{path}:{number}: the line is over {MAX_LINE:,} characters")
            yield line


def read_pieces(path: Path, errors: str = "strict") -> Iterator[str]:
    with open_text(path, errors) as file:
        yield from iter(partial(file.read, PIECE), "")
