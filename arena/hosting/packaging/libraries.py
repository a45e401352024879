"""Static analysis of an agent: which libraries to preload, and whether it may batch."""

import ast
import sys
from collections.abc import Generator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from arena.core.errors import InputError
from arena.core.static_analysis import parse_source

_ALWAYS_THERE = sys.stdlib_module_names | {"arena", "numpy"}


@lru_cache
def leading_imports(entry: Path) -> tuple[str, ...]:
    """The library modules that can be imported ahead of this file with no change to its meaning.

    Those after its first real statement are left out: it may set `CUDA_VISIBLE_DEVICES` for them.
    """
    found: list[str] = []
    with suppress(InputError):  # Loading it will say what is wrong.
        found.extend(_imports(entry, entry.parent, {entry}))
    return tuple(dict.fromkeys(found))


def libraries_of(reference: str, factory: object) -> tuple[str, ...]:
    """The modules to preload for an installed agent: its own, or a built-in's `libraries`."""
    module, colon, _ = reference.partition(":")
    if module.startswith("arena."):
        return getattr(factory, "libraries", ())
    return (module,) if colon else ()


@lru_cache
def may_batch(entry: Path) -> bool:
    """Whether a snapshot's code mentions `act_batch`."""
    files = (file for file in entry.parent.rglob("*.py") if file.is_file())
    return any(b"act_batch" in file.read_bytes() for file in files)


def _imports(file: Path, root: Path, seen: set[Path]) -> Generator[str, None, bool]:
    """Yields the modules, and returns whether the file only imports and defines."""
    for statement in parse_source(file, file).body:
        if isinstance(statement, ast.Import):
            modules = [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            modules = [statement.module]
        elif _only_defines(statement):
            continue
        else:
            return False
        for module in modules:
            top = module.partition(".")[0]
            if top in _ALWAYS_THERE:
                continue
            if not ((root / top).is_dir() or any(root.glob(f"{top}.*"))):
                yield module
                continue
            for local in _local_files(root, module):
                if local not in seen:
                    seen.add(local)
                    if not (yield from _imports(local, root, seen)):
                        return False
    return True


def _local_files(root: Path, module: str) -> list[Path]:
    parts = module.split(".")
    places = [root.joinpath(*parts[: depth + 1]) for depth in range(len(parts))]
    files = [file for at in places for file in (at / "__init__.py", at.with_suffix(".py"))]
    return [file for file in files if file.is_file()]


def _only_defines(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return True
    is_plain = isinstance(statement, ast.Assign | ast.AnnAssign | ast.Expr)
    return is_plain and not any(
        isinstance(node, ast.Call)
        or (isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store))
        for node in ast.walk(statement)
    )
