"""Making entrants of a class: its download's submissions, under the names on its roster."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from arena.core.errors import InputError, located, suggest
from arena.core.paths import checking_paths
from arena.core.snapshots import staging
from arena.hosting.packaging.prepare import prepare_upload
from arena.hosting.packaging.rules import Rules
from arena.hosting.packaging.unzip import Allowance
from arena.records.roster import Roster, Student, read_roster
from arena.tournament.candidates import Candidate
from arena.tournament.config import Config
from arena.tournament.downloads.contents import open_download
from arena.tournament.downloads.systems import find_parts
from arena.tournament.downloads.uploads import Upload, latest_uploads
from arena.tournament.submission_rules import read_rules

MAX_NAME = 200
"""In characters, of a name that comes from a download or that joins a team's names."""

_log = logging.getLogger("arena")


def load_roster(config: Config) -> Roster | None:
    with located(config.where("roster")), checking_paths():
        return read_roster(config.folder / config.keys.roster) if config.keys.roster else None


def from_download(config: Config, roster: Roster | None, snapshots: Path) -> list[Candidate]:
    """A candidate for each submission in the tournament's download, if it has one."""
    if config.keys.submissions is None:
        return []
    path, rules = config.folder / Path(config.keys.submissions).expanduser(), read_rules(config)
    own_files = {file.name for file in (config.file, roster and roster.sheet.path) if file}
    with located(config.where("submissions")), checking_paths(), open_download(path) as top:
        with staging(snapshots) as stage:
            parts = find_parts(top, roster, stage)
        uploads = latest_uploads(part for part in parts if part.item.name not in own_files)
        if not uploads:
            raise InputError(f"{path} holds no submissions")
        if roster and not any(upload.owners or upload.parts[0].rivals for upload in uploads):
            raise InputError(
                f"nothing in {path.name}, such as {uploads[0].names[0]!r:.100}, matches a student "
                f"in {roster.sheet.path.name}. Give the roster that the same system exports, or "
                'name each file in a column "submission".'
            )
        return [_accept(upload, config, roster, rules, snapshots) for upload in uploads]


def _accept(
    upload: Upload, config: Config, roster: Roster | None, rules: Rules, snapshots: Path
) -> Candidate:
    if config.keys.late == "refuse":
        upload = upload.on_time()
    first, *others = upload.names
    name = _team_name(upload.owners) or upload.parts[0].label[:MAX_NAME]
    spec = ", ".join([f"{Path(config.keys.submissions or '').name}/{first}", *others])
    candidate = Candidate(
        name,
        spec,
        config.where("submissions"),
        optional=True,
        students=upload.owners,
        late=upload.late,
    )
    if rivals := upload.parts[0].rivals:
        return replace(candidate, set_aside=_fits_several(first, rivals))
    if roster and not upload.owners:
        return replace(candidate, set_aside=f"{first} matches no student on the roster")
    if upload.late and config.keys.late == "refuse":
        return replace(candidate, set_aside="handed in late")
    try:
        with staging(snapshots) as stage, checking_paths():
            files = upload.files(stage, allowance := Allowance())
            program = prepare_upload(name, files, snapshots, rules, allowance)
            for file in upload.passed_over(files):
                advice = "If that one is meant, take the other out of the download."
                _log.warning("%s: an earlier file plays, but %s came later. %s", name, file, advice)
    except InputError as error:
        return candidate.refused(error)
    return replace(candidate, program=program.with_content_version())


def enrol(
    config: Config, roster: Roster | None, listed: list[Candidate], downloaded: list[Candidate]
) -> list[Candidate]:
    """Everyone: `listed` called after their students, the download, and those who sent nothing.

    A listed entrant takes the place of its student's submission in the download.
    """
    if roster is None:
        if claimed := next((one for one in listed if one.student), None):
            raise InputError(f"{claimed.where}: `student` needs a `roster` at the top of the file")
        return [*_with_unique_names(downloaded, listed), *listed]
    listed = _with_students(listed, roster, bool(downloaded))
    seen = {student.line for one in listed for student in one.students}
    kept = []
    for one in downloaded:
        left = tuple(student for student in one.students if student.line not in seen)
        if left or not one.students:
            kept.append(replace(one, name=_team_name(left) or one.name, students=left))
    seen.update(student.line for one in kept for student in one.students)
    absent = [
        Candidate(one.name, "", str(roster.sheet.path), students=(one,), set_aside="no submission")
        for one in roster.students
        if one.line not in seen
    ]
    return [*_with_unique_names(kept, listed + absent), *listed, *absent]


