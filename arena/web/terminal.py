"""Text that was written for a terminal."""

import re

_ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|[ -/]*[0-~])")


def plain(text: str) -> str:
    """The text without the escape sequences that colour a terminal or move its cursor."""
    return _ESCAPE.sub("", text)
