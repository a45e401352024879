"""The ranges in a spec such as `bot.py(c=0.5..3, options={Depth=2..6})`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import floor, isfinite, log10
from typing import Any

from arena.core.errors import InputError, located, suggest
from arena.core.specs import Spec, parse_value

DIGITS = 3
"""A value is rounded to a thousandth of its range, or finer."""
LARGEST = 1e15

Place = tuple[str | int, ...]
"""An option's key, and the keys or indices that lead from it to a value."""

_LOOKS_LIKE_RANGE = re.compile(r"(?=.*\d)(?:[-+\d.eE_ ]|inf|nan)*")


@dataclass(frozen=True)
class Range:
    """One number to tune. A position runs from 0 at `low` to 1 at `high`."""

    place: Place
    low: float
    high: float
    start: float
    whole: bool

    @property
    def name(self) -> str:
        """`c`, `weights[2]`, or an entry's key alone in a table."""
        last = max(index for index, part in enumerate(self.place) if isinstance(part, str))
        return f"{self.place[last]}{''.join(f'[{index}]' for index in self.place[last + 1 :])}"

    @property
    def unit(self) -> float:
        """The distance in position between whole numbers, or 0 if any value will do."""
        return 1 / (self.high - self.low) if self.whole else 0.0

    def holds(self, value: Any) -> bool:
        is_inside = type(value) in (int, float) and self.low <= value <= self.high
        return is_inside and (not self.whole or value == int(value))

    def position(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    def value(self, position: float, carry: float = 0.5) -> float:
        """`carry`, from 0 to 1, is added to a whole number before it is rounded down."""
        width = self.high - self.low
        value = self.low + position * width
        value = floor(value + carry) if self.whole else round(value, DIGITS - floor(log10(width)))
        return min(max(value, self.low), self.high)


def find_ranges(spec: Spec) -> list[Range]:
    """The spec's ranges, each starting in its middle."""
    ranges = list(_ranges_in(spec.options, ()))
    if not ranges:
        raise InputError(f"{spec} has nothing to tune. Give an option a range, as in c=0.5..3.")
    return ranges


def with_starts(
    ranges: Sequence[Range], defaults: Mapping[str, Any], given: Mapping[str, Any]
) -> list[Range]:
    """Ranges that start where `given` says, or else at a default of the agent's that they hold."""
    names = [one.name for one in ranges]
    for name in given.keys() - names:
        raise InputError(f'--start: "{name}" has no range. {suggest(name, names)}')
    started = []
    for one in ranges:
        default = defaults.get(one.name) if len(one.place) == 1 else None
        if one.whole and type(default) is float:
            low, high = float(one.low), float(one.high)
            one = replace(one, low=low, high=high, start=(low + high) / 2, whole=False)
        start: Any = given.get(one.name, default)
        if one.holds(start):
            one = replace(one, start=int(start) if one.whole else float(start))
        elif one.name in given:
            raise InputError(
                f"--start: {one.name} should be a {'whole ' * one.whole}number from {one.low} to "
                f"{one.high}, not {start}"
            )
        started.append(one)
    return started


def with_values(options: Any, ranges: Sequence[Range], values: Sequence[float]) -> Any:
    """A copy of a spec's or a program's options, with a value in each range's place."""
    for one, value in zip(ranges, values, strict=True):
        options = _put(options, one.place, value)
    return options


def _put(container: Any, place: Place, value: float) -> Any:
    if not place:
        return value
    copy: Any = dict(container) if isinstance(container, Mapping) else list(container)
    copy[place[0]] = _put(copy[place[0]], place[1:], value)
    return tuple(copy) if isinstance(container, tuple) else copy


def _ranges_in(value: Any, place: Place) -> Iterator[Range]:
    if isinstance(value, Mapping | list):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _ranges_in(item, (*place, key))
    elif isinstance(value, Spec):
        if next(_ranges_in(value.options, place), None):
            raise InputError(f"{place[0]}: a range cannot be inside another spec, as in {value}")
        if ".." in value.target and _LOOKS_LIKE_RANGE.fullmatch(value.target):
            with located(".".join(map(str, place))):
                yield _parse_range(value.target, place)


def _parse_range(text: str, place: Place) -> Range:
    ends = [parse_value(end) if end.strip() else None for end in text.split("..")]
    numbers = [end for end in ends if isinstance(end, int | float) and isfinite(end)]
    if not len(ends) == len(numbers) == 2:
        raise InputError(f"cannot read the range {text}. Write two numbers, as in 0.5..3.")
    if max(map(abs, numbers)) > LARGEST:
        raise InputError(f"the range {text} reaches past {LARGEST:.0e}")
    whole = all(isinstance(end, int) for end in numbers)
    low, high = numbers if whole else map(float, numbers)
    if low >= high:
        raise InputError(f"the range {text} should go from a lower number to a higher one")
    middle = Range(place, low, high, low, whole)
    return replace(middle, start=middle.value(0.5))
