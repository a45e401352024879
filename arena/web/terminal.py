"""Text that was written for a terminal."""

import re


def plain(text: str) -> str:
    """The text without its colour codes."""
    return re.sub(r"\x1b\[[0-9;]*m", "", text)
