"""Finding the files beside an ONNX model in which it keeps its weights."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from arena.core.errors import InputError
from arena.core.snapshots import Files

_LOCATION = re.compile(rb"\x0a\x08location\x12([\x80-\xff]?)([\x01-\x7f])")
"""An entry of a tensor's `external_data` in protobuf's encoding, up to its value's length.

Reading it so needs no `onnx` package.
"""


def external_data(model: Path) -> Files:
    """The model's external data files, by the names that it gives them."""
    files = {name: model.parent / name for name in _locations(model.read_bytes())}
    for name, path in files.items():
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise InputError(
                f"{model} keeps weights outside its folder, in {name}. Export it again."
            )
        if not path.is_file():
            raise InputError(f"{model} keeps its weights in {name}, which is not beside it")
    return files


def _locations(content: bytes) -> Iterator[str]:
    for found in _LOCATION.finditer(content):
        low, (high,) = found.groups()
        length = low[0] & 0x7F | high << 7 if low else high
        yield os.fsdecode(content[found.end() : found.end() + length])
