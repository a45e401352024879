"""From an agent's spec to a `Program`: its files copied, its version worked out, nothing run."""

import ast
import glob
import os
import shutil
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from pkgutil import resolve_name
from tempfile import mkdtemp
from typing import Any

from arena.core.errors import InputError, located
from arena.core.limits import Limits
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
    with_local_imports,
)
from arena.hosting.packaging.annotations import convert_options
from arena.hosting.packaging.copier import Copier
from arena.hosting.packaging.discovery import Finder, Found
from arena.hosting.packaging.engine_command import copy_command, copy_settings
from arena.hosting.packaging.forbidden import check_imports
from arena.hosting.packaging.libraries import leading_imports, libraries_of, may_batch
from arena.hosting.packaging.program import External, Program
from arena.hosting.packaging.rules import SOURCE_SUFFIXES, Language, Rules
from arena.hosting.packaging.untracked import with_untracked
from arena.hosting.packaging.unzip import Allowance, check_name, unpack
from arena.hosting.remote import Remote
from arena.models.pins import Pins, pin, with_older_models

WEIGHTS = (".pt", ".pth", ".ckpt", ".safetensors")
PYTHON_ONLY = Rules()


@checking_paths()
def prepare_all(
    spec: Spec,
    folder: Path,
    snapshots: Path,
    pins: Pins,
    python: str | None = None,
    rivals: Collection[Path] = (),
    rules: Rules = PYTHON_ONLY,
    shipped: Mapping[str, int] | None = None,
) -> dict[str, Program]:
    """Every program that a spec stands for, keyed by the spec that names it alone.

    A range of a model's versions is several. A model that is not in `pins` is added to it.
    `shipped` says which version a shipped model's bare name means, if not the newest.
    """
    programs = {}
    for pinned in pin(spec, folder, pins, shipped):
        shown = str(pinned.shown)
        program = prepare(
            pinned.runs, folder, snapshots, python, rivals, pinned.shipped, pinned.names, rules
        )
        programs[shown] = program if _is_file(pinned.runs, folder) else replace(program, name=shown)
    return programs


def prepare_one(
    spec: Spec | str, snapshots: Path, python: str | None = None, rules: Rules = PYTHON_ONLY
) -> Program:
    """The program of a spec that names one agent, with paths relative to the working folder."""
    parsed = parse_spec(spec) if isinstance(spec, str) else spec
    first, *others = prepare_all(parsed, Path(), snapshots, {}, python, (), rules).values()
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
    rules: Rules = PYTHON_ONLY,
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
    if _is_file(spec, copier.folder):
        program = _submission(spec, copier, rules, own_python=python is not None)
    else:
        program = _installed_agent(spec, copier)
        options = with_older_models(spec.target, program.options, shipped or {})
        program = replace(program, options=options)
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


def prepare_upload(
    name: str,
    files: Files,
    snapshots: Path,
    rules: Rules = PYTHON_ONLY,
    allowance: Allowance | None = None,
) -> Program:
    """The program of what one author handed in, such as {"bot.zip": path}. Only a build is run.

    Raises `InputError` with the reason that it cannot play, which is a `BuildError` if it did not
    build. `allowance` is given if the files have been counted against it already.
    """
    copier = Copier(Path.cwd(), snapshots.absolute(), (), None)
    shown = "the submission"
    paths = [check_name(file, shown) for file in files]
    if clash := {str(folder) for path in paths for folder in path.parents} & files.keys():
        raise InputError(f'{shown} has both a file and a folder called "{min(clash)}". Rename one.')
    if allowance is None:
        allowance = Allowance()
        allowance.spend(len(files), sum(file.stat().st_size for file in files.values()), shown)
    with staging(copier.snapshots) as stage:
        found = Finder(shown, stage, allowance, rules).find(files)
        program = _found(found, Spec(name), name, "", copier, rules, own_python=False)
    return replace(program, snapshots=tuple(copier.taken))


def _is_file(spec: Spec, folder: Path) -> bool:
    """Whether a spec names a submission. A notebook or a source file needs no `./` before it."""
    is_code = Path(spec.target).suffix.lower() in {".ipynb", *SOURCE_SUFFIXES}
    return spec.is_path or (is_code and (folder / spec.target).is_file())


