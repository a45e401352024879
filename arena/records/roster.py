"""A class list, which says whose each submission is."""

import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from arena.core.errors import InputError
from arena.records.sheets import heading, open_sheet

NAME = ("name", "student name", "full name")
GIVEN_NAME = ("first name", "given name", "forename")
FAMILY_NAME = ("last name", "family name", "surname")
STUDENT = ("student",)
ID = ("student id", "student number", "student no", "id number", "matriculation number")
SUBMISSION = ("submission", "file", "file name", "folder", "zip", "agent")

_SUFFIXES = (".py", ".zip")


@dataclass(frozen=True, slots=True)
class Student:
    name: str
    """Distinct within the roster: namesakes have their ids added."""
    id: str
    """Empty if the roster gives none, as is `submission`."""
    submission: str


@dataclass(frozen=True, slots=True)
class Roster:
    students: tuple[Student, ...]

    def find(self, submission: Path | str) -> Student | None:
        """Whose file or folder this is. Where no submission is listed, an id or a name will do."""
        wanted = _key(str(submission))
        listed = (s for s in self.students if s.submission and _key(s.submission) == wanted)
        unlisted = (
            s for s in self.students if not s.submission and wanted in (_key(s.id), _key(s.name))
        )
        return next(listed, None) or next(unlisted, None)


def read_roster(path: Path) -> Roster:
    """Read a CSV file with a name, an id and a submission for each student, or two of them."""
    sheet = open_sheet(path, _is_header, 'two or more of the columns "name", "id", "submission".')

    def first_of(*choices: Collection[str]) -> int | None:
        return next((p for titles in choices if (p := sheet.column(titles)) is not None), None)

    given, family = sheet.column(GIVEN_NAME), sheet.column(FAMILY_NAME)
    whole = first_of(NAME, STUDENT)
    names = [given, family] if whole is None else [whole, family if given is None else None]
    places = [first_of(ID, ["id"]), first_of(SUBMISSION[:1], SUBMISSION), *names]
    students: dict[int, Student] = {}
    for line, cells in sheet.rows():
        if len(cells) > len(sheet.header):
            raise InputError(
                f"{path}:{line}: this row has more cells than the header. "
                f'Put quotes around a name that holds "{sheet.separator}".'
            )
        number, submission, *parts = ("" if place is None else cells[place] for place in places)
        if name := " ".join(" ".join(parts).split()) or number:
            students[line] = Student(name, number, submission)
        elif submission:
            raise InputError(f'{path}:{line}: "{submission}" has no name and no id. Add one.')
    if not students:
        raise InputError(f"{path} lists no students. Add a row for each below the header.")

    _check_distinct(path, "id", {line: s.id for line, s in students.items()})
    _check_distinct(path, "submission", {line: _key(s.submission) for line, s in students.items()})
    namesakes = Counter(student.name for student in students.values())
    for line, student in students.items():
        if namesakes[student.name] > 1 and (mark := student.id or student.submission):
            students[line] = replace(student, name=f"{student.name} ({mark})")
    _check_distinct(path, "name", {line: s.name for line, s in students.items()})
    return Roster(tuple(students.values()))


def _is_header(headings: Collection[str]) -> bool:
    kinds = (*NAME, *STUDENT, *GIVEN_NAME, *FAMILY_NAME), (*ID, "id"), SUBMISSION
    return sum(any(heading(title) in headings for title in titles) for titles in kinds) > 1


def _check_distinct(path: Path, what: str, values: dict[int, str]) -> None:
    first_lines: dict[str, int] = {}
    for line, value in values.items():
        if value and (first := first_lines.setdefault(value, line)) != line:
            raise InputError(
                f'{path}:{line}: the {what} "{value}" is also on line {first}. '
                f"Give each student one row, and their own {what}."
            )


def _key(submission: str) -> str:
    """A submission's stem, in one case and one Unicode form. Either kind of slash ends a folder."""
    name = unicodedata.normalize("NFC", PureWindowsPath(submission).name.casefold())
    return name.rpartition(".")[0] if name.endswith(_SUFFIXES) else name
