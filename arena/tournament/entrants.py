"""From what a tournament lists to the programs that play: specs, globs and patterns."""

import glob
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os.path import expanduser, realpath
from pathlib import Path
from typing import Any

from arena.core.errors import InputError, located
from arena.core.model_server.address import is_address
from arena.core.paths import checking_paths
from arena.core.registry import installed
from arena.core.specs import Spec, parse_spec
from arena.hosting.packaging.patterns import (
    Checkpoint,
    Key,
    find_checkpoints,
    has_field,
    match,
    patterns_in,
)
from arena.hosting.packaging.prepare import prepare_all
from arena.hosting.packaging.program import Program
from arena.hosting.packaging.rules import Rules
from arena.hosting.packaging.stamps import Stamp, has_settled, stamp_of
from arena.models.pins import Pins, pin
from arena.tournament.candidates import Candidate, check_names, with_earlier_names, with_valid_name
from arena.tournament.config import AgentKeys, Config
from arena.tournament.enrolment import enrol, from_download, load_roster
from arena.tournament.naming import checkpoint_name, file_name, name_template, with_options
from arena.tournament.own_limits import with_own_limits
from arena.tournament.submission_rules import read_rules, withhold_keys

CLUTTER = {"__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini"}

_log = logging.getLogger("arena")


@dataclass(frozen=True)
class _Listing:
    """One spec in a tournament, after globs and before model versions."""

    keys: AgentKeys
    where: str
    spec: Spec
    path: Path | None
    globbed: bool
    rules: Rules
    pattern: Spec | None = None
    """The one that decides which checkpoints it stands for, if it has any."""

    def candidate(self, name: str, **fields: Any) -> Candidate:
        listed = Candidate(name, str(self.spec), self.where, None, self.path, self.globbed)
        pattern = str(self.pattern) if self.pattern else None
        roles = frozenset(self.keys.roles or ())
        fields |= {"baseline": self.keys.baseline, "student": self.keys.student}
        return replace(listed, roles=roles, pattern=pattern, **fields)


@dataclass
class _Found:
    """What one listing has stood for so far."""

    keys: set[Key] = field(default_factory=set)
    """Of every file that its pattern has matched, whether or not its range chose that file."""
    checkpoints: dict[Key, Candidate] = field(default_factory=dict)
    stamps: dict[Key, Stamp] = field(default_factory=dict)
    others: list[Candidate] = field(default_factory=list)
    """Its candidates, if it has no pattern."""


def gather(config: Config, snapshots: Path, pins: Pins) -> list[Candidate]:
    """Everyone that a tournament lists, with their code copied into `snapshots`."""
    return Gatherer(config, snapshots, pins).gather()


