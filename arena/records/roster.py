"""A class list, typed by hand or exported by a learning system, which says who each student is."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Literal

from arena.core.errors import InputError
from arena.records.sheets import Sheet, heading, open_sheet
from arena.records.workbooks import is_workbook, open_worksheet

Handle = Literal[
    "id", "sis id", "login", "email", "participant", "submission id", "group", "name", "file"
]
"""A kind of text by which a download or a file's name may refer to a student."""

NAME = ("name", "student name", "full name")
GIVEN_NAME = ("first name", "given name", "forename")
FAMILY_NAME = ("last name", "family name", "surname")
STUDENT = ("student",)
ID = ("student id", "student number", "student no", "id number", "matriculation number")
OTHER_IDS = ("id", "sid", "identifier")
LOGIN = ("username", "github username", "sis login id", "login")
EMAIL = ("email", "email address")
SUBMISSION = ("submission", "file", "file name", "folder", "zip", "agent")

_EXPECTED = 'two or more of the columns "name", "id", "submission".'
_SUMMARIES = ("pointspossible", "total", "totals", "average")
_SUFFIXES = (".py", ".zip", ".ipynb")
_NEEDLESS_POINT = re.compile(r"^([0-9]+)\.0$")
"""An id as pandas writes it when its column has an empty cell, as Canvas's does."""
_PARTICIPANT = re.compile(r"[^\d@]+(\d+)")
"""Moodle's `Participant 7001`, in any language."""


@dataclass(frozen=True, slots=True)
class Student:
    name: str
    """Distinct within the roster: namesakes have their ids added."""
    id: str
    """Empty if the roster gives none, as are `submission` and `alias`."""
    submission: str
    alias: str = ""
    late: bool = False
    """Whether Moodle's or Gradescope's export says so."""
    key: str = field(default="", compare=False)
    """The cell in the roster's key column, or the name where that is empty."""
    line: int = field(default=0, compare=False)
    """The line of the file on which the student's row starts, from 1."""
    handles: Mapping[Handle, str] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Roster:
    students: tuple[Student, ...]
    sheet: Sheet
    """The file, with its header, separator and encoding."""
    key_column: int | None
    """The place of the column by which the file's own system knows a student."""

    def lookup(self, text: str, *kinds: Handle) -> list[Student]:
        """The students whom this text names, by the first of these kinds that names any.

        A spreadsheet may have dropped the leading zeros of the roster's ids.
        """
        for spelling in (text, text.lstrip("0") if text.isdecimal() else ""):
            for kind in kinds:
                if found := self._index.get((kind, _normal(kind, spelling))):
                    return found
        return []

    def owners(self, submission: Path | str) -> list[Student]:
        """Who could own a file or folder. Where none is listed, an id, login or name will do."""
        if listed := self.lookup(str(submission), "file"):
            return listed
        stem = _stem(str(submission))
        named = self.lookup(stem, "id", "sis id", "login", "email", "name")
        return [student for student in named if not student.submission]

    def find(self, submission: Path | str) -> Student | None:
        """Whose file or folder this is, if it is one student's."""
        owners = self.owners(submission)
        return owners[0] if len(owners) == 1 else None

    def by_key(self, key: str) -> Student | None:
        """The student who had this `key` in any export of the class, with or without its zeros."""
        found = self._keys.get(key.casefold().lstrip("0"), [])
        if len(found) > 1:
            found = [student for student in found if student.key == key]
        return found[0] if len(found) == 1 else None

    @cached_property
    def _index(self) -> Mapping[tuple[Handle, str], list[Student]]:
        index = defaultdict(list)
        for student in self.students:
            for kind, text in student.handles.items():
                if normal := _normal(kind, text):
                    index[kind, normal].append(student)
        return index

    @cached_property
    def _keys(self) -> Mapping[str, list[Student]]:
        keys = defaultdict(list)
        for student in self.students:
            keys[student.key.casefold().lstrip("0")].append(student)
        return keys


def read_roster(path: Path) -> Roster:
    """Read a CSV file or a workbook with two or more of a name, an id and a submission."""
    sheet = (open_worksheet if is_workbook(path) else open_sheet)(path, _is_header, _EXPECTED)
    columns = _Columns(sheet)
    students = []
    for line, cells in sheet.rows():
        if len(cells) > len(sheet.header):
            raise InputError(
                f"{path}:{line}: this row has more cells than the header. "
                f'Put quotes around a name that holds "{sheet.separator}".'
            )
        student = columns.read(line, cells)
        if student.submission and not student.name:
            raise InputError(
                f'{path}:{line}: "{student.submission}" has no name and no id. Add one.'
            )
        if student.name and not _is_nobody(student):
            students.append(student)
    if not students:
        raise InputError(f"{path} lists no students. Add a row for each below the header.")

    _check_distinct(path, "id", {s.line: s.id for s in students})
    # Those who list the very same file share it. Other spellings of one stem cannot be told apart.
    first_lines = {s.submission: s.line for s in reversed(students)}
    stems = {line: _stem(submission) for submission, line in first_lines.items()}
    _check_distinct(path, "submission", dict(sorted(stems.items())))
    namesakes = Counter(student.name for student in students)
    for place, student in enumerate(students):
        mark = student.id or student.submission or student.key
        if namesakes[student.name] > 1 and mark:
            student = replace(student, name=f"{student.name} ({mark})")
        students[place] = replace(student, key=student.key or student.name)
    _check_distinct(path, "name", {s.line: s.name for s in students})
    _check_distinct(path, "alias", {s.line: s.alias for s in students})
    return Roster(tuple(students), sheet, columns.key)


