"""Reading a table from a spreadsheet's own file: `.xlsx`, `.xls` or `.ods`."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from arena.core.errors import InputError
from arena.records.sheets import HEADER_WITHIN, Sheet, heading, tidy

_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""Of a zip, and of Excel's older format. Blackboard calls a text file `.xls`, so names mislead."""


@dataclass(frozen=True, slots=True)
class Worksheet(Sheet):
    """A workbook's sheet whose header has been found. Its lines are its row numbers."""

    cells: tuple[tuple[str, ...], ...]
    """Every row from the first, all of one length."""

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        for line, row in enumerate(self.cells[self.header_line :], self.header_line + 1):
            if any(row) and row != self.header:
                yield line, list(row)


def is_workbook(path: Path) -> bool:
    try:
        if not path.is_file():  # Reading the start of a pipe would use it up.
            return False
        with path.open("rb") as file:
            return file.read(4) in _SIGNATURES
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def open_worksheet(
    path: Path, is_header: Callable[[Collection[str]], bool], expected: str
) -> Worksheet:
    """Find the first sheet with a row whose headings `is_header` accepts, as `expected` says."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            for name in book.sheet_names:
                values = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                cells = tuple(tuple(map(_as_text, row)) for row in values)
                for line, row in enumerate(cells[:HEADER_WITHIN], 1):
                    if is_header(set(map(heading, row))):
                        return Worksheet(path, ",", line, row, cells)
    except CalamineError as error:
        raise InputError(f"cannot read {path} as a workbook: {error}. Save it as CSV.") from error
    raise InputError(f"{path}: no sheet has a header. It needs {expected}")


def _as_text(value: object) -> str:
    is_whole = isinstance(value, float) and value.is_integer()
    return f"{value:.0f}" if is_whole else tidy(str(value))