class Gatherer:
    """Finds a tournament's entrants, and can look again for new checkpoints while it runs.

    `stored` holds the versions that the database has, each with its first name. `shipped` says
    which version of a shipped model its bare name means.
    """

    def __init__(
        self,
        config: Config,
        snapshots: Path,
        pins: Pins,
        stored: Mapping[str, str] | None = None,
        shipped: Mapping[str, int] | None = None,
    ) -> None:
        self._config, self._snapshots, self._pins = config, snapshots, pins
        self._stored, self._shipped = stored or {}, shipped
        withhold_keys(config)
        folder = config.folder
        roster = folder / config.keys.roster if config.keys.roster else None
        self._roster = load_roster(config)
        self._downloaded: list[Candidate] | None = None
        self._listings: list[_Listing] = []
        for index, keys in enumerate(config.keys.agents):
            where = config.where(f"agents[{index}].use") if config.file else "--agent"
            rules = read_rules(config, index)
            with located(where), checking_paths():
                found = _expand_glob(keys, where, folder, rules)
            self._listings += [one for one in found if not roster or one.path != roster]
        # In a sandbox, importing a neighbour must not bring a rival's code along.
        self._rivals = set[Path]()
        for listing in self._listings:
            if listing.path and config.keys.isolation == "sandbox":
                with located(listing.where), checking_paths():
                    self._rivals.add(Path(realpath(listing.path)))
        self._found = [_Found() for _ in self._listings]
        self._is_first = True

    def gather(self, watching: bool = False, uploads: Sequence[Candidate] = ()) -> list[Candidate]:
        """Everyone listed. A later call prepares only the checkpoints that are new or changed.

        It returns the rest as they were, even if their files are gone. With `watching`, a pattern
        may match nothing yet, and a checkpoint that may still be being written is left for later.
        `uploads` are a contest's entries, which join them.
        """
        candidates = []
        for listing, found in zip(self._listings, self._found, strict=True):
            with located(listing.where):
                if listing.pattern:
                    candidates += self._checkpoints(listing, found, watching)
                else:
                    if watching and ":" in (listing.spec.version or ""):
                        self._look_for_versions(listing, found)
                    found.others = found.others or self._prepare(listing)
                    candidates += found.others
        self._is_first = False
        candidates = with_earlier_names(_tell_apart(candidates), self._stored)
        if self._downloaded is None:
            self._downloaded = from_download(self._config, self._roster, self._snapshots)
        candidates = enrol(self._config, self._roster, candidates, [*self._downloaded, *uploads])
        candidates = [with_valid_name(candidate) for candidate in candidates]
        check_names(candidates)
        return candidates

    def _look_for_versions(self, listing: _Listing, found: _Found) -> None:
        """Have a range of a model's versions prepared again, if training has added to it."""
        pins: Pins = {}
        if len(pin(listing.spec, self._config.folder, pins)) != len(found.others):
            self._pins.update(pins)
            found.others = []

    def _prepare(self, listing: _Listing) -> list[Candidate]:
        keys, path = listing.keys, listing.path
        try:
            programs = prepare_all(
                listing.spec,
                self._config.folder,
                self._snapshots,
                self._pins,
                keys.python,
                self._rivals,
                listing.rules,
                self._shipped,
            )
        except InputError as error:
            if not (listing.globbed or keys.student):
                raise
            name = keys.name or (file_name(path) if path else str(listing.spec))
            name = file_name(path) if path and listing.globbed else name
            return [listing.candidate(name).refused(error)]
        limits = self._config.keys.limits
        return [
            listing.candidate(
                keys.name or program.name,
                spec=shown,
                program=with_own_limits(self._with_fit_version(program), keys.limits, limits),
            )
            for shown, program in programs.items()
        ]

    def _with_fit_version(self, program: Program) -> Program:
        """The program under the hash of its code, where the `version` in its file does not count.

        A stranger's does not. Nor did any in Arena 0.1.0, whose entrants keep their ratings.
        """
        is_stranger = self._roster or self._config.keys.isolation == "sandbox"
        if is_stranger or program.content_version in self._stored:
            return program.with_content_version()
        return program

    def _checkpoints(self, listing: _Listing, found: _Found, watching: bool) -> list[Candidate]:
        folder, pattern = self._config.folder, listing.pattern
        assert pattern is not None
        unnamed = [one.spec for one in self._listings if one.pattern and not one.keys.name]
        template = name_template(listing.spec, listing.keys.name, unnamed, folder)
        with checking_paths():
            found.keys.update(match(pattern.target, folder))
            checkpoints = find_checkpoints(listing.spec, folder, found.keys)
        for checkpoint in checkpoints:
            stamp = stamp_of(checkpoint.paths)
            if stamp == found.stamps.get(checkpoint.key):
                continue
            if watching and (checkpoint.problem or not has_settled(stamp)):
                continue
            candidate = self._checkpoint(listing, checkpoint, template)
            if not watching or stamp == stamp_of(checkpoint.paths):
                found.checkpoints[checkpoint.key] = candidate
                if candidate.program:  # Otherwise a file that it needs may be yet to come.
                    found.stamps[checkpoint.key] = stamp
        if checkpoints or found.checkpoints:
            return [found.checkpoints[key] for key in sorted(found.checkpoints)]
        nothing = f"nothing matches {replace(pattern, target=str(folder / pattern.target))}"
        if watching and self._is_first:
            _log.warning("%s yet", nothing)
        return [] if watching else [listing.candidate(str(listing.spec), set_aside=nothing)]

    def _checkpoint(self, listing: _Listing, checkpoint: Checkpoint, template: str) -> Candidate:
        spec, folder = checkpoint.spec, self._config.folder
        path = folder / expanduser(spec.target) if spec.is_path else None  # noqa: PTH111
        own = replace(listing, spec=spec, path=path, globbed=True)
        name, step = checkpoint_name(template, checkpoint.key), checkpoint.key.step
        if checkpoint.problem:
            return own.candidate(name, step=step, set_aside=checkpoint.problem)
        candidate, *others = self._prepare(own)
        if others:
            raise InputError(f"{listing.spec} has both a pattern and a range of models. Keep one.")
        if program := candidate.program:
            return replace(
                candidate, name=name, step=step, program=replace(program, is_checkpoint=True)
            )
        # What is wrong with the agent, and not with this checkpoint, is said once and stops all.
        reason = str(candidate.set_aside)
        is_own = any(path.name in reason for path in checkpoint.paths)
        if self._is_first and not (is_own or listing.globbed):
            raise InputError(reason)
        return replace(candidate, name=name, step=step)


def _expand_glob(keys: AgentKeys, where: str, folder: Path, rules: Rules) -> list[_Listing]:
    spec = parse_spec(keys.use)
    pattern = next(iter(patterns_in(spec, folder)), None)
    if is_address(spec.target) or has_field(spec.target):
        return [_Listing(keys, where, spec, None, False, rules, pattern)]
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
        path = folder / target if spec.is_path else None
        return [_Listing(keys, where, spec, path, False, rules, pattern)]
    found = sorted(glob.glob(target, root_dir=folder, recursive=True))  # noqa: PTH207
    listings = [
        _Listing(
            keys,
            where,
            replace(spec, target=name if "/" in name else f"./{name}"),
            folder / name,
            True,
            rules,
            pattern,
        )
        for name in found
        if CLUTTER.isdisjoint(Path(name).parts)
    ]
    if not listings:
        raise InputError(f"nothing matches {folder / target}")
    return listings


def _tell_apart(candidates: list[Candidate]) -> list[Candidate]:
    """Add their options to the names of files that are listed more than once."""

    def is_bare(one: Candidate) -> bool:
        return bool(one.path and not one.pattern and one.name == file_name(one.path))

    counts = Counter(one.path for one in candidates if is_bare(one))
    return [
        replace(one, name=with_options(one.name, parse_spec(one.spec).options))
        if is_bare(one) and counts[one.path] > 1
        else one
        for one in candidates
    ]