class _Columns:
    """Where a roster keeps each fact about a student."""

    def __init__(self, sheet: Sheet) -> None:
        def first_of(*choices: Collection[str]) -> int | None:
            return next((p for titles in choices if (p := sheet.column(titles)) is not None), None)

        given, family = sheet.column(GIVEN_NAME), sheet.column(FAMILY_NAME)
        whole = first_of(NAME, STUDENT)
        self._names = (
            [given, family] if whole is None else [whole, family if given is None else None]
        )
        self._alias = first_of(["alias"])
        self._status, self._lateness = first_of(["status"]), first_of(["lateness (h:m:s)"])
        self._handles: dict[Handle, int | None] = {
            "id": first_of(ID, *zip(OTHER_IDS)),
            "sis id": first_of(["sis user id"]),
            "login": first_of(*zip(LOGIN)),
            "email": first_of(*zip(EMAIL)),
            "participant": first_of(["identifier"]),
            "submission id": first_of(["submission id"]),
            "group": first_of(["group"], ["team"], ["group name"]),
            "file": first_of(SUBMISSION[:1], SUBMISSION),
        }
        # Moodle and GitHub Classroom go by "identifier", and Blackboard by "username".
        self.key = first_of(["identifier"], ["username"], ID, *zip(OTHER_IDS + LOGIN + EMAIL))

    def read(self, line: int, cells: list[str]) -> Student:
        def cell(place: int | None) -> str:
            return "" if place is None else _NEEDLESS_POINT.sub(r"\1", cells[place])

        handles = {kind: cell(place) for kind, place in self._handles.items()}
        participant = _PARTICIPANT.fullmatch(handles["participant"])
        handles["participant"] = participant[1] if participant else ""
        handles["name"] = " ".join(" ".join(map(cell, self._names)).split())
        name = handles["name"] or handles["id"] or handles["login"] or handles["email"]
        alias, key = cell(self._alias), cell(self.key)
        late = bool(re.search(r"\blate\b", cell(self._status)) or cell(self._lateness).strip("0:"))
        return Student(name, handles["id"], handles["file"], alias, late, key, line, handles)


def _is_header(headings: Collection[str]) -> bool:
    names = (*NAME, *STUDENT, *GIVEN_NAME, *FAMILY_NAME)
    kinds = names, (*ID, *OTHER_IDS), (*LOGIN, *EMAIL), SUBMISSION
    return sum(any(heading(title) in headings for title in titles) for titles in kinds) > 1


def _is_nobody(student: Student) -> bool:
    """Whether a row is a line of maximum marks or totals, or an instructor's view as a student."""
    if student.name == "Student, Test":
        return not student.handles["sis id"]
    is_summary = heading(student.name) in _SUMMARIES and student.id in ("", student.name)
    return is_summary or student.handles["login"].endswith("_previewuser")


def _check_distinct(path: Path, what: str, values: dict[int, str]) -> None:
    first_lines: dict[str, int] = {}
    for line, value in values.items():
        if value and (first := first_lines.setdefault(value, line)) != line:
            raise InputError(
                f'{path}:{line}: the {what} "{value}" is also on line {first}. '
                f"Give each student one row, and their own {what}."
            )


def _normal(kind: Handle, text: str) -> str:
    """What two spellings of a handle have in common. A name's words may come in any order."""
    if kind == "file":
        return _stem(text)
    text = unicodedata.normalize("NFC", text.casefold())
    text = text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    if kind == "group":  # A file's or a repository's name has no spaces.
        return re.sub(r"[\s_-]+", "-", text)
    return " ".join(sorted(re.findall(r"[^\s,_]+", text))) if kind == "name" else text


def _stem(submission: str) -> str:
    """A submission's stem, in one case and one Unicode form. Either kind of slash ends a folder."""
    name = unicodedata.normalize("NFC", PureWindowsPath(submission).name.casefold())
    return name.rpartition(".")[0] if name.endswith(_SUFFIXES) else name
