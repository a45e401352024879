"""From what a tournament lists to the programs that play: globs, model versions and names."""

import glob
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena.core.errors import InputError, located
from arena.core.match import Entrant
from arena.core.specs import Spec, parse_spec
from arena.hosting.programs import Program, prepare
from arena.models import folder as models
from arena.store.tournaments import Entry
from arena.tournament.config import AgentKeys, Config

CLUTTER = ("__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini")

Pins = dict[str, list[int]]
"""The versions that each model folder, as it is written, stands for."""


@dataclass(frozen=True)
class Candidate:
    """One who means to play: with a program, or with the reason why not."""

    name: str
    spec: str
    where: str
    """The key that lists it."""
    program: Program | None
    submission: Path | None = None
    """Set if a glob found it. A submission that cannot load is set aside, and stops no one."""
    baseline: bool = False
    student_id: str | None = None
    set_aside: str | None = None

    @property
    def entrant(self) -> Entrant:
        assert self.program is not None
        return Entrant(self.name, self.program.version)

    @property
    def entry(self) -> Entry:
        version = self.program.version if self.program else None
        return Entry(self.name, version, self.spec, self.student_id, self.set_aside)


def gather(config: Config, snapshots: Path, pins: Pins) -> list[Candidate]:
    """Everyone that a tournament lists, with their code copied into `snapshots`.

    A model folder that is not in `pins` is added to it.
    """
    candidates = []
    for index, keys in enumerate(config.keys.agents):
        where = config.where(f"agents[{index}].use") if config.file else f"agent {keys.use}"
        with located(where):
            found = list(_expand(keys, where, config.folder, snapshots, pins))
            if keys.name and len(found) > 1:
                raise InputError(f'this is {len(found)} agents, so drop name = "{keys.name}"')
        candidates += [replace(one, name=keys.name or one.name) for one in found]
    return candidates


def check_names(candidates: list[Candidate]) -> None:
    seen: dict[str, Candidate] = {}
    for candidate in candidates:
        first = seen.setdefault(candidate.name, candidate)
        if first is not candidate:
            raise InputError(
                f'{candidate.where}: the name "{candidate.name}" is used twice, by {first.spec} '
                f"and {candidate.spec}. Remove one, or give it a `name` in a tournament file."
            )


def prepare_one(text: str, snapshots: Path, python: str | None = None) -> Program:
    """The program behind a spec, typed on the command line, that names a single agent."""
    found = list(_expand(AgentKeys(use=text, python=python), text, Path(), snapshots, {}))
    if len(found) > 1:
        raise InputError(f"{text} is {len(found)} agents; name one")
    if found[0].program is None:
        raise InputError(found[0].set_aside)
    return replace(found[0].program, name=found[0].name)


def _expand(
    keys: AgentKeys, where: str, folder: Path, snapshots: Path, pins: Pins
) -> Iterator[Candidate]:
    def candidates(spec: Spec, submission: Path | None) -> list[Candidate]:
        found = []
        for shown, pinned in _pin(spec, folder, pins):
            program = prepare(pinned, folder, snapshots, keys.python)
            name = program.name if pinned == shown else _model_name(shown)
            found.append(Candidate(name, str(shown), where, program, submission, keys.baseline))
        return found

    spec = parse_spec(keys.use)
    if not _is_glob(spec, folder):
        yield from candidates(spec, None)
        return
    for path in _matches(spec.target, folder):
        one = replace(spec, target=path.as_posix() if path.parent.name else f"./{path}")
        try:
            yield from candidates(one, folder / path)
        except InputError as error:
            name = path.stem if path.suffix.lower() in (".py", ".zip") else path.name
            yield Candidate(name, str(one), where, None, folder / path, set_aside=str(error))


def _is_glob(spec: Spec, folder: Path) -> bool:
    return any(sign in spec.target for sign in "*?[") and not (folder / spec.target).exists()


def _matches(pattern: str, folder: Path) -> list[Path]:
    paths = map(Path, glob.glob(str(Path(pattern).expanduser()), root_dir=folder, recursive=True))  # noqa: PTH207
    if found := sorted(path for path in paths if not set(path.parts) & set(CLUTTER)):
        return found
    raise InputError(f"nothing matches {folder / pattern}")


def _pin(spec: Spec, folder: Path, pins: Pins) -> list[tuple[Spec, Spec]]:
    """Each agent that a spec stands for: as it is shown, and with its models' versions fixed."""

    def versions(model: Spec) -> list[tuple[Spec, Path]] | None:
        path = folder / Path(model.target).expanduser()
        if not models.is_model(path):
            return None
        key = str(Spec(model.target, model.version))
        if key not in pins:
            pins[key] = _choose(model, models.versions(path))
        return [
            (
                replace(model, version=str(number)) if model.version else model,
                models.version_path(path, number).resolve(),
            )
            for number in pins[key]
        ]

    if spec.is_path and (found := versions(spec)):
        return [
            (
                shown,
                Spec(
                    models.read_manifest(path).agent,
                    None,
                    {**spec.options, "model": Spec(str(path))},
                ),
            )
            for shown, path in found
        ]
    return _pin_options(spec, versions)


def _pin_options(
    spec: Spec, versions: Callable[[Spec], list[tuple[Spec, Path]] | None]
) -> list[tuple[Spec, Spec]]:
    def put(into: Spec, key: str, value: Any) -> Spec:
        return replace(into, options={**into.options, key: value})

    agents = [(spec, spec)]
    for key, value in spec.options.items():
        nested = Spec(value) if isinstance(value, str) else value
        if isinstance(nested, Spec) and nested.is_path and (found := versions(nested)):
            agents = [
                (put(shown, key, name), put(pinned, key, Spec(str(path))))
                for shown, pinned in agents
                for name, path in found
            ]
    return agents


def _choose(model: Spec, present: list[int]) -> list[int]:
    """The newest version, the one named, or those in `first:last:step` with both ends included."""
    if model.version is None:
        return present[-1:]
    first, last, step = (*model.version.split(":"), "", "")[:3]
    if ":" not in model.version:
        last = first
    wanted = range(int(first or 0), int(last or present[-1]) + 1, int(step or 1))
    if chosen := [number for number in present if number in wanted]:
        return chosen
    raise InputError(
        f"{model.target} has no version {model.version}: it has {present[0]} to {present[-1]}"
    )


def _model_name(spec: Spec) -> str:
    """The spec, less a trailing slash that the shell's completion may have left."""
    return str(replace(spec, target=spec.target.rstrip("/")))
