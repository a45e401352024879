"""Lists what Arena promises, a name a line. Run as a module, it rewrites public_api.txt."""

import ast
import inspect
import sqlite3
from contextlib import closing
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import get_args

import typer.main
from pydantic import BaseModel

from arena import ArenaError, load_game, plugins
from arena.cli.app import app
from arena.core import hooks
from arena.core.specs import format_value
from arena.store.db.database import Database
from arena.tournament.config import TournamentKeys
from arena.web import api, pages

LISTING = Path(__file__).with_suffix(".txt")
UPDATE = ".venv/bin/python -m tests.public_api"
HEADER = f"# What Arena promises: see docs/architecture.md. Rewritten by `{UPDATE}`."

MODULES = ("arena", "arena.models", "arena.records", "arena.search", "arena.testing")
CONSTRUCTED = {"BadRecord", "Decision", "Forfeit", "Kernels", "Record", "Skipped", "Step"}
"""The classes that users make. Only Arena calls any other's constructor."""
UNNAMED = (
    "arena.core.limits:Limits",
    "arena.core.match:Entrant",
    "arena.core.match:Play",
    "arena.core.match:Pool",
    "arena.core.training:Trainer",
    "arena.models.folder:Manifest",
    "arena.store.ratings.head_to_head:Repetition",
    "arena.store.log.tournaments:Entry",
    "arena.testing.check:Report",
    "arena.tournament.runner:Summary",
    "arena.tournament.schedule:Fixture",
    "arena.tournament.schedule:Result",
)
"""Types that users meet but never import. Their members are promised, and their homes are not."""
INTERNAL = {"Limits.clock", "Manifest.check_game", "Pool.of", "Result.game", "Result.sample"}
INTERNAL |= {"Entry.alias", "Entry.authors", "Entry.code", "Record.former"}
INTERNAL |= {"Lineup.legacy", "Lineup.seating", "Schedule.state"}
OBSERVED = {
    "connect_four": "board",
    "gomoku": "board",
    "goofspiel": "deck hands points prize",
    "kalah": "side",
    "kuhn_poker": "board card rounds stakes",
    "leduc_poker": "board card rounds stakes",
    "renju": "board",
    "tic_tac_toe": "board",
}


def describe():
    sections = {
        **{f"import {module}": exports(module) for module in MODULES},
        "Types that are met but not imported": unnamed_types(),
        "Hooks": hook_signatures(),
        "Built-in plugins and their options": built_ins(),
        "What an agent reads from an observation": observations(),
        "Commands": commands(typer.main.get_command(app), "arena"),
        "The tournament file": keys(TournamentKeys, "key "),
        "Routes and their query parameters": routes(),
        "SQL views": views(),
    }
    blocks = ["\n".join([f"# {title}", *lines]) for title, lines in sections.items()]
    return "\n\n".join([HEADER, *blocks]) + "\n"


def promises(text):
    return {line for line in text.splitlines() if line and not line.startswith("#")}


def exports(module):
    for name in sorted(import_module(module).__all__):
        value, path = resolve_name(f"{module}:{name}"), f"{module}.{name}"
        if inspect.isclass(value):
            yield path + (signature(value) if name in CONSTRUCTED else "")
            yield from members(value, path)
        elif inspect.isfunction(function := getattr(value, "py_func", value)):
            yield path + signature(function)
        else:
            yield path if callable(value) else f"{path} = {value!r}"


def unnamed_types():
    for kind in map(resolve_name, UNNAMED):
        yield from members(kind, kind.__name__)


def members(kind, path):
    """A class's own public members, from its source: some exist only for type checkers."""
    if issubclass(kind, Exception):
        bases = (base for base in (ArenaError, ValueError) if base in kind.__mro__[1:])
        yield from (f"{path} is {base.__name__}" for base in bases)
    found = {}
    for node in statements(ast.parse(inspect.getsource(kind)).body[0].body):
        if isinstance(node, ast.AnnAssign):
            found[node.target.id] = ""
        elif isinstance(node, ast.Assign):
            found[node.targets[0].id] = ""
        elif isinstance(node, ast.FunctionDef) and node.name == "__init__":
            attributes = (part for part in ast.walk(node) if isinstance(part, ast.Attribute))
            found |= {part.attr: "" for part in attributes if isinstance(part.ctx, ast.Store)}
        elif isinstance(node, ast.FunctionDef):
            method = getattr(kind, node.name, None)
            found[node.name] = signature(method) if inspect.isfunction(method) else ""
            if getattr(method, "__isabstractmethod__", False):
                found[node.name] += " is abstract"
    for name, rest in found.items():
        if not name.startswith("_") and f"{kind.__name__}.{name}" not in INTERNAL:
            yield f"{path}.{name}{rest}"


