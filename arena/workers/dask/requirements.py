"""What another machine must have installed, if it is to play as this one would."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.game_files import origin_of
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


def needs_and_snapshots(
    game: Game, programs: Sequence[Program]
) -> tuple[tuple[Requirement, ...], tuple[Path, ...]]:
    """What a machine must have installed to play these, and the folders that it must be sent."""
    origin = origin_of(game)
    # An agent may import the game's modules, which are sent.
    sent = {path.stem for folder in origin.snapshots for path in folder.iterdir()}
    needs = [*_game_needs(game), *(need for one in programs for need in _requirements_of(one))]
    unique = {need[:2]: need for need in needs if need.kind != "module" or need.name not in sent}
    own = (folder for program in programs for folder in program.snapshots)
    return tuple(unique.values()), (*origin.snapshots, *own)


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


def _game_needs(game: Game) -> Iterator[Requirement]:
    origin = origin_of(game)
    for code in origin.code:
        if isinstance(code.source, str):
            yield Requirement("module", code.source.partition(".")[0], str(game))
        else:
            yield from _library_needs(code.source.path, str(game))
    if origin.spec and not (spec := parse_spec(origin.spec)).is_path:
        plugin = installed().find("game", spec.target).plugin
        yield Requirement("game", origin.spec, plugin, str(game.version))


def _library_needs(file: Path, user: str) -> Iterator[Requirement]:
    for name in sorted(required_modules(file) - sys.stdlib_module_names):
        if find_spec(name):
            yield Requirement("module", name, user)


def _requirements_of(program: Program) -> Iterator[Requirement]:
    for path in filter(None, (program.python, program.runtime)):
        yield Requirement("program", str(path), program.name)
    if program.entry is None:
        name = parse_spec(program.spec).target
        yield Requirement(
            "agent", name, installed().find("agent", name).plugin, _version("agent", name)
        )
        for library in {name.partition(".")[0] for name in program.libraries} - {"arena"}:
            if find_spec(library):
                yield Requirement("module", library, program.name)
    elif not program.python:
        # Or it would load where it is tried out, and forfeit its matches on another machine.
        yield from _library_needs(program.entry, program.name)


def _version(kind: Literal["game", "agent"], name: str) -> str:
    found = load_game(name) if kind == "game" else installed().find(kind, name).load()
    return str(getattr(found, "version", 1))
