"""Numbers and dates as people and spreadsheets spell them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal

from arena.core.errors import InputError

DateOrder = Literal["dmy", "mdy", "ymd"]
Decimal = Literal[".", ","]

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_THOUSAND_OR_FRACTION = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = re.compile(r"[-+]?[0-9]{1,3}([ ',.\u202f])[0-9]{3}(\1[0-9]{3})*(?!\1)([.,][0-9]+)?")
_DAY = re.compile(r"([0-9]{1,4})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{1,4})")
_SERIAL = re.compile(r"[1-9][0-9]{4}([.,][0-9]+)?")
"""A spreadsheet's day number, from 1927 to 2173. A shorter number may well be a year."""
_UNIX_EPOCH_SERIAL = 25_569
_SECONDS_A_DAY = 86_400
_TIME = re.compile(r",?[ T]+([0-9]{1,2}:[0-9]{2}.*)")
_TIMES = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p")
_NAMED_MONTHS = [
    f"{day} {year}" for day in ("%d %b", "%d %B", "%b %d", "%B %d") for year in ("%Y", "%y")
]


@lru_cache(maxsize=4096)
def read_number(text: str, separator: str, decimal: Decimal | None) -> float:
    """A cell's number. Where commas separate the cells, a full stop is a decimal point."""
    plain = text.replace("\u2212", "-").replace("½", ".5")
    if _THOUSAND_OR_FRACTION.fullmatch(plain):
        if decimal is None and (separator != "," or "," in plain):
            raise InputError(
                f'"{text}" may be a thousand or a fraction. '
                "Name the decimal mark, as in --format 'csv(decimal=\",\")'."
            )
        if (decimal or ".") not in plain:
            plain = plain[:-4] + plain[-3:]
    elif grouped := _GROUPED.fullmatch(plain):
        plain = plain.replace(grouped[1], "")
    if not _NUMBER.fullmatch(plain := plain.replace(",", ".")):
        raise InputError(f'"{text}" is not a number')
    return float(plain)


def needs_order(text: str) -> bool:
    """Whether a date is all digits and does not start with its year."""
    found = _DAY.match(text)
    return bool(found and len(found[1]) <= 2)


def infer_order(texts: Iterable[str]) -> DateOrder | None:
    """Whether a column's dates put the day or the month first, if any of them shows it."""
    for text in filter(needs_order, texts):
        found = _DAY.match(text)
        assert found is not None
        first, second = int(found[1]), int(found[3])
        if found[2] == "." or second <= 12 < first <= 31:  # Nobody writes month.day.year.
            return "dmy"
        if first <= 12 < second <= 31:
            return "mdy"
    return None


@lru_cache(maxsize=4096)
def read_date(text: str, order: DateOrder | None = None) -> float:
    """A date, perhaps with a time, in seconds since the Unix epoch. It is UTC unless it says."""
    if _SERIAL.fullmatch(text):
        days = float(text.replace(",", ".")) - _UNIX_EPOCH_SERIAL
        return float(round(days * _SECONDS_A_DAY))
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        day, *time = _TIME.split(" ".join(text.split()), maxsplit=1)
        try:
            moment = _read_day(day, order)
            if time:
                moment = datetime.combine(moment, _parse(time[0], _TIMES).time())
        except InputError:
            raise
        except ValueError:
            raise InputError(
                f'"{text}" is not a date. Write it as 2024-12-31, or leave the dates out with '
                "--format 'csv(dates=ignore)'."
            ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def write_date(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _read_day(text: str, order: DateOrder | None) -> datetime:
    if not (found := _DAY.fullmatch(text)):
        return _parse(" ".join(re.split(r"[-,./ ]+", text)), _NAMED_MONTHS)
    if not needs_order(text):
        order = "ymd"
    elif order is None and int(found[1]) != int(found[3]):
        raise InputError(
            f'"{text}" may have the day or the month first. '
            "Add dates=dmy or dates=mdy to the options of --format, as in 'csv(dates=dmy)'."
        )
    pattern = " ".join(f"%{letter}" for letter in order or "dmy")
    return _parse(" ".join(found.group(1, 3, 4)), [pattern.replace("y", "Y"), pattern])


def _parse(text: str, patterns: Iterable[str]) -> datetime:
    for pattern in patterns:
        with suppress(ValueError):
            return datetime.strptime(text, pattern)
    raise ValueError(text)
