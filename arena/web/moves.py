"""How stored moves and output are shown. It goes by the text, as the rules may not be at hand."""

import json
import re
from typing import Literal

from arena.core.notes import format_cost
from arena.core.text import without_colour
from arena.web.formats import number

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


def note_text(key: str, value: object) -> str:
    """One of an agent's notes on a move, as in "depth 12"."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return without_colour(f"{key} {value if isinstance(value, str) else json.dumps(value)}")
    if key == "cost":
        return f"cost {format_cost(value)}"
    sign = "+" if key in ("score", "mate") else ""
    return without_colour(f"{key} {number(value, sign + (',.0f' if abs(value) >= 100 else '.3g'))}")
