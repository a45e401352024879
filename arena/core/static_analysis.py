"""What can be learnt from a Python file without running it."""

import ast
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from arena.core.errors import InputError
from arena.core.snapshots import Files, list_folder


class Signature(NamedTuple):
    """What an agent's source says about its options."""

    defaults: dict[str, Any]
    """Only those that are literals."""
    paths: frozenset[str]
    """The options that are annotated as a `Path`."""


def parse_source(path: Path, shown: object) -> ast.Module:
    """A file's syntax tree. `shown` is what an error calls the file."""
    try:
        source = path.read_bytes()
        if b"\0" in source:
            raise InputError(f"{shown} is not UTF-8 text. Save it as UTF-8.")
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except OSError as error:
        raise InputError(f"cannot read {shown}: {error.strerror}") from error
    except SyntaxError as error:
        problem = f"{type(error).__name__}: {error.msg}"
        raise InputError(f"{shown}, line {error.lineno or 1}: {problem}") from error
    except (MemoryError, RecursionError) as error:
        raise InputError(f"{shown} is nested too deeply for Python to read") from error


def with_local_imports(file: Path, barred: Collection[Path] = ()) -> Files:
    """A file, and the modules and whole packages beside it that it imports, however indirectly.

    `barred` holds the resolved paths of neighbours that belong to someone else.
    """
    root = file.parent
    files = {file.name: file}
    pending, seen = [file], {"arena", file.stem}
    while pending:
        for name in imported_names(pending.pop()) - seen:
            seen.add(name)
            found = _local_module(root, name, barred)
            files.update(found)
            pending += [path for path in found.values() if path.suffix == ".py"]
    return files


def read_signature(tree: ast.Module) -> Signature:
    """The options of a file's `act`, or else of its one class that derives from an agent."""
    functions = [f for f in tree.body if isinstance(f, ast.FunctionDef) and f.name == "act"]
    if not functions:
        classes = [node for node in tree.body if _looks_like_agent(node)]
        body = classes[0].body if len(classes) == 1 and isinstance(classes[0], ast.ClassDef) else []
        functions = [f for f in body if isinstance(f, ast.FunctionDef) and f.name == "__init__"]
    if not functions:
        return Signature({}, frozenset())
    arguments = functions[-1].args
    positional = arguments.posonlyargs + arguments.args
    written = [
        *zip(reversed(positional), reversed(arguments.defaults), strict=False),
        *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
    ]
    defaults = {}
    for argument, default in written:
        if default is not None:
            with suppress(TypeError, ValueError):
                defaults[argument.arg] = ast.literal_eval(default)
    paths = frozenset(
        argument.arg
        for argument in positional + arguments.kwonlyargs
        if argument.annotation and "Path" in ast.unparse(argument.annotation)
    )
    return Signature(defaults, paths)


def declared_version(tree: ast.Module) -> int | str | None:
    """The literal `version` of a file's agent class, or else of the file."""
    classes = [n for n in tree.body if isinstance(n, ast.ClassDef) and _looks_like_agent(n)]
    version = None
    for statement in [*tree.body, *(classes[0].body if len(classes) == 1 else [])]:
        match statement:
            case ast.Assign([ast.Name("version")], value) | ast.AnnAssign(
                ast.Name("version"), _, ast.expr() as value
            ):
                literal = value.value if isinstance(value, ast.Constant) else None
                version = literal if isinstance(literal, int | str) else None
    return version


def _looks_like_agent(node: ast.stmt) -> bool:
    return isinstance(node, ast.ClassDef) and any(
        ast.unparse(base).endswith("Agent") for base in node.bases
    )


def imported_names(path: Path) -> frozenset[str]:
    """The top-level modules that a file imports, wherever in it."""
    try:
        return _imported_names(path, path.read_bytes())
    except (InputError, OSError):  # If it is ever imported, Python will say so.
        return frozenset()


@lru_cache
def _imported_names(path: Path, _source: bytes) -> frozenset[str]:
    """Cached by the source, since a pattern asks about one file for each of its checkpoints."""
    return frozenset(_all_imports(parse_source(path, path)))


def _all_imports(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def required_modules(file: Path) -> set[str]:
    """The libraries that a file and its local modules import, other than under `if` or `try`."""
    names = set[str]()
    for source in with_local_imports(file).values():
        if source.suffix == ".py":
            with suppress(InputError):  # It cannot be loaded on any machine.
                names.update(_unguarded_imports(parse_source(source, source)))
    beside = {path.name.partition(".")[0] for path in file.parent.iterdir()}
    return {name.partition(".")[0] for name in names} - beside - {"__main__"}


def _unguarded_imports(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
        yield node.module
    elif not isinstance(node, ast.If | ast.Try | ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _unguarded_imports(child)


def _local_module(root: Path, name: str, barred: Collection[Path]) -> Files:
    package = root / name
    if package.is_dir() and any(package.glob("*.py")):
        if any(path.is_relative_to(package.resolve()) for path in barred):
            return {}
        return {f"{name}/{inner}": path for inner, path in list_folder(package).items()}
    modules = [root / f"{name}.py", root / f"{name}.so", *root.glob(f"{name}.*.so")]
    return {path.name: path for path in modules if path.is_file() and path.resolve() not in barred}
