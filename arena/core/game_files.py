"""The Python files that a game is made from: hashed, snapshotted and imported.

A file is copied, with the modules and packages beside it that it imports, and the copy is what
runs. Its modules are imported into a package that is named after their hash, so two games may
each have a `utils`, two versions of one game can be loaded together, and states pickle.

A bridge names the options that may name code, and `load_game` does the rest:

    class Bridge(Game):
        code_options = ("env",)

        def __init__(self, env: Code | str) -> None:
            make = env.load() if isinstance(env, Code) else BUILT_IN[env]

A value with a "." or a ":" arrives as a `Code`: `envs/mine.py:make` or `package.module:make`. Any
other arrives as text, and must never be imported, since it may have come from a database. A `Code`
pickles, so the game and its states may keep it. For a file, `load_game` reads the path relative to
the tournament file, leaves only the file's name in `game.spec`, and adds its hash to
`game.version`; workers, clusters and sandboxes are given the snapshot.
"""

from __future__ import annotations

import atexit
import hashlib
import os
import sys
import traceback
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType
from typing import Any, NamedTuple

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.paths import checking_paths
from arena.core.snapshot_import import NEVER_LOCAL, SnapshotImporter, module_name
from arena.core.snapshots import (
    content_address,
    fingerprint,
    list_folder,
    snapshot_folder,
    take_snapshot,
)
from arena.core.specs import Spec
from arena.core.static_analysis import parse_source, with_local_imports
from arena.core.subclasses import leaf_subclasses

PACKAGE_PREFIX = "_arena_game_"
DIGEST_LENGTH = 12


class GameFile:
    """A Python file in its snapshot. Unpickling one lets its classes be unpickled after it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.folder = path.parent
        self.package = PACKAGE_PREFIX + self.folder.name
        if self.package not in sys.modules:
            SnapshotImporter(self.package, self.folder).install()

    @classmethod
    @checking_paths()
    def snapshot(cls, written: str, folder: Path) -> GameFile:
        """Copy the file at a path that starts at `folder`. None of it is run."""
        path = folder / os.path.expanduser(written)  # noqa: PTH111
        if path.suffix.lower() != ".py" or path.is_dir():
            raise _not_a_game(written)
        if not path.is_file():
            raise InputError(f"there is no file {path}")
        parse_source(path, written)
        files, path = with_local_imports(path), path.absolute()
        if path.parent.name == content_address(files):  # A worker is given the snapshot itself.
            return cls(path)
        return cls(take_snapshot(files, _snapshots()).folder / path.name)

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        return {name: fingerprint(path) for name, path in list_folder(self.folder).items()}

    @property
    def digest(self) -> str:
        """A hash of the files, wherever they lie and however their lines end."""
        listing = ascii(sorted(self.fingerprints.items()))
        return hashlib.sha256(listing.encode()).hexdigest()[:DIGEST_LENGTH]

    def load(self) -> ModuleType:
        """The file's module, which is run once in each process."""
        try:
            return import_module(f"{self.package}.{module_name(self.path)}")
        except (Exception, SystemExit) as error:
            raise InputError(self._explain(error)) from error

    def modules_for(self, agent_folder: Path) -> dict[str, ModuleType]:
        """The game's modules by their plain names, unless an agent has its own of that name."""
        theirs = {module.name for module in iter_modules([str(agent_folder)])}
        differing = {
            name.partition("/")[0].partition(".")[0]
            for name, digest in self.fingerprints.items()
            if not (copy := agent_folder / name).is_file() or fingerprint(copy) != digest
        }
        prefix = f"{self.package}."
        loaded = {k.removeprefix(prefix): v for k, v in sys.modules.items() if k.startswith(prefix)}
        barred = theirs & differing | NEVER_LOCAL
        return {name: one for name, one in loaded.items() if name.partition(".")[0] not in barred}

    def _explain(self, error: BaseException) -> str:
        inside, where = f"{self.folder}/", self.path.name
        places = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
        for file, line in places:
            if inside in file:
                where = f"{file.removeprefix(inside)}, line {line}"
        said = error.msg if isinstance(error, SyntaxError) else error
        problem = f"{type(error).__name__}: {said}".replace(inside, "")
        if isinstance(error, FileNotFoundError):
            problem += ". Only what the game imports is copied, so keep its data in a package"
        return f"{where}: {problem.replace(f'{self.package}.', '')}"

    def __reduce__(self) -> tuple[Any, ...]:
        return GameFile, (self.path,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GameFile) and self.path.parts[-2:] == other.path.parts[-2:]

    def __hash__(self) -> int:
        return hash(self.path.parts[-2:])


