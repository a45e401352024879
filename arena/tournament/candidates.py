"""A listed entrant before play: its program or its reason, and a name that is fit to store."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from arena.core.errors import InputError
from arena.core.match import Entrant
from arena.hosting.packaging.code_hash import code_hash
from arena.hosting.packaging.program import Program
from arena.records.roster import Student
from arena.store.log.tournaments import Author, Entry

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
"""Control characters, and the stand-ins for the bytes of a file's name that are not UTF-8."""


@dataclass(frozen=True)
class Candidate:
    """A listed entrant, with its program or with the reason that it is set aside."""

    name: str
    spec: str
    where: str
    """The key that lists it."""
    program: Program | None = None
    path: Path | None = None
    optional: bool = False
    """One of many submissions or checkpoints: if it cannot load, it is set aside."""
    baseline: bool = False
    students: tuple[Student, ...] = ()
    student: str | None = None
    """Whose the tournament file says that it is."""
    late: bool = False
    set_aside: str | None = None
    detail: str = ""
    roles: frozenset[str] = frozenset()
    """The only roles that it may play, if it is kept to any."""
    pattern: str | None = None
    """The pattern of checkpoints that it comes from, as it is written."""
    step: int | None = None

    def refused(self, error: InputError) -> "Candidate":
        """This candidate set aside for an error, with its build's output if that is the cause."""
        return replace(self, set_aside=str(error), detail=getattr(error, "output", ""))

    @property
    def entrant(self) -> Entrant:
        assert self.program is not None
        return Entrant(self.name, self.program.version)

    @property
    def entry(self) -> Entry:
        version = self.program.version if self.program else None
        spec, reason = _escape(self.spec), self.set_aside and _escape(self.set_aside)
        authors = tuple(Author(s.name, s.id or None, s.key, s.alias or None) for s in self.students)
        return Entry(
            self.name,
            version,
            spec,
            ", ".join(author.id for author in authors if author.id) or None,
            reason,
            self.detail,
            self.baseline,
            " & ".join(author.alias for author in authors if author.alias) or None,
            self.late,
            authors,
            code_hash(self.program.snapshots) if self.program and not self.pattern else None,
        )


def with_valid_name(candidate: Candidate) -> Candidate:
    """Set aside an optional candidate whose name cannot be stored or shown. Refuse any other."""
    name = candidate.name
    if found := _UNPRINTABLE.search(name):
        problem = "is not UTF-8 text" if found.group() >= "\ud800" else "holds a control character"
    elif not any(character.isprintable() for character in name.replace(" ", "")):
        problem = "is blank"
    else:
        return candidate
    reason = f"the name {name!r} {problem}. Rename it."
    if not candidate.optional:
        raise InputError(f"{candidate.where}: {reason}")
    # It goes by its path, which no other has.
    return replace(candidate, name=_escape(candidate.spec), program=None, set_aside=reason)


def _escape(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found.group())[1:-1], text)


def with_earlier_names(candidates: list[Candidate], stored: Mapping[str, str]) -> list[Candidate]:
    """`a3c@1` keeps the name, and so the ratings, that it had as `a3c`, unless that is taken."""
    taken = {one.name for one in candidates}

    def named(one: Candidate) -> Candidate:
        earlier = stored.get(one.program.version) if one.program else None
        is_same = one.name == one.spec and earlier == re.sub(r"@\d+", "", one.name)
        return replace(one, name=earlier) if earlier and is_same and earlier not in taken else one

    return [one if one.path else named(one) for one in candidates]


def check_names(candidates: list[Candidate]) -> None:
    seen: dict[str, Candidate] = {}
    for candidate in candidates:
        first = seen.setdefault(candidate.name, candidate)
        if first is not candidate:
            raise InputError(
                f'{candidate.where}: the name "{candidate.name}" is used twice, by {first.spec} '
                f"and {candidate.spec}. Remove one, or give each a `name` in a tournament file."
            )
