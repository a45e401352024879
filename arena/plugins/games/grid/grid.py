"""What games on a grid share: point names, bitboards as planes, symmetries and a text picture.

Points are numbered row by row from the bottom left, which is `a1`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from string import ascii_lowercase
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from arena.core.arrays import Float32Array, IntpArray


def point_name(point: int, size: int) -> str:
    row, column = divmod(point, size)
    return f"{ascii_lowercase[column]}{row + 1}"


def planes(bitboards: Sequence[int], bits: tuple[tuple[int, ...], ...]) -> Float32Array:
    """A (rows, columns, bitboards) tensor, where `bits[row][column]` is each cell's bit, of 63."""
    return (_cell_masks(bits) & bitboards).astype(bool).astype("float32")


@cache
def _cell_masks(bits: tuple[tuple[int, ...], ...]) -> IntpArray:
    import numpy as np

    return 1 << np.array(bits, np.int64)[..., None]


def square_symmetries(size: int, depth: int) -> list[tuple[IntpArray, IntpArray]]:
    """The eight symmetries of a (size, size, depth) encoding whose actions are its points."""
    import numpy as np

    points = np.arange(size * size).reshape(size, size)
    images = [np.rot90(side, turns).ravel() for side in (points, points.T) for turns in range(4)]
    return [((image[:, None] * depth + np.arange(depth)).ravel(), image) for image in images]


def draw_square(size: int, mark: Callable[[int], str]) -> str:
    """A board as text with its coordinates, given one character for each point."""
    rows = [
        f"{row + 1:>2} " + " ".join(mark(row * size + column) for column in range(size))
        for row in reversed(range(size))
    ]
    return "\n".join([*rows, "   " + " ".join(ascii_lowercase[:size])])
