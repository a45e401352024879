"""What another machine must have installed, if it is to play as this one would."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from typing import Literal, NamedTuple

from arena.core.errors import InputError
from arena.core.registry import installed, load_game
from arena.core.specs import parse_spec
from arena.core.static_analysis import required_modules
from arena.hosting.packaging.program import Program


class Requirement(NamedTuple):
    kind: Literal["game", "agent", "module", "program"]
    name: str
    user: str
    """The plugin that offers it, or the agent that needs it."""
    version: str = ""


def game_need(spec: str) -> Requirement:
    plugin = installed().find("game", parse_spec(spec).target).plugin
    return Requirement("game", spec, plugin, _version("game", spec))


def program_needs(programs: Iterable[Program]) -> tuple[Requirement, ...]:
    return tuple({need[:2]: need for one in programs for need in _requirements_of(one)}.values())


def check(need: Requirement) -> None:
    """Raise `InputError`, in words that follow a worker's name, if this machine lacks it."""
    kind, name, user, version = need
    if kind == "game" or kind == "agent":
        if (target := parse_spec(name).target) not in installed().offers(kind):
            raise InputError(f'it has no {kind} "{target}". Install the plugin {user} there.')
        if (found := _version(kind, name)) != version:
            raise InputError(
                f'it has version {found} of the {kind} "{target}", and this machine has {version}. '
                f"Install the same release of the plugin {user} on both."
            )
    elif not (find_spec(name) if kind == "module" else shutil.which(name)):
        raise InputError(f"it has no {kind} {name}, which {user} needs. Install it there.")


def _requirements_of(program: Program) -> Iterator[Requirement]:
    for path in filter(None, (program.python, program.runtime)):
        yield Requirement("program", str(path), program.name)
    if program.entry is None:
        name = parse_spec(program.spec).target
        yield Requirement(
            "agent", name, installed().find("agent", name).plugin, _version("agent", name)
        )
    elif not program.python:
        # Or it would load where it is tried out, and forfeit its matches on another machine.
        for name in sorted(required_modules(program.entry) - sys.stdlib_module_names):
            if find_spec(name):
                yield Requirement("module", name, program.name)


def _version(kind: Literal["game", "agent"], name: str) -> str:
    found = load_game(name) if kind == "game" else installed().find(kind, name).load()
    return str(getattr(found, "version", 1))
