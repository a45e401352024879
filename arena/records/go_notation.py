"""Go's points as GTP names them, and positions that are set up before the first move.

Points are numbered row by row from the bottom left, which is `A1`. No column is called `I`.
"""

import re
from collections.abc import Iterable

from arena.core.errors import InputError

COLUMNS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
PASS = "pass"

_POINT = re.compile(rf"([{COLUMNS}])([1-9][0-9]?)")
_SETUP = re.compile(r"B((?: [A-Z][0-9]+)*) W((?: [A-Z][0-9]+)*) PL ([BW])")


def point_name(point: int, size: int) -> str:
    row, column = divmod(point, size)
    return f"{COLUMNS[column]}{row + 1}"


def read_point(text: str, size: int) -> int:
    if found := _POINT.fullmatch(text.upper()):
        row, column = int(found[2]) - 1, COLUMNS.index(found[1])
        if max(row, column) < size:
            return row * size + column
    corner = point_name(size * size - 1, size)
    raise InputError(f'"{text[:100]}" is not a point from A1 to {corner}, which has no column I')


def write_setup(black: Iterable[int], white: Iterable[int], player: int, size: int) -> str:
    """Each side's stones and who is to play, as in `B D4 Q16 W PL W`."""
    blacks, whites = ([point_name(p, size) for p in sorted(set(side))] for side in (black, white))
    return " ".join(["B", *blacks, "W", *whites, "PL", "BW"[player]])


def read_setup(text: str, size: int) -> tuple[list[int], list[int], int]:
    """The inverse of `write_setup`."""
    if not (found := _SETUP.fullmatch(text)):
        raise InputError(f'"{text[:100]}" is not a position: write one as "B D4 Q16 W PL W"')
    black, white = ([read_point(name, size) for name in side.split()] for side in found.group(1, 2))
    return black, white, "BW".index(found[3])
