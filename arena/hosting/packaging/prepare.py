"""From an agent's spec to a `Program`: its files copied, its version worked out, nothing run."""

import ast
import os
import shutil
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from arena.core.errors import InputError, located
from arena.core.options import plain
from arena.core.paths import checking_paths
from arena.core.registry import installed
from arena.core.snapshots import (
    Files,
    fingerprint,
    list_folder,
    staging,
)
from arena.core.specs import Spec, parse_spec
from arena.core.static_analysis import (
    declared_version,
    parse_source,
    read_signature,
)
from arena.hosting.packaging.annotations import convert_options
from arena.hosting.packaging.copier import Copier
from arena.hosting.packaging.engine_command import copy_command, copy_settings
from arena.hosting.packaging.libraries import leading_imports, libraries_of, may_batch
from arena.hosting.packaging.program import External, Program
from arena.hosting.packaging.untracked import with_untracked
from arena.hosting.packaging.unzip import unpack
from arena.models.pins import Pins, pin

ENTRY = "agent.py"
WEIGHTS = (".pt", ".pth", ".ckpt", ".safetensors")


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
    copier = Copier(folder.absolute(), snapshots.absolute(), rivals, shipped or None)
    interpreter = None if python is None else _find_python(python, copier.folder)
    if Path(spec.target).suffix.lower() in (".onnx", *WEIGHTS) and not spec.is_path:
        raise _not_an_agent(spec.target)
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


def _submission(spec: Spec, copier: Copier, own_python: bool) -> Program:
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
        raise _not_an_agent(spec.target)
    try:
        tree = parse_source(entry, shown)
    except InputError:
        if not own_python:
            raise
        tree = ast.Module([], [])  # Its own Python may be newer than this one.
    signature = read_signature(tree)
    with located(spec.target):
        options = {
            key: _as_text(copier.copy_option(key, _as_path(value, key in signature.paths, copier)))
            for key, value in spec.options.items()
        }
    # The defaults are in the code, so spelling one out changes nothing.
    changed = {key: value for key, value in options.items() if value != signature.defaults.get(key)}
    version = copier.version(code=entry, options=changed)
    conversions = tuple(convert_options(entry, options)) if own_python and options else ()
    program = Program(name, version, str(spec), entry, options=options, conversions=conversions)
    if (declared := declared_version(tree)) is not None:
        # The name keeps apart all the files that declare the same number.
        identity = {"file": name, "version": str(declared), "data": copier.data_files(entry)}
        own = copier.version(**identity, options=signature.defaults | changed)
        program = replace(program, version=own, content_version=version)
    return replace(program, libraries=leading_imports(entry), batches=may_batch(entry))


def _not_an_agent(target: str) -> InputError:
    path, suffix = Spec(target), Path(target).suffix.lower()
    if suffix == ".onnx":
        return InputError(f"{target} is a network, not an agent. Write onnx(model={path}).")
    if suffix in WEIGHTS:
        return InputError(
            f"{target} holds weights, and an agent also needs the network's code. Write a "
            f"policy.py that loads them and give policy.py(weights={path}), or export the network "
            "and give onnx(model=FILE.onnx). See docs/checkpoints.md."
        )
    return InputError(
        f"{target} is not an agent. Give a .py file, or a folder or zip that holds "
        f'{ENTRY}. For a program, write engine(command=["{target}"]).'
    )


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


def _as_path(value: Any, annotated: bool, copier: Copier) -> Any:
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


def _installed_agent(spec: Spec, copier: Copier) -> Program:
    factory, given = installed().resolve("agent", spec)
    with located(spec.target):
        options = {key: copier.copy_option(key, value) for key, value in given.items()}
        program = Program(str(spec), "", str(spec), factory=_reference(spec.target, factory))
        batches = callable(getattr(factory, "act_batch", None)) and not copier.server
        program = replace(
            program, libraries=libraries_of(program.factory, factory), batches=batches
        )
        identity = {"agent": spec.target, "version": str(getattr(factory, "version", 1))}
        if isinstance(factory, type) and issubclass(factory, External):
            takes_openings = factory(**options).takes_openings
            runtime, options["command"] = copy_command(given, options["folder"], copier)
            program = replace(program, runtime=runtime, takes_openings=takes_openings)
            if runtime and not copier.taken:  # The installed program is all there is to it.
                identity["runtime"] = fingerprint(runtime)
                copier.originals.add(runtime.resolve())
            options |= copy_settings(given, copier)
        else:
            program = replace(program, cache=copier.snapshots / "compiled" / spec.target)
    version = copier.version(**identity, options=options)
    if program.runtime:  # Only now: where it is installed is no part of the version.
        options["command"][0] = str(program.runtime)
    program = replace(program, version=version, options=options)
    return program if program.cache else with_untracked(program, given, copier)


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
