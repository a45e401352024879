"""Putting a download's parts together into each student's latest submission."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path, PurePosixPath

from arena.core.errors import InputError
from arena.core.snapshots import Files
from arena.hosting.packaging.discovery import ENTRY, defines_agent, without_number, zip_has_agent
from arena.hosting.packaging.rules import SOURCE_SUFFIXES
from arena.hosting.packaging.unzip import Allowance
from arena.records.roster import Student
from arena.tournament.downloads.systems import Part

_CODE = frozenset({".h", ".hpp", ".ipynb", ".zip", *SOURCE_SUFFIXES})


@dataclass(frozen=True)
class Upload:
    """One attempt of one student or team. It has no `owners` if the roster does not say whose."""

    owners: tuple[Student, ...]
    parts: tuple[Part, ...]

    @property
    def names(self) -> list[str]:
        """Of its files and folders in the download, without the receipt if there are others."""
        sent = [part for part in self.parts if part.file != ""] or self.parts
        return [part.item.name for part in sent]

    @property
    def late(self) -> bool:
        last = max(self.parts, key=lambda part: part.number or 0)
        return last.late or any(student.late for student in self.owners)

    def on_time(self) -> "Upload":
        """Without the files that came late, if any came in time."""
        return replace(self, parts=tuple(one for one in self.parts if not one.late) or self.parts)

    def passed_over(self, files: Files) -> list[str]:
        """The agents that were uploaded after the one that plays: `agent.py`, or any loose file.

        Canvas's names do not tell a new attempt from another file of the same one.
        """
        numbered = sorted(
            (one for one in self.parts if one.number), key=lambda one: one.number or 0
        )
        names = [_original_names(part)[0] for part in numbered]
        names = [name for name in names if name in files]
        if ENTRY in names:
            later = list(takewhile(lambda name: name != ENTRY, reversed(names)))
        else:  # Zips are opened only if no loose file is an agent.
            loose = [place for place, name in enumerate(names) if _is_loose_agent(name, files)]
            later = [name for name in names[loose[-1] :] if _is_zip(name)] if loose else []
        return [
            name
            for name in later
            if name.endswith(".ipynb")
            or _is_loose_agent(name, files)
            or (_is_zip(name) and zip_has_agent(files[name]))
        ]

    def files(self, stage: Path, allowance: Allowance) -> Files:
        """Its files, called what their author called them."""
        whole = [part.item.name for part in self.parts if part.is_whole and _may_play(part)]
        if len(whole) > 1:
            raise InputError(f"{' and '.join(whole)} are both this student's. Keep one.")
        files: dict[str, Path] = {}
        for part in sorted(self.parts, key=lambda part: part.number or 0):
            if part.file == "":
                continue
            found = part.item.files(stage, allowance)
            if part.item.is_folder:
                files |= {f"{part.file}/{n}" if part.file else n: p for n, p in found.items()}
            elif found:
                files |= dict.fromkeys(_original_names(part), *found.values())
        return files


def latest_uploads(parts: Iterable[Part]) -> list[Upload]:
    """Each author's last attempt. A student who is in two teams stays with the later."""
    attempts: dict[tuple[str, tuple[int, ...] | str], list[Part]] = defaultdict(list)
    for part in parts:
        lines = tuple(sorted(student.line for student in part.owners))
        attempts[part.attempt, lines or part.label].append(part)
    uploads, seen = [], set[int | str]()
    for key in sorted(attempts, key=lambda key: key[0], reverse=True):
        first = attempts[key][0]
        authors: Sequence[int | str] = [student.line for student in first.owners] or [first.label]
        if not seen.issuperset(authors):
            owners = tuple(student for student in first.owners if student.line not in seen)
            uploads.append(Upload(owners, tuple(attempts[key])))
            seen.update(authors)
    return sorted(uploads, key=lambda upload: upload.parts[0].item.name)


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _is_loose_agent(name: str, files: Files) -> bool:
    if name.endswith(".py"):
        return defines_agent(files[name])
    return PurePosixPath(name).stem.lower() == "agent" and name.endswith(tuple(SOURCE_SUFFIXES))


def _may_play(part: Part) -> bool:
    return part.item.is_folder or PurePosixPath(part.item.name).suffix.lower() in _CODE


def _original_names(part: Part) -> list[str]:
    """Canvas numbers a file that is sent again. Data may have been numbered by its author."""
    name = part.file or part.item.name
    if part.number is None:
        return [name]
    is_code = PurePosixPath(name).suffix.lower() in _CODE
    return [without_number(name)] if is_code else [name, without_number(name)]