@dataclass(frozen=True)
class Code:
    """What an option names as `FILE.py:attribute` or `package.module:attribute`."""

    source: GameFile | str
    attribute: str = ""
    """Empty if the option names the module alone."""

    @classmethod
    def find(cls, source: str, attribute: str, folder: Path | str = "") -> Code:
        """A module by its name, or a snapshot of a file whose path starts at `folder`."""
        is_file = Spec(source).is_path
        return cls(GameFile.snapshot(source, Path(folder)) if is_file else source, attribute)

    @property
    def name(self) -> str:
        """The file's name, without its folder, or the module's."""
        return self.source if isinstance(self.source, str) else self.source.path.name

    def load(self) -> Any:
        """The attribute, or else the module. Raises `InputError`."""
        try:
            source = self.source
            module = import_module(source) if isinstance(source, str) else source.load()
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            problem = f"{type(error).__name__}: {error}"
            raise InputError(f"cannot import {self.name}: {problem}") from error
        if self.attribute and not hasattr(module, self.attribute):
            raise InputError(f'{self.name} has no "{self.attribute}"')
        return getattr(module, self.attribute) if self.attribute else module

    def spelled(self, in_snapshot: bool = False) -> str:
        source = self.name
        if in_snapshot and isinstance(self.source, GameFile):
            source = str(self.source.path)
        return f"{source}:{self.attribute}" if self.attribute else source

    def __str__(self) -> str:
        return self.spelled()

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        """An option that is annotated with this class is checked as the text that it is given."""
        return handler(str)


class Origin(NamedTuple):
    """What another process needs in order to load the same game."""

    spec: str
    """With the paths of the snapshots, where `Game.spec` has only the files' names."""
    code: tuple[Code, ...] = ()

    @property
    def files(self) -> tuple[GameFile, ...]:
        return tuple(one.source for one in self.code if isinstance(one.source, GameFile))

    @property
    def snapshots(self) -> tuple[Path, ...]:
        return tuple(file.folder for file in self.files)


def origin_of(game: Game) -> Origin:
    return getattr(game, "_origin_of_rules", None) or Origin(game.spec)


def set_origin(game: Game, origin: Origin) -> None:
    """Record the code that a game is made from, and add the hash of its files to its version."""
    vars(game)["_origin_of_rules"] = origin
    if origin.files:
        if isinstance(getattr(type(game), "version", None), property):
            raise InputError(f"{game}: version should be a number or text, and not a property")
        game.version = "+".join([str(game.version), *(file.digest for file in origin.files)])


def split_code(text: str) -> tuple[str, str]:
    """The file or module in `SOURCE[:attribute]`, and the attribute."""
    source, colon, attribute = text.rpartition(":")
    return (source, attribute) if colon and attribute.isidentifier() else (text, "")


def game_class(code: Code) -> type[Game]:
    """The one game that a file defines or, if it defines none, imports from beside it."""
    if not isinstance(file := code.source, GameFile):
        raise _not_a_game(file)
    games = leaf_subclasses(file.load(), Game, lambda name: name.startswith(file.package))
    if not games:
        raise InputError(f"{file.path.name} holds no game. Define a subclass of arena.Game.")
    if len(games) > 1:
        names = ", ".join(sorted(game.__name__ for game in games))
        raise InputError(
            f"{file.path.name} defines several games ({names}). Keep one in each file."
        )
    (game,) = games
    if missing := sorted(game.__abstractmethods__):
        raise InputError(f"{file.path.name}: {game.__name__} needs the method {missing[0]}")
    return game


def _not_a_game(written: str) -> InputError:
    return InputError(f"{written} is not a game. Give a .py file, or a game's name.")


@cache
def _snapshots() -> Path:
    """A folder that lasts as long as this process, since a game may."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(snapshot_folder())
