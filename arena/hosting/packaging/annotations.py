"""Converting a submission's options for a Python that may lack Pydantic, without running it.

The types are read from the source. Each conversion is sent with the type that it assumed, and
the agent's process uses it only if the real annotation is equal, so a wrong guess does no harm.
"""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from arena.core.errors import InputError
from arena.core.options import Conversion, convert
from arena.core.static_analysis import parse_source, with_local_imports

_TYPES = {
    "builtins": "bool bytes complex float frozenset int list set str tuple",
    "collections": "deque",
    "collections.abc": "Sequence Set",
    "datetime": "date datetime time timedelta",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "pathlib": "Path",
    "typing": "Any FrozenSet List Literal Optional Sequence Set Tuple Union",
    "uuid": "UUID",
}
"""All that a stranger's annotation may name, by module."""


def convert_options(entry: Path, options: Mapping[str, Any]) -> Iterator[Conversion]:
    """Each option's value as each type that the submission's files give to that name."""
    for path in with_local_imports(entry).values():
        if path.suffix == ".py":
            with suppress(InputError):  # Its own Python may be newer than this one.
                yield from _conversions(parse_source(path, path), options)


def _conversions(tree: ast.Module, options: Mapping[str, Any]) -> Iterator[Conversion]:
    reader = _TypeReader(tree)
    for node in ast.walk(tree):
        match node:
            case ast.arg(key, ast.expr() as written) | ast.AnnAssign(ast.Name(key), written) if (
                key in options
            ):
                try:
                    annotation = reader.read(written)
                    value = convert(annotation, options[key])
                except InputError as error:
                    yield Conversion(key, annotation, problem=str(error))
                except (LookupError, RecursionError, SyntaxError, TypeError, ValueError):
                    continue  # It is not one of the standard types.
                else:
                    yield Conversion(key, annotation, value)


class _TypeReader:
    """Builds the standard types that one file's annotations spell. It calls none of its code."""

    def __init__(self, tree: ast.Module) -> None:
        self._imports: dict[str, str] = {}
        self._aliases: dict[str, ast.expr] = {}
        for node in tree.body:
            match node:
                case ast.Import(names):
                    self._imports |= {one.asname or one.name: one.name for one in names}
                case ast.ImportFrom(module, names):
                    self._imports |= {n.asname or n.name: f"{module}.{n.name}" for n in names}
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                    ast.Name(name), _, ast.expr() as value
                ):
                    self._aliases[name] = value

    def read(self, node: ast.expr, in_alias: bool = False) -> Any:
        match node:
            case ast.Constant(str(text)):  # Left as text, Pydantic would evaluate it.
                return self.read(ast.parse(text, mode="eval").body, in_alias)
            case ast.Constant(value):
                return value
            case ast.Tuple(items):
                return tuple(self.read(item, in_alias) for item in items)
            case ast.BinOp(left, ast.BitOr(), right):
                return self.read(left, in_alias) | self.read(right, in_alias)
            case ast.Subscript(generic, inner):
                origin = self.read(generic, in_alias)
                is_literal = origin is Literal
                return origin[ast.literal_eval(inner) if is_literal else self.read(inner, in_alias)]
            # Aliases of aliases could spell a type of exponential size.
            case ast.Name(name) if name in self._aliases and not in_alias:
                return self.read(self._aliases[name], in_alias=True)
        first, dot, rest = ast.unparse(node).partition(".")
        module, _, name = (self._imports.get(first, first) + dot + rest).rpartition(".")
        module = module or "builtins"
        if name not in _TYPES[module].split():
            raise LookupError(name)
        return resolve_name(f"{module}:{name}")