def statements(body):
    for node in body:
        yield from statements(node.body) if isinstance(node, ast.If) else [node]


def signature(function):
    """Without annotations, which name internal aliases and print differently in each Python."""
    parameters = inspect.signature(function).parameters.values()
    bare = [
        each.replace(annotation=each.empty)
        for each in parameters
        if each.name != "self" and f"{function.__name__}.{each.name}" not in INTERNAL
    ]
    return str(inspect.Signature(bare))


def hook_signatures():
    for name, hook in vars(hooks).items():
        if name.startswith("arena_"):
            yield f"hook {name}{signature(hook)}"


def built_ins():
    for kind in ("game", "agent", "schedule", "record_format", "trainer"):
        for name, reference in sorted(getattr(plugins, f"arena_{kind}s")().items()):
            yield f"{kind} {name}"
            if kind == "trainer":
                options = sorted(set(dataclass_fields(*reference.split(":"))))
            else:
                parameters = inspect.signature(resolve_name(reference)).parameters.values()
                options = map(option, parameters)
            yield from (f"{kind} {name}({each})" for each in options)


def observations():
    for game, names in OBSERVED.items():
        seen = load_game(game).start().observe(0)
        yield from (f"observation {game}.{name}" for name in names.split() if hasattr(seen, name))


def option(parameter):
    """With its default, which is part of a pool's identity or of an entrant's version."""
    if parameter.kind is parameter.VAR_KEYWORD:
        return "..."
    if parameter.default is parameter.empty:
        return f"{parameter.name}, required"
    if parameter.default is None:
        return parameter.name
    return f"{parameter.name}={format_value(parameter.default)}"


def dataclass_fields(module, name):
    """A trainer's options, read from the source, since importing one imports TensorFlow."""
    for node in ast.parse(Path(find_spec(module).origin).read_text("utf-8")).body:
        if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
            yield from dataclass_fields(node.module, name)
        elif isinstance(node, ast.ClassDef) and node.name == name:
            for base in node.bases:
                yield from dataclass_fields(module, base.id)
            for field in node.body:
                if isinstance(field, ast.AnnAssign) and "ClassVar" not in ast.unparse(field):
                    yield field.target.id


def commands(command, path):
    yield path
    for parameter in command.params:
        choices = "|".join(map(str, parameter.type_descriptor.choices or ()))
        if parameter.param_type_name == "argument":
            name = (parameter.metavar or parameter.name.upper()).strip("[]")
            name += "..." if parameter.nargs < 0 and not name.endswith("...") else ""
            yield f"{path} {name if parameter.required else f'[{name}]'}"
        else:
            value = "" if parameter.is_flag else f" {choices or 'VALUE'}"
            value += "..." if parameter.multiple else ""
            value += ", required" if parameter.required else ""
            yield from (
                f"{path} {flag}{value}" for flag in parameter.opts + parameter.secondary_opts
            )
    for name, inner in sorted(getattr(command, "commands", {}).items()):
        yield from commands(inner, f"{path} {name}")


def keys(table, prefix=""):
    for name, field in table.model_fields.items():
        yield prefix + name + (", required" if field.is_required() else "")
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type(BaseModel)):
                yield from keys(inner, f"{prefix}{name}.")


def routes():
    def query(dependant):
        yield from (parameter.alias for parameter in dependant.query_params)
        for inner in dependant.dependencies:
            yield from query(inner)

    for route in sorted([*api.router.routes, *pages.router.routes], key=lambda route: route.path):
        path = f"{' '.join(sorted(route.methods))} {route.path}"
        yield path
        yield from (f"{path}?{name}" for name in sorted(set(query(route.dependant))))


def views():
    with TemporaryDirectory() as folder:
        with Database(file := Path(folder, "arena.db"), create=True):
            pass
        with closing(sqlite3.connect(file)) as connection:
            columns = connection.execute(
                "SELECT view.name, field.name "
                "FROM sqlite_master AS view, pragma_table_info(view.name) AS field "
                "WHERE view.type = 'view' ORDER BY view.name, field.cid"
            )
            return [f"view {view}.{column}" for view, column in columns]


if __name__ == "__main__":
    LISTING.write_text(describe(), "utf-8")
