"""Writing CSV that a spreadsheet opens as data, never as formulas."""

import csv
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(out: TextIO, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(guard, header))
    writer.writerows(map(guard, row) for row in rows)


def guard(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would evaluate. Numbers stay numbers."""
    risky = isinstance(cell, str) and cell.lstrip("'").startswith(_FORMULA_STARTS)
    return f"'{cell}" if risky else cell


def unguard(cell: str) -> str:
    """The text that `guard` was given."""
    return cell.removeprefix("'") if cell.lstrip("'").startswith(_FORMULA_STARTS) else cell
