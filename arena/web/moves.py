"""How a stored move is shown. It goes by the text alone, since the rules may not be at hand."""

import re
from typing import Literal

MAX_NAME = 24
SHOWN_NUMBERS = 12

_ARRAY = re.compile(r"\[[-+.,e\d\[\]]*\]")
_LONG_NUMBER = re.compile(r"\b\d+\.\d{4,}(e[-+]\d+)?")


def move_kind(move: str) -> Literal["name", "array", "text"]:
    if _ARRAY.fullmatch(move):
        return "array"
    return "name" if len(move) <= MAX_NAME and move.split() == [move] else "text"


def short_array(move: str) -> str:
    """An array's first numbers, with long fractions rounded."""
    numbers = move.split(",", SHOWN_NUMBERS)
    shown = ", ".join(numbers[:SHOWN_NUMBERS]) + (", …]" if len(numbers) > SHOWN_NUMBERS else "")
    return _LONG_NUMBER.sub(lambda number: f"{float(number[0]):.3g}", shown)
