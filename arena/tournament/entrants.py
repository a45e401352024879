"""From what a tournament lists to the programs that play: globs, names and the roster."""

import glob
import logging
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from os.path import expanduser, realpath
from pathlib import Path

from arena.core.errors import InputError, located
from arena.core.match import Entrant
from arena.core.model_server.address import is_address
from arena.core.paths import checking_paths
from arena.core.registry import installed
from arena.core.specs import Spec, parse_spec
from arena.hosting.packaging.prepare import prepare_all
from arena.hosting.packaging.program import Program
from arena.models.pins import Pins
from arena.records.roster import read_roster
from arena.store.log.tournaments import Entry
from arena.tournament.config import AgentKeys, Config

CLUTTER = {"__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini"}

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
"""Control characters, and the stand-ins for the bytes of a file's name that are not UTF-8."""

_log = logging.getLogger("arena")


@dataclass(frozen=True)
class Candidate:
    """A listed entrant, with its program or with the reason that it is set aside."""

    name: str
    spec: str
    where: str
    """The key that lists it."""
    program: Program | None = None
    path: Path | None = None
    globbed: bool = False
    """One of many submissions, which is set aside if it cannot load, and stops no one."""
    baseline: bool = False
    student_id: str | None = None
    set_aside: str | None = None
    detail: str = ""

    @property
    def entrant(self) -> Entrant:
        assert self.program is not None
        return Entrant(self.name, self.program.version)

    @property
    def entry(self) -> Entry:
        version = self.program.version if self.program else None
        spec, reason = _escape(self.spec), self.set_aside and _escape(self.set_aside)
        return Entry(self.name, version, spec, self.student_id, reason, self.detail)


@dataclass(frozen=True)
class _Listing:
    """One spec in a tournament, after globs and before model versions."""

    keys: AgentKeys
    where: str
    spec: Spec
    path: Path | None
    globbed: bool


def gather(config: Config, snapshots: Path, pins: Pins) -> list[Candidate]:
    """Everyone that a tournament lists, with their code copied into `snapshots`."""
    folder = config.folder
    roster = folder / config.keys.roster if config.keys.roster else None
    listings = []
    for index, keys in enumerate(config.keys.agents):
        where = config.where(f"agents[{index}].use") if config.file else "--agent"
        with located(where), checking_paths():
            listings += [
                one for one in _expand_glob(keys, where, folder) if not roster or one.path != roster
            ]
    # In a sandbox, importing a neighbour must not bring a rival's code along.
    sandboxed = config.keys.isolation == "sandbox"
    rivals = set[Path]()
    for listing in listings:
        if listing.path and sandboxed:
            with located(listing.where), checking_paths():
                rivals.add(Path(realpath(listing.path)))
    candidates = []
    for listing in listings:
        with located(listing.where):
            candidates += _candidates(listing, folder, snapshots, pins, rivals)
    if roster:
        with located(config.where("roster")), checking_paths():
            candidates = _apply_roster(candidates, roster)
    candidates = [_with_fit_name(candidate) for candidate in candidates]
    _check_names(candidates)
    return candidates


def _expand_glob(keys: AgentKeys, where: str, folder: Path) -> list[_Listing]:
    spec = parse_spec(keys.use)
    if is_address(spec.target):
        return [_Listing(keys, where, spec, None, False)]
    target = expanduser(spec.target)  # noqa: PTH111
    if (
        not spec.is_path
        and (folder / target).is_dir()
        and target not in installed().offers("agent")
    ):
        raise InputError(
            f'no agent named "{target}". For that folder write ./{target}, and for every agent in '
            f'it "{target}/*".'
        )
    if not any(sign in target for sign in "*?[") or (folder / target).exists():
        return [_Listing(keys, where, spec, folder / target if spec.is_path else None, False)]
    found = sorted(glob.glob(target, root_dir=folder, recursive=True))  # noqa: PTH207
    listings = [
        _Listing(
            keys,
            where,
            replace(spec, target=name if "/" in name else f"./{name}"),
            folder / name,
            True,
        )
        for name in found
        if CLUTTER.isdisjoint(Path(name).parts)
    ]
    if not listings:
        raise InputError(f"nothing matches {folder / target}")
    return listings


def _candidates(
    listing: _Listing, folder: Path, snapshots: Path, pins: Pins, rivals: Collection[Path]
) -> list[Candidate]:
    keys, path = listing.keys, listing.path
    unnamed = Candidate(
        "", str(listing.spec), listing.where, None, path, listing.globbed, keys.baseline
    )
    try:
        programs = prepare_all(listing.spec, folder, snapshots, pins, keys.python, rivals)
    except InputError as error:
        if not (listing.globbed and path):
            raise
        name = path.stem if path.suffix.lower() in (".py", ".zip") else path.name
        return [replace(unnamed, name=name, set_aside=str(error))]
    return [
        replace(unnamed, name=keys.name or program.name, spec=shown, program=program)
        for shown, program in programs.items()
    ]


def _apply_roster(candidates: list[Candidate], path: Path) -> list[Candidate]:
    """Call submissions by their students' names, and list the students who sent none."""
    roster = read_roster(path)
    students = [roster.find(one.path) if one.path else None for one in candidates]
    for place, one in enumerate(candidates):
        # A file of a kind that cannot play, such as a notebook, stands in for a missing one.
        if one.path and one.set_aside and not students[place]:
            student = roster.find(one.path.stem)
            students[place] = None if student in students else student
    unmatched = [
        one.path.name
        for one, student in zip(candidates, students, strict=True)
        if one.path and one.globbed and not student
    ]
    if unmatched:
        _log.warning(
            "no student in %s has these, so they go by their own names: %s. "
            'To say whose each is, list it in the column "submission".',
            path.name,
            ", ".join(unmatched),
        )
    enrolled = [
        replace(one, name=student.name, student_id=student.id or None) if student else one
        for one, student in zip(candidates, students, strict=True)
    ]
    return enrolled + [
        Candidate(
            student.name, "", str(path), student_id=student.id or None, set_aside="no submission"
        )
        for student in roster.students
        if student not in students
    ]


def _with_fit_name(candidate: Candidate) -> Candidate:
    """Set aside a globbed submission whose name cannot be stored or shown, and refuse any other."""
    name = candidate.name
    if found := _UNPRINTABLE.search(name):
        problem = "is not UTF-8 text" if found.group() >= "\ud800" else "holds a control character"
    elif not any(character.isprintable() for character in name.replace(" ", "")):
        problem = "is blank"
    else:
        return candidate
    reason = f"the name {name!r} {problem}. Rename it."
    if not candidate.globbed:
        raise InputError(f"{candidate.where}: {reason}")
    # It goes by its path, which no other has.
    return replace(candidate, name=_escape(candidate.spec), program=None, set_aside=reason)


def _escape(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found.group())[1:-1], text)


def _check_names(candidates: list[Candidate]) -> None:
    seen: dict[str, Candidate] = {}
    for candidate in candidates:
        first = seen.setdefault(candidate.name, candidate)
        if first is not candidate:
            raise InputError(
                f'{candidate.where}: the name "{candidate.name}" is used twice, by {first.spec} '
                f"and {candidate.spec}. Remove one, or give each a `name` in a tournament file."
            )