def _with_students(listed: list[Candidate], roster: Roster, has_download: bool) -> list[Candidate]:
    """The listed entrants with their students, whom a `student` key or a file's name gives."""
    listed, claims = list(listed), defaultdict[tuple[Student, ...], list[int]](list)
    for place, one in enumerate(listed):
        if one.student:
            claims[_named(one, roster),].append(place)
        elif one.path and not (one.baseline or one.pattern or (has_download and not one.optional)):
            # A file that cannot play, such as a report, stands in for a missing one.
            owners = roster.owners(one.path) or roster.owners(one.path.stem)
            if len(owners) > 1 and not owners[0].submission:
                reason = _fits_several(one.path.name, owners)
                listed[place] = replace(one, name=one.path.name, set_aside=reason)
            elif owners:
                claims[tuple(owners)].append(place)
    for students, places in claims.items():
        chosen = (
            [place for place in places if listed[place].student]
            or [place for place in places if not listed[place].set_aside]
            or places[:1]
        )
        first, *others = (listed[place] for place in chosen)
        if others and not first.optional:
            raise InputError(
                f"{others[0].where}: {_team_name(students)} has two entrants, {first.spec} and "
                f"{others[0].spec}. Remove one."
            )
        if others:
            files = " and ".join(Path(listed[place].path or "").name for place in chosen)
            first = replace(first, set_aside=f"{files} are both this student's. Keep one.")
        for place in places:
            one = listed[place]
            reason = one.set_aside or f"{_team_name(students)} has another entrant"
            listed[place] = replace(
                one, name=one.path.name if one.path else one.name, set_aside=reason
            )
        # What a student wrote is set aside if it does not load, and stops nobody else.
        optional = first.optional or bool(first.student)
        listed[chosen[0]] = replace(
            first, name=_team_name(students), students=students, optional=optional
        )
    strays = [
        one.path.name
        for one in listed
        if one.path and one.optional and not (one.students or one.pattern or one.baseline)
    ]
    if strays:
        _log.warning(
            "no student in %s has these, so they go by their own names: %s. "
            'To say whose each is, list it in the column "submission".',
            roster.sheet.path.name,
            ", ".join(strays),
        )
    return listed


def _named(candidate: Candidate, roster: Roster) -> Student:
    text, where = str(candidate.student), candidate.where.removesuffix("use") + "student"
    found = roster.lookup(text, "id", "sis id", "login", "email", "participant", "name")
    if len(found) > 1:
        raise InputError(f'{where}: "{text}" could be {_either(found)}. Give the id.')
    if not found:
        names = [student.name for student in roster.students]
        hint = suggest(text, names) if len(names) <= 10 else "Give an id, a login or a full name."
        raise InputError(f'{where}: {roster.sheet.path.name} has no student "{text}". {hint}')
    return found[0]


def _with_unique_names(
    downloaded: list[Candidate], others: Sequence[Candidate]
) -> Iterator[Candidate]:
    """Number the names that are taken, so that no file's name can stop the tournament."""
    taken = {one.name for one in others}
    for one in sorted(downloaded, key=lambda one: not one.students):
        name, number = one.name, 1
        while name in taken:
            name = f"{one.name} ({(number := number + 1)})"
        taken.add(name)
        yield replace(one, name=name)


def _team_name(students: Sequence[Student]) -> str:
    names = [student.name for student in sorted(students, key=lambda student: student.line)]
    joined = " & ".join(names)
    return (
        f"{names[0]} & {len(names) - 1} others" if names[1:] and len(joined) > MAX_NAME else joined
    )


def _fits_several(file: str, students: Sequence[Student]) -> str:
    return f"{file} could belong to {_either(students)}. Name it after the student's id."


def _either(students: Sequence[Student]) -> str:
    return " or ".join(student.name for student in students)