def _submission(spec: Spec, copier: Copier, rules: Rules, own_python: bool) -> Program:
    path = copier.folder / os.path.expanduser(spec.target)  # noqa: PTH111
    suffix = path.suffix.lower()
    if spec.version is not None:
        raise InputError(f'{spec}: only a model folder has versions; drop "@{spec.version}"')
    if not path.is_dir():
        if not path.is_file():
            raise InputError(f"there is no file or folder {path}")
        is_program = os.access(path, os.X_OK) and suffix in ("", ".exe", ".sh")
        if suffix in (".onnx", *WEIGHTS) or (is_program and not rules.languages):
            raise _not_an_agent(spec.target)
        if suffix == ".py" and not any(path.name in one.sources for one in rules.languages):
            entry = copier.copy(path)
            return _python(entry, spec, path.stem, spec.target, copier, rules, own_python)
    with staging(copier.snapshots) as stage:
        name, allowance, prefix = path.stem, Allowance(), f"{spec.target.rstrip('/')}/"
        if path.is_dir():
            name, files = Path(os.path.normpath(path)).name, list_folder(path)
        elif suffix == ".zip":
            files = unpack(path, stage, allowance, path)
        else:
            files, prefix = {path.name: path}, ""
        found = Finder(spec.target, stage, allowance, rules).find(files)
        return _found(found, spec, name, prefix, copier, rules, own_python)


def _found(
    found: Found, spec: Spec, name: str, prefix: str, copier: Copier, rules: Rules, own_python: bool
) -> Program:
    if found.language is None:
        entry = copier.copy_files(found.files, str(found.entry))
        return _python(entry, spec, name, f"{prefix}{entry.name}", copier, rules, own_python)
    if spec.options:
        raise InputError(f"{spec}: a program takes no options. Put its arguments in `run`.")
    check_imports(found.files, rules.forbid_imports)
    return replace(_engine(found.files, found.language, name, copier, rules), name=name)


def _engine(files: Files, language: Language, name: str, copier: Copier, rules: Rules) -> Program:
    """A submission in another language, whose version is that of its sources and commands."""
    from arena.hosting.packaging.build import BuildError, build

    files, run = dict(files), list(language.run)
    source_copier = Copier(copier.folder, copier.snapshots, (), None)
    with staging(copier.snapshots) as stage:
        # An upload loses the mark that makes a script executable.
        for script in {os.path.normpath(word) for word in (*language.build[:1], run[0])}:
            if script in files:
                files[script] = Path(shutil.copyfile(files[script], Path(mkdtemp(dir=stage), "x")))
                files[script].chmod(0o755)
        folder = source_copier.copy_files(files)
    version = source_copier.version(code=folder, **asdict(language))
    if language.build:
        command = [one for word in language.build for one in _expand(word, folder)]
        folder = build(name, folder, version, command, rules)
        if "/" in run[0] and not os.access(folder / run[0], os.X_OK):
            raise BuildError(f"the build made no program {run[0]}")
    options = {"command": run, "protocol": language.protocol, "folder": folder}
    return replace(_installed_agent(Spec("engine", options=options), copier), version=version)


def _expand(word: str, folder: Path) -> list[str]:
    """The files that a word such as `*.cpp` matches, spelt so that none reads as an option."""
    found = sorted(glob.glob(word, root_dir=folder)) if "*" in word else []  # noqa: PTH207
    return [name if name[0].isalnum() else os.path.join(".", name) for name in found] or [word]  # noqa: PTH118


def _python(
    entry: Path, spec: Spec, name: str, shown: str, copier: Copier, rules: Rules, own_python: bool
) -> Program:
    if rules.forbid_imports:
        check_imports(with_local_imports(entry), rules.forbid_imports)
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
        f'{target} is not an agent by itself. For a program, write engine(command=["{target}"]), '
        'with protocol="uci" for a chess engine or protocol="gtp" for Go.'
    )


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
    if isinstance(factory, type) and issubclass(factory, Remote):
        return _remote_agent(spec, factory, given, copier)
    with located(spec.target):
        options = {key: copier.copy_option(key, value) for key, value in given.items()}
        program = Program(str(spec), "", str(spec), factory=_reference(spec.target, factory))
        batches = callable(getattr(factory, "act_batch", None)) and not copier.server
        program = replace(
            program,
            libraries=libraries_of(program.factory, factory),
            batches=batches,
            is_trivial=program.is_built_in and getattr(factory, "is_trivial", False),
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


def _remote_agent(
    spec: Spec, factory: type[Remote], given: dict[str, Any], copier: Copier
) -> Program:
    with located(spec.target):
        options = factory.read_files(given, copier.folder)
        endpoint = factory(**options).endpoint
    versioned = {key: value for key, value in options.items() if key not in factory.unversioned}
    return Program(
        str(spec),
        copier.version(agent=spec.target, version=str(factory.version), options=versioned),
        str(spec),
        factory=_reference(spec.target, factory),
        options=options,
        limits=Limits(),  # Its time is its server's, so it has no clock.
        endpoint=endpoint,
    )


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
