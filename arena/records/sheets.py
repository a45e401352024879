"""Reading a table as a spreadsheet saves it: any usual separator, with titles and empty rows."""

import codecs
import csv
import logging
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from arena.core.errors import InputError
from arena.core.spreadsheet import unguard
from arena.core.text import open_text
from arena.records.streaming import read_lines

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
"""How many lines are searched for the header."""
MANY_LINES = 5
"""A row of this many lines draws a warning, as does a shorter one that seems to hold other rows."""
MAX_WARNINGS = 20

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Sheet:
    """A CSV file whose header has been found."""

    path: Path
    separator: str
    header_line: int
    header: tuple[str, ...]

    @property
    def encoding(self) -> str:
        """The codec that gives back the file's own bytes: a byte order mark stays in the text."""
        with open_text(self.path) as file:
            if file.encoding == "utf-16":
                file.buffer.seek(0)
                return "utf-16-be" if file.buffer.read(2) == codecs.BOM_UTF16_BE else "utf-16-le"
            return file.encoding.removesuffix("-sig")

    def column(self, titles: Collection[str]) -> int | None:
        """The place of the column that has one of these titles, however it is spelt."""
        wanted = set(map(heading, titles))
        found = [place for place, title in enumerate(self.header) if heading(title) in wanted]
        if len(found) > 1:
            raise InputError(
                f'{self.path}:{self.header_line}: the columns "{self.header[found[0]]}" and '
                f'"{self.header[found[1]]}" mean the same. Rename or remove one.'
            )
        return found[0] if found else None

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line and the cells of each row that has any. A row is never short of the header.

        Empty cells past the header's last are dropped, so a longer row has too many values.
        """
        width, titles = len(self.header), list(map(heading, self.header))
        lines = islice(read_lines(self.path), self.header_line, None)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        first = next(place for place, title in enumerate(self.header) if title)
        line, warnings = self.header_line + 1, 0
        try:
            for row in reader:
                last = self.header_line + reader.line_num
                if last > line and warnings < MAX_WARNINGS and self._may_hide_rows(row):
                    _warn_of_quote(self.path, self.path.stat().st_mtime_ns, line, last)
                    warnings += 1
                cells = list(map(tidy, row))
                while len(cells) > width and not cells[-1]:
                    cells.pop()
                cells += [""] * (width - len(cells))
                # Files that were joined end to end repeat their header.
                again = cells[first] == self.header[first] and list(map(heading, cells)) == titles
                if any(cells) and not again:
                    yield line, cells
                line = last + 1
        except csv.Error as error:
            raise InputError(f"{self.path}:{line}: {error}. Check this row's quotes.") from error

    def _may_hide_rows(self, row: Sequence[str]) -> bool:
        """Whether a row of several lines looks like two stray quotes and the rows between them."""
        lines = self.separator.join(row).split("\n")
        whole = [line.count(self.separator) >= len(self.header) - 1 for line in lines]
        return len(lines) >= MANY_LINES or sum(whole) > 1


@lru_cache(maxsize=MAX_WARNINGS)
def _warn_of_quote(path: Path, modified: int, first: int, last: int) -> None:
    """Warn once for each version of a file, although an import reads it up to three times."""
    log.warning(
        f"{path}:{first}: a quoted cell runs on to line {last}, so these {last - first + 1} lines "
        "are read as one row. If they are several, remove the stray quotes."
    )


def open_sheet(path: Path, is_header: Callable[[Collection[str]], bool], expected: str) -> Sheet:
    """Find the first row whose headings `is_header` accepts. `expected` describes such a row."""
    widest: Sequence[str] = ()
    for number, line in enumerate(islice(read_lines(path), HEADER_WITHIN), 1):
        splits = {separator: _split(line, separator) for separator in SEPARATORS}
        for separator, cells in sorted(splits.items(), key=lambda split: -len(split[1])):
            if is_header(set(map(heading, cells))):
                return Sheet(path, separator, number, tuple(cells))
            widest = max(widest, list(filter(None, cells)), key=len)
    if not widest:
        raise InputError(f"{path} is empty. It needs {expected}")
    shown = ", ".join(widest)[:200]
    raise InputError(f'{path}: found no header, only rows such as "{shown}". It needs {expected}')


def heading(title: str) -> str:
    """A column's title without its case, spaces and punctuation: `Player 1` is `player1`."""
    return "".join(filter(str.isalnum, title.casefold()))


def _split(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return list(map(tidy, cells))


def tidy(cell: str) -> str:
    """A cell's text without what spreadsheets and exports put around it."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip("\ufeff\u200b")
    cell = cell.rstrip("\0").strip()
    if cell.startswith('="') and cell.endswith('"'):  # How exports keep an id's leading zeros.
        return cell[2:-1]
    return unguard(cell) if cell.startswith("'") else cell
