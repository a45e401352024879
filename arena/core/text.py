"""Reading the text files that people save, and making text storable.

An agent's process imports this module, and may have the standard library alone.
"""

import io
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from arena.core.errors import InputError
from arena.core.files import check_path

_CODECS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}
"""By charset-normalizer's name, in order of preference. Each drops a byte order mark."""
_BLOCK = 1 << 16
_SAMPLE = re.compile(rb"\A(?:\xff\xfe|\xfe\xff)|[\x80-\xff][^\r\n]{0,999}[\x80-\xbf]{0,3}")
"""A UTF-16 byte order mark, or the rest of a line from its first byte that is not ASCII."""
_ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|[ -/]*[0-~])")
_ESCAPED_BYTES = re.compile("[\udc80-\udcff]+")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """The text with U+FFFD for each NUL or lone surrogate, which a database may refuse."""
    return _UNSTORABLE.sub("\ufffd", text)


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with `\\n` for any line end."""
    with open_text(path) as file:
        return file.read()


@contextmanager
def open_text(path: Path, errors: str = "strict") -> Iterator[TextIO]:
    """Open a file in UTF-8, UTF-16 or Windows-1252, to read it as a stream.

    Other `errors` than "strict" are for collections, whose parts differ in encoding. Windows-1252
    is then left to the error handler, and after "surrogateescape" to `decode_escaped`.
    """
    try:
        check_path(path)
        with path.open("rb") as raw:
            binary = raw if raw.seekable() else io.BytesIO(raw.read())
            codec = _codec(_sample(binary))
            binary.seek(0)
            if errors != "strict" and codec == "cp1252":
                codec = "utf-8-sig"
            with io.TextIOWrapper(binary, codec, errors) as file:
                yield file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not text in one of UTF-8, UTF-16 and Windows-1252. Save it as UTF-8."
        ) from error


def decode_escaped(text: str) -> str:
    """The text with the bytes that "surrogateescape" kept read as Windows-1252."""
    return _ESCAPED_BYTES.sub(
        lambda found: found[0].encode(errors="surrogateescape").decode("cp1252", "replace"), text
    )


def _sample(file: BinaryIO) -> bytes:
    """The first bytes that tell the encodings apart, which in a large file may be its last."""
    while block := file.read(_BLOCK):
        if not block.isascii() and (found := _SAMPLE.search(block + file.read(_BLOCK))):
            return found[0]
    return b""


def _codec(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    # The library's own ranking takes some valid UTF-8 for Windows-1252, so it only lists what fits.
    matches = from_bytes(sample, cp_isolation=list(_CODECS), threshold=math.inf)
    fitting = {name for match in matches for name in match.could_be_from_charset}
    return next((codec for name, codec in _CODECS.items() if name in fitting), "utf-8-sig")


def without_colour(text: str) -> str:
    """The text without the escape sequences that colour a terminal or move its cursor."""
    return _ESCAPE.sub("", text)
