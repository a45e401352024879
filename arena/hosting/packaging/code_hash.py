"""A hash of a submission's code that survives renaming, reformatting and reordering.

Comments, layout and the names that the author chose are dropped. Definitions are hashed one by one
and sorted, so their order and their files do not count. Nothing is run.
"""

import ast
import builtins
import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from arena.core.errors import InputError
from arena.core.static_analysis import parse_source

MAX_BYTES = 2**20
"""The most source that is read. A submission with more has no hash."""
BRACE_SUFFIXES = frozenset(
    {".c", ".cc", ".cpp", ".cs", ".cxx", ".go", ".h", ".hpp", ".java", ".js", ".kt", ".rs", ".ts"}
)

_IGNORED_FIELDS = frozenset({"annotation", "ctx", "kind", "returns", "simple", "type_comment"})
_KEYWORDS = frozenset(
    {"break", "case", "continue", "do", "else", "for", "if", "new", "return", "switch", "while"}
)
_TOKEN = re.compile(
    r"""
    //[^\n]* | /\*.*?(?:\*/|\Z) | ^[ \t]*(?:\#\s*include|import|package|using)\b[^\n;]*;?
    | (?P<name>[^\W\d]\w*)
    | (?P<other>"(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n]){1,8}' | \w+ | \S)
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


@lru_cache(maxsize=4096)
def code_hash(snapshots: tuple[Path, ...]) -> str | None:
    """The hash of the source files in these folders, or None if they hold no code to compare."""
    suffixes = BRACE_SUFFIXES | {".py"}
    found = (file for folder in snapshots for file in folder.rglob("*"))
    files = [file for file in found if file.suffix.lower() in suffixes and file.is_file()]
    if sum(file.stat().st_size for file in files) > MAX_BYTES:
        return None
    parts: list[str] = []
    trees = []
    for file in files:
        if file.suffix.lower() == ".py":
            with suppress(InputError):  # It cannot be imported either.
                trees.append(parse_source(file, file))
        else:
            parts += _brace_definitions(file.read_text("utf-8-sig", errors="replace"))
    try:
        parts += [part for tree in trees for part in _python_definitions(tree.body)]
    except RecursionError:
        return None
    return _digest(sorted(parts)) if parts else None


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256(ascii(list(parts)).encode()).hexdigest()[:32]


def _python_definitions(body: Iterable[ast.stmt]) -> Iterator[str]:
    """A hash for each statement of a module, and for each member of its classes."""
    for statement in body:
        if isinstance(statement, ast.ClassDef):
            yield from _python_definitions(statement.body)
        elif not _does_nothing(statement):
            yield _digest(_python_tokens(statement, {}))


def _python_tokens(node: object, names: dict[str, int]) -> Iterator[str]:
    """The tree in prefix order, with each name replaced by the order of its first use."""
    if isinstance(node, ast.Constant):
        yield hex(node.value) if type(node.value) is int else repr(node.value)
    elif isinstance(node, ast.Attribute):
        # An attribute is numbered apart from a variable of the same name.
        yield from _python_tokens([node.value, f".{node.attr}"], names)
        yield "."
    elif isinstance(node, ast.AST):
        yield "Assign" if isinstance(node, ast.AnnAssign) else type(node).__name__
        for field, value in ast.iter_fields(node):
            if field not in _IGNORED_FIELDS:
                yield from _python_tokens(value, names)
        yield ")"
    elif isinstance(node, list):
        for item in node:
            if not _does_nothing(item):
                yield from _python_tokens(item, names)
    elif isinstance(node, str):
        yield node if hasattr(builtins, node) else f"#{names.setdefault(node, len(names))}"


def _does_nothing(node: object) -> bool:
    """Whether this is a docstring, an import or `pass`."""
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, ast.Import | ast.ImportFrom | ast.Pass)


def _brace_definitions(source: str) -> Iterator[str]:
    """A hash for each statement and block heading of a language like C.

    Without a parser for each language, a method cannot be told from a loop, so the order of the
    statements inside a function is lost too.
    """
    tokens: list[str] = []
    names: dict[str, int] = {}
    for found in _TOKEN.finditer(source):
        if name := found["name"]:
            tokens.append(name if name in _KEYWORDS else f"#{names.setdefault(name, len(names))}")
        elif found["other"] in (";", "{", "}"):
            if tokens:
                yield _digest(tokens)
            tokens, names = [], {}
        elif found["other"]:
            tokens.append(found["other"])
