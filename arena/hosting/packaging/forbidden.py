"""Finding a submission's imports of forbidden modules, by reading its source."""

import ast
from collections.abc import Collection, Iterator
from contextlib import suppress

from arena.core.errors import InputError
from arena.core.snapshots import Files
from arena.core.static_analysis import parse_source

_SAME_CODE = {"arena.search": ("arena.plugins.agents",)}
"""The built-in agents are the search under other names, so forbidding it forbids them."""
_IMPORTERS = ("__import__", "import_module", "resolve_name")


def check_imports(files: Files, forbidden: Collection[str]) -> None:
    """Raise `InputError` if one of these files imports a forbidden module, or part of one."""
    barred = [one for name in forbidden for one in (name, *_SAME_CODE.get(name, ()))]
    for name, path in files.items() if barred else ():
        tree = ast.Module([], [])
        if name.lower().endswith(".py"):
            with suppress(InputError):  # It cannot be imported either.
                tree = parse_source(path, name)
        for line, used in sorted(_modules_used(tree)):
            if module := next((one for one in barred if f"{used}.".startswith(f"{one}.")), None):
                raise InputError(
                    f"{name}, line {line}: this tournament forbids importing {module}. "
                    "Write that part yourself."
                )


def _modules_used(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """Each dotted name that a file imports, or reaches from an import, with its line."""
    nodes = [node for part in tree.body if not _is_main_block(part) for node in ast.walk(part)]
    bound = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                bound[alias.asname or top] = alias.name if alias.asname else top
                yield node.lineno, alias.name
        elif isinstance(node, ast.ImportFrom) and not node.level:
            for alias in node.names:
                bound[alias.asname or alias.name] = f"{node.module}.{alias.name}"
                yield node.lineno, f"{node.module}.{alias.name}"
    for node in nodes:
        match node:
            case ast.Attribute():
                first, *rest = _dotted(node)
                if first in bound:
                    yield node.lineno, ".".join([bound[first], *rest])
            case ast.Call(function, [ast.Constant(str(name)), *_]):
                if _dotted(function)[-1] in _IMPORTERS:
                    yield node.lineno, name.replace(":", ".")


def _dotted(node: ast.expr) -> list[str]:
    """The names of `a.b.c`. The first is empty if it is any other expression."""
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return [node.id if isinstance(node, ast.Name) else "", *reversed(names)]


def _is_main_block(node: ast.stmt) -> bool:
    """Whether this is `if __name__ == "__main__":`, which no match runs."""
    match node:
        case ast.If(
            ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), _, []
        ):
            return True
    return False
