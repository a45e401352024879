"""Keeping long reasoning compressed, apart from a match's other notes."""

import json
import zlib
from typing import Any

from arena.core.notes import TEXT


def pack(value: Any) -> bytes:
    return zlib.compress(json.dumps(value, separators=(",", ":")).encode())


def unpack(packed: bytes) -> Any:
    return json.loads(zlib.decompress(packed))


def has_text(notes: Any) -> bool:
    """`notes` are one move's, or any nesting of them, here and below."""
    if isinstance(notes, dict):
        return TEXT in notes
    return notes is not None and any(map(has_text, notes))


def only(notes: Any, text: bool) -> Any:
    """The notes with nothing but their `text`, or with all else."""
    if isinstance(notes, dict):
        return {key: value for key, value in notes.items() if (key == TEXT) is text}
    return notes and [only(part, text) for part in notes]


def merged(notes: Any, texts: Any) -> Any:
    """The inverse of `only`."""
    if isinstance(notes, dict):
        return notes | texts
    return notes and type(notes)(map(merged, notes, texts))
