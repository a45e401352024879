"""Actions that cannot be listed: text, and arrays of numbers."""

import json
import reprlib
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor, inf, isfinite, prod
from operator import add, le, mul
from sys import float_info
from typing import TYPE_CHECKING, Any, Literal

from arena.core.text import storable

if TYPE_CHECKING:
    import numpy as np

MAX_TEXT = 20_000
MAX_NUMBERS = 4_096

_LARGEST_INTEGER = 2**53


@dataclass(frozen=True)
class TextSpace:
    """Actions that are any text of up to `max_length` characters."""

    max_length: int = 2_000

    def __post_init__(self) -> None:
        if not 0 < self.max_length <= MAX_TEXT:
            raise ValueError(f"max_length should be from 1 to {MAX_TEXT:,}, not {self.max_length}")

    def read(self, answer: object) -> str:
        """An agent's answer as an action. Raises `ValueError`, with what is wrong with it."""
        if not isinstance(answer, str):
            raise ValueError(f"answered {reprlib.repr(answer)}, but an action is text")
        if len(answer) > self.max_length:
            raise ValueError(
                f"answered {len(answer):,} characters, past the limit of {self.max_length:,}"
            )
        if storable(answer) != answer:
            raise ValueError("answered text that holds a NUL or half of a surrogate pair")
        return str.__str__(answer)

    def format(self, action: str) -> str:
        return action

    def parse(self, text: str) -> str:
        return self.read(text)


@dataclass(frozen=True)
class ArraySpace:
    """Actions that are arrays of finite numbers between two bounds, both included.

    An agent may answer with a list or an array. The game gets nested tuples, rounded to `dtype`.
    """

    shape: tuple[int, ...]
    low: float | Sequence[float] = -inf
    high: float | Sequence[float] = inf
    """Each is one bound for all, or one for each number, row by row."""
    dtype: Literal["float64", "float32", "int64"] = "float64"

    def __post_init__(self) -> None:
        if not 0 < prod(self.shape) <= MAX_NUMBERS:
            raise ValueError(f"shape should hold 1 to {MAX_NUMBERS:,} numbers, not {self.shape}")
        if not all(low <= high for low, high in zip(*self._bounds, strict=True)):
            raise ValueError(f"low should not be above high: {self.low} and {self.high}")

    def read(self, answer: Any) -> Any:
        """An agent's answer as an action. Raises `ValueError`, with what is wrong with it."""
        given = answer.tolist() if hasattr(answer, "tolist") else answer
        try:
            numbers = self._rounded(_flatten(given, self.shape))
        except (TypeError, OverflowError):
            kind = "whole numbers" if self.dtype == "int64" else "numbers"
            raise ValueError(
                f"answered {reprlib.repr(given)}, but an action is an array of {kind} with the "
                f"shape {self.shape}"
            ) from None
        lows, highs = self._finite_bounds
        if all(map(le, lows, numbers)) and all(map(le, numbers, highs)):
            return _nest(numbers, self.shape)
        number, low, high = next(
            (number, low, high)
            for number, low, high in zip(numbers, *self._bounds, strict=True)
            if not (low <= number <= high and isfinite(number))
        )
        raise ValueError(
            f"answered {reprlib.repr(given)}, but {number} is not a finite number from "
            f"{low:g} to {high:g}"
        )

    def format(self, action: Any) -> str:
        """JSON, from which `parse` gives back the very same numbers."""
        if len(self.shape) == 1:
            return f"[{','.join(map(repr, action))}]"
        return repr(action).replace(" ", "").replace(",)", ")").translate(_BRACKETS)

    def parse(self, text: str) -> Any:
        try:
            return self.read(json.loads(text))
        except (json.JSONDecodeError, RecursionError):
            raise ValueError("is not a list of numbers, such as [0.5,1]") from None

    def sample(self, rng: "np.random.Generator") -> Any:
        """Uniform between the bounds. Where one is missing, it is taken to be 2 from the other."""
        lows, widths = self._ranges
        offsets = map(mul, rng.random(len(lows)).tolist(), widths)
        numbers = list(map(add, lows, map(int, offsets) if self.dtype == "int64" else offsets))
        return _nest(self._rounded(numbers), self.shape)

    def _rounded(self, numbers: Sequence[Any]) -> list[Any]:
        if self.dtype != "int64":
            return array("f" if self.dtype == "float32" else "d", numbers).tolist()
        floats = array("d", numbers)
        if not all(each.is_integer() and abs(each) < _LARGEST_INTEGER for each in floats):
            raise TypeError
        return list(map(int, floats))

    @cached_property
    def _bounds(self) -> tuple[list[float], list[float]]:
        """For each number. They are rounded as actions are, so that a bound is itself allowed."""
        size, code = prod(self.shape), "f" if self.dtype == "float32" else "d"
        lows, highs = (
            array(code, bound if hasattr(bound, "__len__") else [bound] * size).tolist()  # type: ignore[arg-type]
            for bound in (self.low, self.high)
        )
        if len(lows) != size or len(highs) != size:
            raise ValueError(f"low and high should each be one number, or {size}")
        return lows, highs

    @cached_property
    def _finite_bounds(self) -> tuple[list[float], list[float]]:
        """Bounds that the infinities are outside, as NaN is outside any."""
        lows, highs = self._bounds
        return [max(low, -float_info.max) for low in lows], [min(h, float_info.max) for h in highs]

    @cached_property
    def _ranges(self) -> tuple[list[float], list[float]]:
        """Where each number's samples start, and how far they spread."""
        lows, widths = [], []
        for low, high in zip(*self._bounds, strict=True):
            low = low if low > -inf else high - 2 if high < inf else -1
            if self.dtype == "int64":
                low, high = ceil(low), floor(high) if high < inf else high
            lows.append(low)
            widths.append((high - low if high < inf else 2) + (self.dtype == "int64"))
        return lows, widths


ActionSpace = TextSpace | ArraySpace

_BRACKETS = str.maketrans("()", "[]")


def _flatten(given: Any, shape: tuple[int, ...]) -> Sequence[Any]:
    if type(given) in (list, tuple) and (len(given),) == shape:
        return given  # type: ignore[no-any-return]
    if not shape:
        return [given]
    if hasattr(given, "tolist"):
        given = given.tolist()
    if not isinstance(given, list | tuple) or len(given) != shape[0]:
        raise TypeError
    if len(shape) == 1:
        return given
    return [number for row in given for number in _flatten(row, shape[1:])]


def _nest(numbers: Sequence[Any], shape: tuple[int, ...]) -> Any:
    if len(shape) <= 1:
        return tuple(numbers) if shape else numbers[0]
    width = len(numbers) // shape[0]
    return tuple(_nest(numbers[at : at + width], shape[1:]) for at in range(0, len(numbers), width))
