"""Writing marks into a learning system's own export, which it can then import.

The cells are replaced in the file's text, so its encoding, quotes and line ends stay as they were.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from arena.classroom.gradebook import Gradebook, GradedEntry
from arena.classroom.marks import format_points
from arena.core.errors import InputError, suggest
from arena.records.roster import Roster, Student, read_roster
from arena.records.sheets import Sheet, heading, tidy
from arena.records.workbooks import is_workbook

_SYSTEM_SUFFIX = re.compile(r"\s*(\(\d+\)|(\[[^\[\]]*\])?\s*\|\d+)$")
"""What follows an assignment's name: Canvas's `(5521)`, Blackboard's `[Total Pts: 10] |664617`."""
_MOODLE_COLUMNS = frozenset({"identifier", "grade", "maximumgrade"})
_LINE_END = re.compile(r"\r\n?|\n")

_log = logging.getLogger("arena")


def fill(book: Gradebook, export: Path, column: str) -> bytes:
    """The export with each student's mark in this column. Warns of those that it leaves out."""
    if not book.tournament.marks:
        raise InputError(
            f"{book.tournament.scope.tournament} has no marks. Add [[marks]] to its file, and run "
            "it again: the matches that are stored are not played twice."
        )
    if is_workbook(export):
        raise InputError(f"{export} is a workbook. Give the system's own file, or save it as CSV.")
    roster = read_roster(export)
    sheet, place = roster.sheet, _find_column(roster, column)
    highest = max((line.grade.mark or 0 for line in book.lines), default=0)
    if (most := _maximum(sheet, place)) is not None and highest > most:
        _log.warning("%s allows at most %g, but the marks go up to %g", export, most, highest)
    text = export.read_bytes().decode(encoding := sheet.encoding)
    line_starts = [0, *(found.end() for found in _LINE_END.finditer(text))]
    parts, copied = [], 0
    for student, line in _match_rows(book, roster):
        start, end, lacking = _find_cell(text, line_starts[student.line - 1], sheet, place)
        old = text[start:end]
        if line.grade.mark is None:
            _log.warning("%s is left as it was: not all of the games are played", student.name)
        elif not line.entry.spec and (entered := tidy(old.strip(' "'))):
            # It may be an exemption, or a mark for other work.
            _log.warning('%s has no submission, and keeps "%s"', student.name, entered)
        else:
            cell = _write_cell(line.grade.mark, sheet, quoted=old.lstrip(" ").startswith('"'))
            parts += [text[copied:start], sheet.separator * lacking, cell]
            copied = end
    return "".join([*parts, text[copied:]]).encode(encoding)


def _find_column(roster: Roster, wanted: str) -> int:
    sheet, key = roster.sheet, heading(wanted)
    where = f"{sheet.path}:{sheet.header_line}"
    bare = [_SYSTEM_SUFFIX.sub("", title) for title in sheet.header]
    headings = list(map(heading, sheet.header))
    found = (
        [place for place, title in enumerate(sheet.header) if title and title == wanted]
        or [place for place, title in enumerate(bare) if title and title == wanted]
        or [place for place, title in enumerate(bare) if key and heading(title) == key]
    )
    if not found and _MOODLE_COLUMNS.issubset(headings):  # It is one assignment's worksheet.
        found = [headings.index("grade")]
    if not found:
        raise InputError(
            f'{where}: no column named "{wanted}". {suggest(wanted, filter(None, bare))}'
        )
    if len(found) > 1:
        titles = " and ".join(f'"{sheet.header[place]}"' for place in found)
        raise InputError(f'{where}: "{wanted}" could be {titles}. Give --column the whole title.')
    if found[0] == roster.key_column:
        raise InputError(f'{where}: "{wanted}" says who each student is. Name the marks\' column.')
    return found[0]


def _maximum(sheet: Sheet, place: int) -> float | None:
    """The most points for the column, from Blackboard's title, Moodle's column or Canvas's row."""
    given = re.findall(r"\[Total Pts: ([\d.,]+)", sheet.header[place])
    moodle = sheet.column(["maximum grade"])
    for _, cells in sheet.rows():
        if moodle is not None:
            given += cells[moodle : moodle + 1]
        elif cells and heading(cells[0]) == "pointspossible":
            given += cells[place : place + 1]
    with suppress(IndexError, ValueError):
        return float(given[0].replace(",", "."))
    return None


def _match_rows(book: Gradebook, roster: Roster) -> Iterator[tuple[Student, GradedEntry]]:
    """The export's students who are in the gradebook, in the export's order."""
    path = roster.sheet.path
    by_line: dict[int, GradedEntry] = {}
    strangers = []
    for name, line in {line.grade.name: line for line in book.lines}.items():
        if (student := _find_student(line, roster)) is None:
            strangers.append(name)
        elif (first := by_line.setdefault(student.line, line)) is not line:
            raise InputError(
                f"{path}:{student.line}: this row could be {first.grade.name} or {name}. "
                "Run the tournament again with this file as its roster."
            )
    if not by_line:
        raise InputError(
            f"{path} has none of the students of {book.tournament.scope.tournament}. "
            "Give this class's export, or run the tournament again with this file as its roster."
        )
    if strangers:
        _log.warning("%s has no row for: %s", path, "; ".join(strangers))
    if others := [student.name for student in roster.students if student.line not in by_line]:
        _log.warning("not in the tournament, and left as they were: %s", "; ".join(others))
    return ((one, by_line[one.line]) for one in roster.students if one.line in by_line)


def _find_student(line: GradedEntry, roster: Roster) -> Student | None:
    if (author := line.author) is None:
        return roster.find(line.entry.name)
    if student := roster.by_key(author.key):
        return student
    # The tournament's roster was another kind of file, which may share an id with this one.
    found = roster.lookup(author.id or "", "sis id", "id", "login", "email")
    if not found and (number := (author.id or "").lstrip("0")):  # That roster had lost its zeros.
        found = [one for one in roster.students if one.id.lstrip("0") == number]
    return found[0] if len(found) == 1 else None


def _find_cell(text: str, start: int, sheet: Sheet, place: int) -> tuple[int, int, int]:
    """Where a cell of the row at `start` begins and ends, and the separators that it lacks."""
    cell = re.compile(rf' *"(?:[^"]|"")*"|[^{re.escape(sheet.separator)}\r\n]*')
    while True:
        found = cell.match(text, start)
        assert found is not None
        if not place:
            return start, found.end(), 0
        if not text.startswith(sheet.separator, found.end()):
            return found.end(), found.end(), place
        start, place = found.end() + 1, place - 1


def _write_cell(mark: float, sheet: Sheet, quoted: bool) -> str:
    digits = format_points(mark)
    if sheet.separator == ";":  # Such a file comes from a locale that would read 12.5 as text.
        digits = digits.replace(".", ",")
    return f'"{digits}"' if quoted else digits
