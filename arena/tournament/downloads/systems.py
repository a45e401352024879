"""Reading from each name in a download which system wrote it, and whose submission it is."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from arena.core.errors import InputError
from arena.hosting.packaging.unzip import Allowance
from arena.records.roster import Handle, Roster, Student
from arena.tournament.downloads.contents import Item

METADATA = "submission_metadata.yml"

_BLACKBOARD = re.compile(r"(.+?)_attempt_(\d{4}(?:-\d\d){5})(?:_(.*)|\.txt)", re.DOTALL)
_CANVAS = re.compile(
    r"(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<user>\d+)_"
    r"(?:(?P<number>\d{1,30})_(?P<file>.*)|(?P<text>(?:text|link)\.html))",
    re.DOTALL,
)
_CANVAS_ANONYMOUS = re.compile(
    r"(?P<late>LATE_)?(?P<name>anon)(?P<also_late>_LATE)?_(?P<user>[^_]+)_"
    r"(?:(?P<number>\d{1,30})_(?P<file>.*)|(?P<text>(?:text|link)\.html))",
    re.DOTALL,
)
_GRADESCOPE = re.compile(r"submission_(\d{1,30})")
_MOODLE = re.compile(r"(.*?)_(\d+)_assignsubmission_([a-z]+)_?(.*)", re.DOTALL)


@dataclass(frozen=True)
class Part:
    """A file or folder of a download, with what its name says."""

    item: Item
    label: str
    """What the download calls its author. Parts with one label are one submission's."""
    owners: tuple[Student, ...] = ()
    rivals: tuple[Student, ...] = ()
    """The students it could belong to, if its name fits several."""
    file: str | None = None
    """What its author called it, unless it is a folder. A receipt has an empty name."""
    attempt: str = ""
    """Later attempts sort later."""
    number: int | None = None
    """Canvas's id of the file, which is higher for a later upload."""
    late: bool = False
    is_whole: bool = False
    """Whether it is a submission by itself, as a file that is named after a student is."""


def find_parts(top: Item, roster: Roster | None, stage: Path) -> list[Part]:
    """What a download holds, inside any folders that wrap it whole."""
    while True:
        items = top.children()
        parts = list(_Reader(items, roster, stage).parts())
        is_known = any(part.owners or not part.is_whole for part in parts)
        if len(items) != 1 or is_known or not items[0].is_folder:
            return parts
        top = items[0]


