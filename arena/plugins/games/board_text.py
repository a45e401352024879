"""The first step in reading any typed board: its lines, and who it says is to move."""

import re
import unicodedata

_TO_MOVE = re.compile(
    r"\b(x|o|black|white|north|south|player [0-9])(?:'s (?:turn|move)| to (?:move|play))\b"
    r"|\b(?:to move|to play|turn|next) *: *(x|o|black|white|north|south|player [0-9])\b",
    re.IGNORECASE,
)


def split_board(text: str) -> tuple[list[str], str | None]:
    """The board's lines, and the side named in a phrase such as "X to move", in lower case."""
    text = unicodedata.normalize("NFKC", text)  # Word processors put in ellipses and hard spaces.
    said = _TO_MOVE.search(text)
    lines = re.split(r"[\n/]", "\n".join(_TO_MOVE.sub("", text).splitlines()))
    return lines, (said[1] or said[2]).lower() if said else None
