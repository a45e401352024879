"""What an agent says beside a move: its notes, cut down to size, and the usage among them."""

from collections.abc import Mapping
from itertools import islice
from math import isfinite, prod
from numbers import Integral, Real
from typing import Any, NamedTuple

from arena.core.text import storable

MAX_INFO_KEYS = 16
MAX_INFO_TEXT = 200
MAX_TEXT = 65_536
"""Characters of the note `text`, which holds long reasoning."""
MAX_MATCH_TEXT = 4_000_000
"""Once a seat has given so many in a match, its `text` is cut like any other note."""
MAX_USAGE = 10**9
TEXT = "text"
CUT = "…"

Info = dict[str, Any]

_HUGE = 2**63
_USUAL_KEYS = frozenset({"value", "score", "mate", "depth", "nodes", "pv"})


class Usage(NamedTuple):
    """What a seat's moves took from a language model: the sums of the notes of these names."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    illegal_tries: int = 0

    def plus(self, info: Mapping[str, Any]) -> "Usage":
        """A note that is no number, or is negative, counts as 0."""
        sums: list[Any] = list(self)
        for place, key in enumerate(self._fields):
            if isinstance(given := info.get(key), int | float) and given > 0:
                sums[place] += type(sums[place])(min(given, MAX_USAGE))
        return Usage._make(sums)


USAGE_KEYS = frozenset(Usage._fields)


def format_cost(cost: float) -> str:
    """Cents, or for a small sum enough digits to tell it from another. It has no currency."""
    return f"{cost:,.2f}" if cost >= 1 else f"{cost:.6f}".rstrip("0").ljust(4, "0")


def clean_info(info: object, text: object = None) -> Info | None:
    """A decision's notes as a few finite numbers and short strings. What is cut is marked."""
    info = info if isinstance(info, dict | Mapping) else {}
    if not (info or text):
        return None
    if type(info) is dict and not text and _is_clean(info):
        return info.copy()
    text = text or info.get(TEXT)
    has_text = isinstance(text, str)
    others = [key for key in info if not (has_text and key == TEXT)]
    room = MAX_INFO_KEYS - (len(others) > MAX_INFO_KEYS)
    clean = {
        shorten(str(key), MAX_INFO_TEXT): _clean_value(info[key]) for key in islice(others, room)
    }
    if len(others) > room:
        clean[CUT] = f"{len(others) - room:,} more notes were cut"
    if has_text:
        clean[TEXT] = cut_middle(str(text), MAX_TEXT)
    return clean


def shorten(text: str, limit: int) -> str:
    return storable(text if len(text) <= limit else text[: limit - 1] + CUT)


def cut_middle(text: str, limit: int) -> str:
    """Text within the limit. Its end is kept too, since that is where reasoning concludes."""
    if len(text) > limit:
        half = (limit - 50) // 2
        mark = f"\n[{CUT} {len(text) - 2 * half:,} characters cut {CUT}]\n"
        text = text[:half] + mark + text[-half:]
    return storable(text)


def _is_clean(info: Info) -> bool:
    """A quick test that passes the usual notes, which need no cleaning."""
    for key, value in info.items():
        if key not in _USUAL_KEYS:
            return False
        if (kind := type(value)) is str:
            if len(value) > MAX_INFO_TEXT or not value.isprintable():
                return False
        elif (kind is not int and kind is not float) or not -_HUGE < value < _HUGE:
            return False
    return True


def _clean_value(value: Any) -> object:
    if isinstance(shape := getattr(value, "shape", None), tuple) and prod(shape) == 1:
        value = value.item() if hasattr(value, "item") else value  # A tensor with one number.
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Integral):
        return int(value) if abs(int(value)) < _HUGE else None
    if isinstance(value, Real):
        return float(value) if isfinite(value) else None
    return shorten(str(value), MAX_INFO_TEXT)