class _Reader:
    """Reads the names in one folder. Each is tried against every system's pattern."""

    def __init__(self, items: Sequence[Item], roster: Roster | None, stage: Path) -> None:
        self._items, self._roster = [item for item in items if item.name != METADATA], roster
        metadata = next((item for item in items if item.name == METADATA), None)
        self._submitters = _read_submitters(metadata, stage) if metadata else {}
        heads = {found[1] for item in items if (found := _BLACKBOARD.fullmatch(item.name))}
        self._assignment = _common_prefix(heads, "_", self._is_login if roster else bool)
        clones = [_stem(item) for item in items if item.is_folder or item.name.endswith(".zip")]
        self._slug = _common_prefix(clones, "-", lambda rest: self._is_login(rest, "group"))

    def parts(self) -> Iterator[Part]:
        readers = (self._listed, self._moodle, self._blackboard, self._gradescope, self._canvas)
        for item in self._items:
            yield next(filter(None, (read(item) for read in readers)), None) or self._plain(item)

    def _lookup(self, text: str, *kinds: Handle) -> list[Student]:
        return self._roster.lookup(text, *kinds) if self._roster else []

    def _is_login(self, text: str, *others: Handle) -> bool:
        return bool(self._lookup(text, "login", "id", *others))

    def _listed(self, item: Item) -> Part | None:
        owners = self._lookup(item.name, "file")
        return Part(item, _stem(item), tuple(owners), is_whole=True) if owners else None

    def _moodle(self, item: Item) -> Part | None:
        if not (found := _MOODLE.fullmatch(item.name)):
            return None
        name, participant, plugin, file = found.groups()
        # The system's own text, such as a comment, must not be taken for a file of the student's.
        label, file = f"{name}_{participant}", file if plugin == "file" else ""
        if team := self._lookup(name, "group") or self._lookup(f"{name} {participant}", "group"):
            return Part(item, label, tuple(team), file=file or None)
        owners = self._lookup(participant, "participant")
        if self._roster and not self._roster.students[0].handles["participant"]:
            owners = self._lookup(name, "name")
        group = owners[0].handles["group"] if len(owners) == 1 else ""
        if group and name.startswith(f"{group}-"):  # Each member has a copy of the team's files.
            return Part(item, group, tuple(self._lookup(group, "group")), file=file or None)
        return _of_one(item, label, owners, file=file or None)

    def _blackboard(self, item: Item) -> Part | None:
        if not (found := _BLACKBOARD.fullmatch(item.name)):
            return None
        login = found[1].removeprefix(self._assignment or "")
        owners = self._lookup(login, "login", "id")
        return _of_one(item, login, owners, file=found[3] or "", attempt=found[2])

    def _gradescope(self, item: Item) -> Part | None:
        if not (item.is_folder and (found := _GRADESCOPE.fullmatch(item.name))):
            return None
        submitters = self._submitters.get(item.name, [])
        named = [
            self._lookup(one.get(":sid", ""), "id", "sis id")
            or self._lookup(one.get(":email", ""), "email")
            for one in submitters
        ]
        owners = [students[0] for students in named if len(students) == 1]
        owners += self._lookup(found[1], "submission id")
        label = " & ".join(one.get(":name", "") for one in submitters) if not self._roster else ""
        label = f"{label}_{found[1]}" if label else item.name
        return Part(item, label, tuple(dict.fromkeys(owners)), attempt=found[1].zfill(30))

    def _canvas(self, item: Item) -> Part | None:
        if not (found := _CANVAS_ANONYMOUS.fullmatch(item.name) or _CANVAS.fullmatch(item.name)):
            return None
        owners = [] if found["name"] == "anon" else self._lookup(found["user"], "id")
        late = bool(found["late"] or found.groupdict().get("also_late"))
        file, number = found["text"] or found["file"] or "unnamed", int(found["number"] or 0)
        label = f"{found['name']}_{found['user']}"
        return _of_one(item, label, owners, file=file, number=number, late=late)

    def _plain(self, item: Item) -> Part:
        """A file or folder that is named after a student or a team, or GitHub Classroom's clone."""
        stem = _stem(item)
        owners = self._roster.owners(stem) if self._roster else []
        rest = stem.removeprefix(self._slug or "")
        owners = owners or self._lookup(rest, "login")
        if not owners and (team := self._lookup(stem, "group") or self._lookup(rest, "group")):
            return Part(item, stem, tuple(team), is_whole=True)
        return _of_one(item, stem, owners, is_whole=True)


def _of_one(item: Item, label: str, found: Sequence[Student], **facts: Any) -> Part:
    """A part whose name stands for one student, and is nobody's if it fits several."""
    if len(found) > 1:
        return Part(item, label, rivals=tuple(found), **facts)
    return Part(item, label, tuple(found), **facts)


def _stem(item: Item) -> str:
    return item.name if item.is_folder else PurePosixPath(item.name).stem


def _common_prefix(names: Iterable[str], joint: str, fits: Callable[[str], bool]) -> str | None:
    """The start, up to a `joint`, that leaves the most names with a rest that `fits`.

    An assignment's title and a login may both hold the joint, so no one name shows where they meet.
    """
    counts = Counter(
        name[:end]
        for name in names
        for end in range(1, min(len(name), 255))
        if name[end - 1] == joint and fits(name[end:])
    )
    return max(counts, key=lambda prefix: (counts[prefix], len(prefix)), default=None)


def _read_submitters(item: Item, stage: Path) -> Mapping[str, list[dict[str, str]]]:
    """Gradescope's list of each submission's authors."""
    import yaml

    try:
        text = item.files(stage, Allowance())[METADATA].read_bytes()
        # The base loader leaves every value as text, so an id keeps its zeros.
        table = yaml.load(text, yaml.CBaseLoader) or {}
        return {
            name: [{key: str(value) for key, value in one.items()} for one in row[":submitters"]]
            for name, row in table.items()
        }
    except (AttributeError, KeyError, TypeError, yaml.YAMLError) as error:
        raise InputError(
            f"{METADATA} is not as Gradescope writes it. Export the submissions again."
        ) from error
