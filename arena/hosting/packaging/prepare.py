"""From an agent's spec to a `Program`: its files copied, its version worked out, nothing run."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from arena.core.errors import InputError, located
from arena.core.model_server.address import find_pinned
from arena.core.options import plain
from arena.core.paths import checking_paths
from arena.core.registry import installed
from arena.core.specs import Spec, parse_spec
from arena.hosting.packaging.annotations import convert_options
from arena.hosting.packaging.engine_command import find_runtime, named_files
from arena.hosting.packaging.program import External, Program
from arena.hosting.packaging.snapshots import (
    Files,
    fingerprint,
    list_folder,
    staging,
    take_snapshot,
)
from arena.hosting.packaging.static_analysis import (
    Signature,
    parse_source,
    read_signature,
    with_local_imports,
)
from arena.hosting.packaging.untracked import (
    embedded_paths,
    is_interpreter,
    replace_part,
    started_files,
)
from arena.hosting.packaging.unzip import unpack
from arena.models.pins import Pins, pin

SCHEME = "v1"
ENTRY = "agent.py"
MAX_UNTRACKED_MB = 256
"""A larger file or folder inside a word of a command, such as a tablebase, is not copied."""


@checking_paths()
def prepare_all(
    spec: Spec,
    folder: Path,
    snapshots: Path,
    pins: Pins,
    python: str | None = None,
    rivals: Collection[Path] = (),
) -> dict[str, Program]:
    """Every program that a spec stands for, keyed by the spec that names it alone.

    A range of a model's versions is several. A model that is not in `pins` is added to it.
    """
    programs = {}
    for pinned in pin(spec, folder, pins):
        shown = str(pinned.shown)
        program = prepare(
            pinned.runs, folder, snapshots, python, rivals, pinned.shipped, pinned.names
        )
        programs[shown] = program if program.entry else replace(program, name=shown)
    return programs


def prepare_one(spec: Spec | str, snapshots: Path, python: str | None = None) -> Program:
    """The program of a spec that names one agent, with paths relative to the working folder."""
    parsed = parse_spec(spec) if isinstance(spec, str) else spec
    first, *others = prepare_all(parsed, Path(), snapshots, {}, python).values()
    if others:
        raise InputError(f"{spec} is {1 + len(others)} agents; name one")
    return first


def prepare(
    spec: Spec,
    folder: Path,
    snapshots: Path,
    python: str | None = None,
    rivals: Collection[Path] = (),
    shipped: Mapping[str, int] | None = None,
    names: Mapping[str, str] | None = None,
) -> Program:
    """The program of a spec whose models are pinned, with its files copied to `snapshots`.

    Relative paths start at `folder`.
    `rivals` holds the resolved paths of entrants that a lone file may not claim by importing them.
    `shipped` has versions that stand for the weights of the models that the spec only names.
    `names` says what messages should call the models in its options.
    """
    copier = _Copier(folder.absolute(), snapshots.absolute(), rivals, shipped or None)
    interpreter = None if python is None else _find_python(python, copier.folder)
    if spec.is_path:
        program = _submission(spec, copier, own_python=python is not None)
    else:
        program = _installed_agent(spec, copier)
    aliases = [
        (copier.given[place], name)
        for path, name in (names or {}).items()
        if (place := Path(path)) in copier.given
    ]
    return replace(
        program,
        python=interpreter,
        snapshots=tuple(copier.taken),
        server=copier.server,
        aliases=tuple(aliases),
    )


class _Copier:
    """Takes one program's snapshots, and remembers what each copy holds."""

    def __init__(
        self,
        folder: Path,
        snapshots: Path,
        rivals: Collection[Path],
        shipped: Mapping[str, int] | None,
    ) -> None:
        self.folder = folder
        self.snapshots = snapshots
        self.rivals = rivals
        self.taken: list[Path] = []
        self.originals = set[Path]()
        """The files that have been copied, with links followed."""
        self.given: dict[Path, str] = {}
        """What the agent is given for each path or address in its options."""
        self.server: str | None = None
        self._shipped = shipped
        self._contents: dict[str, Mapping[str, str]] = {}

    def copy_files(self, files: Files, main: str = "") -> Path:
        """The copy of the file called `main`, or without one the folder of copies."""
        snapshot = take_snapshot(files, self.snapshots)
        self.taken.append(snapshot.folder)
        self.originals.update(path.resolve() for path in files.values())
        # What the main file is called is left out, so that renaming it changes no version.
        self._contents[str(snapshot.folder / main)] = {
            "" if name == main else name: digest for name, digest in snapshot.fingerprints.items()
        }
        return snapshot.folder / main

    def copy(self, path: Path) -> Path:
        """The copy of a folder, a data file, or a Python file with its local imports."""
        if path.is_dir():
            return self.copy_files(list_folder(path))
        if path.suffix.lower() == ".py":
            return self.copy_files(with_local_imports(path, self.rivals), path.name)
        return self.copy_files({path.name: path}, path.name)

    def copy_option(self, key: str, value: Any) -> Any:
        """An option's value, with a copy in place of each path in it."""
        if isinstance(value, list | tuple):
            items = [self.copy_option(key, item) for item in value]
            return items if isinstance(value, list) else tuple(items)
        if address := find_pinned(value):
            # Where it is served is no part of the version.
            self._contents[str(value)] = {"served": str(address.digest)}
            self.server, self.given[Path(value)] = str(address), str(value)
            return value
        if not isinstance(value, Path):
            return value
        path = self.folder / os.path.expanduser(value)  # noqa: PTH111
        if path.is_file() or path.is_dir():
            self.given[value] = str(copy := self.copy(path))
            return copy
        if len(value.parts) == 1 and not value.suffix:  # A name, as of a model that ships.
            return value
        hint = ". A server's address starts with grpc://" if ":" in value.parts[0] else ""
        raise InputError(f"{key}: there is no file or folder {path}{hint}")

    def version(self, **parts: Any) -> str:
        parts["shipped"] = self._shipped
        text = json.dumps(self._by_content(parts), sort_keys=True, default=str)
        return f"{SCHEME}:{hashlib.sha256(text.encode()).hexdigest()}"

    def _by_content(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            # Options that are None are left out, so that adding one changes no version.
            return {str(key): self._by_content(v) for key, v in value.items() if v is not None}
        if isinstance(value, list | tuple):
            return [self._by_content(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(map(str, value))
        return self._contents.get(str(value), value) if isinstance(value, str | Path) else value


def _submission(spec: Spec, copier: _Copier, own_python: bool) -> Program:
    path = copier.folder / os.path.expanduser(spec.target)  # noqa: PTH111
    if spec.version is not None:
        raise InputError(f'{spec}: only a model folder has versions; drop "@{spec.version}"')
    name, shown = path.stem, f"{spec.target.rstrip('/')}/{ENTRY}"
    if path.is_dir():
        name = Path(os.path.normpath(path)).name
        entry = copier.copy_files(_agent_files(path, spec.target), ENTRY)
    elif not path.is_file():
        raise InputError(f"there is no file or folder {path}")
    elif path.suffix.lower() == ".zip":
        with staging(copier.snapshots) as stage:
            unpack(path, stage)
            entry = copier.copy_files(_agent_files(stage, spec.target), ENTRY)
    elif path.suffix.lower() == ".py":
        entry, shown = copier.copy(path), spec.target
    else:
        raise InputError(
            f"{spec.target} is not an agent. Give a .py file, or a folder or zip that holds "
            f'{ENTRY}. For a program, write engine(command=["{spec.target}"]).'
        )
    try:
        signature = read_signature(parse_source(entry, shown))
    except InputError:
        if not own_python:
            raise
        signature = Signature({}, frozenset())  # Its own Python may be newer than this one.
    with located(spec.target):
        options = {
            key: _as_text(copier.copy_option(key, _as_path(value, key in signature.paths, copier)))
            for key, value in spec.options.items()
        }
    # The defaults are in the code, so spelling one out changes nothing.
    changed = {key: value for key, value in options.items() if value != signature.defaults.get(key)}
    version = copier.version(code=entry, options=changed)
    conversions = tuple(convert_options(entry, options)) if own_python and options else ()
    return Program(name, version, str(spec), entry=entry, options=options, conversions=conversions)


def _agent_files(folder: Path, shown: str) -> Files:
    """The files of the folder that holds `agent.py`, which other folders may wrap."""
    files = list_folder(folder)
    entries = [name for name in files if Path(name).name == ENTRY]
    if not entries:
        others = sorted(name for name in files if name.endswith(".py"))
        hint = f"Rename its agent's file: it has {', '.join(others[:5])}." if others else "Add one."
        raise InputError(f"{shown} holds no {ENTRY}. {hint}")
    depth = min(name.count("/") for name in entries)
    first, *rest = (name for name in entries if name.count("/") == depth)
    if rest:
        raise InputError(
            f"{shown} holds several agents, such as {first} and {rest[0]}. Enter each by itself."
        )
    top = first.removesuffix(ENTRY)
    return {name.removeprefix(top): path for name, path in files.items() if name.startswith(top)}


def _as_path(value: Any, annotated: bool, copier: _Copier) -> Any:
    """A submission's option, as a `Path` if it is annotated so or is a bare path that exists."""
    if isinstance(value, list):
        return [_as_path(item, annotated, copier) for item in value]
    text = plain(value)
    is_bare = isinstance(value, Spec) and ("/" in text or "." in text)
    if isinstance(text, str) and (annotated or (is_bare and (copier.folder / text).exists())):
        return Path(text)
    return text


def _as_text(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    return str(value) if isinstance(value, Path) else value


def _installed_agent(spec: Spec, copier: _Copier) -> Program:
    factory, given = installed().resolve("agent", spec)
    with located(spec.target):
        options = {key: copier.copy_option(key, value) for key, value in given.items()}
        program = Program(str(spec), "", str(spec), factory=_reference(spec.target, factory))
        identity = {"agent": spec.target, "version": str(getattr(factory, "version", 1))}
        if isinstance(factory, type) and issubclass(factory, External):
            takes_openings = factory(**options).takes_openings
            runtime, options["command"] = _copy_command(given, options["folder"], copier)
            program = replace(program, runtime=runtime, takes_openings=takes_openings)
            if runtime and not copier.taken:  # The installed program is all there is to it.
                identity["runtime"] = fingerprint(runtime)
                copier.originals.add(runtime.resolve())
        else:
            program = replace(program, cache=copier.snapshots / "compiled" / spec.target)
    version = copier.version(**identity, options=options)
    if program.runtime:  # Only now: where it is installed is no part of the version.
        options["command"][0] = str(program.runtime)
    program = replace(program, version=version, options=options)
    return program if program.cache else _with_untracked(program, given, copier)


def _with_untracked(program: Program, given: Mapping[str, Any], copier: _Copier) -> Program:
    """An engine with copies of the files that its version leaves out, which a warning names."""
    start, words = copier.folder / (given["folder"] or ""), given["command"]
    found = list(started_files(words[1:] if program.runtime else words, start))
    if program.runtime and not is_interpreter(program.runtime):
        found += [program.runtime, *started_files([str(program.runtime)], start)]
    missed = [path for path in found if path.resolve() not in copier.originals]
    command, copies = list(program.options["command"]), {}
    for index, word in enumerate(command[1:], 1):
        for part, path in embedded_paths(word, start).items():
            in_folder = given["folder"] and path.is_relative_to(os.path.normpath(start))
            if path.is_relative_to(copier.snapshots) or (in_folder and not part.startswith("/")):
                continue
            if path.resolve() not in copier.originals:
                missed.append(path)
            # A bare word may not be meant as a path. Others start at the tournament file.
            is_elsewhere = given["folder"] or path != Path(os.path.normpath(Path.cwd() / part))
            if is_elsewhere and not part.isalnum():
                command[index] = replace_part(command[index], part, path)
                part = f"{path}/" if part.endswith("/") else str(path)
            if _can_copy(path, copier):
                copies[part] = copier.copy(path)
    if missed:
        logging.getLogger("arena").warning(
            "%s: its version does not track %s, so a change there keeps the old results. Make "
            "each a word of the command by itself, or put it in the engine's folder=...",
            program.spec,
            ", ".join(map(str, dict.fromkeys(missed))),
        )
    options = {**program.options, "command": command}
    return replace(program, options=options, untracked=tuple(copies.items()))


def _can_copy(path: Path, copier: _Copier) -> bool:
    """Whether a path is readable and small, and holds neither the tournament nor its entrants."""
    if any(
        own.resolve().is_relative_to(path.resolve()) for own in (copier.folder, copier.snapshots)
    ):
        return False
    try:
        files = list(list_folder(path).values()) if path.is_dir() else [path]
    except InputError:
        return False
    size = sum(file.stat().st_size for file in files)
    return size <= MAX_UNTRACKED_MB * 2**20 and all(os.access(file, os.R_OK) for file in files)


def _copy_command(
    given: Mapping[str, Any], own_folder: Path | None, copier: _Copier
) -> tuple[Path | None, list[str]]:
    """The installed program that a command starts, if any, and the command that uses copies."""
    command: list[str] = given["command"]
    if own_folder is not None and not (own_folder.is_absolute() and own_folder.is_dir()):
        raise InputError(f"folder: there is no folder {copier.folder / given['folder']}")
    start = copier.folder if own_folder is None else copier.folder / given["folder"]
    runtime = find_runtime(command[0], start)
    words = command[1:] if runtime else command
    if own_folder is not None:  # What lies inside the folder has been copied with it.
        words = [word for word in words if Path(word).is_absolute() or ".." in Path(word).parts]
    copies = {word: str(copier.copy(path)) for word, path in named_files(words, start).items()}
    first = runtime.name if runtime else copies.get(command[0], command[0])
    return runtime, [first, *(copies.get(word, word) for word in command[1:])]


def _reference(name: str, factory: Callable[..., Any]) -> str:
    """How another process finds a factory: without the plugin machinery, where it can."""
    try:
        reference = f"{factory.__module__}:{factory.__qualname__}"
        return reference if resolve_name(reference) is factory else name
    except (AttributeError, ImportError, ValueError):
        return name


def _find_python(python: str, folder: Path) -> Path:
    # Links are not followed: a virtual environment is known by where its `python` lies.
    path = Path(os.path.normpath(folder / os.path.expanduser(python)))  # noqa: PTH111
    for candidate in (path / "bin" / "python", path, python if "/" not in python else path):
        if found := shutil.which(candidate):
            return Path(found).absolute()
    raise InputError(f'there is no Python at "{python}". Give a virtual environment or its python.')
