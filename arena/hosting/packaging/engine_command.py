"""Finding and copying the files that an engine's command line refers to."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from arena.core.errors import InputError
from arena.hosting.packaging.copier import Copier

MAX_FOLDER_MB = 256
"""A larger folder in an option, such as a tablebase, is used where it lies."""

_NAMES_OUTPUT = re.compile(
    r"(?i:\b|_|(?-i:(?<=[a-z])(?=[A-Z])))(?i:log|logfile|out|output)(?![a-z])"
)
_NAMES_FOLDER = re.compile(r"(?i)path|dir|folder")


def _find_runtime(word: str, folder: Path) -> Path | None:
    """The installed program that a command starts, or None if it starts a file of its own.

    An installed program, such as `java` or a virtual environment's `python`, only works where
    it lies, so it is not copied.
    """
    if "/" not in word:
        if found := shutil.which(word):
            return Path(found).absolute()
        hint = f'Write "./{word}".' if _exists(folder / word) else "Install it, or give its path."
        raise InputError(f'there is no program "{word}" on the PATH. {hint}')
    path = Path(os.path.normpath(folder / word))
    if not _exists(path) or path.is_dir():
        raise InputError(f"there is no program {path}. Build it first, or correct the path.")
    if not os.access(path, os.X_OK):
        raise InputError(f"{path} is not executable. Run: chmod +x {path}")
    prefix = path.parent.parent
    installed = Path(word).is_absolute() and (prefix / "lib").is_dir()
    return path if path.parent.name == "bin" and (installed or _is_environment(prefix)) else None


def _named_files(arguments: Sequence[str], folder: Path) -> dict[str, Path]:
    """Those of a command's words that name a file or a folder, with where each lies."""
    found = {word: folder / word for word in arguments if word and _exists(folder / word)}
    for word, path in found.items():
        if folder.resolve().is_relative_to(path.resolve()):
            raise InputError(
                f'"{word}" would make all of {path.resolve()} part of the engine. Give the engine '
                "a folder of its own, and name it with folder=..."
            )
    return found


def _is_environment(prefix: Path) -> bool:
    return (prefix / "pyvenv.cfg").is_file()


def _exists(path: Path) -> bool:
    # Unlike Path's methods, these take a word that is too long to be a path.
    return os.path.isfile(path) or os.path.isdir(path)  # noqa: PTH112, PTH113


def copy_command(
    given: Mapping[str, Any], own_folder: Path | None, copier: Copier
) -> tuple[Path | None, list[str]]:
    """The installed program that a command starts, if any, and the command that uses copies."""
    command: list[str] = given["command"]
    if own_folder is not None and not (own_folder.is_absolute() and own_folder.is_dir()):
        raise InputError(f"folder: there is no folder {copier.folder / given['folder']}")
    start = copier.folder if own_folder is None else copier.folder / given["folder"]
    runtime = _find_runtime(command[0], start)
    words = command[1:] if runtime else command
    if own_folder is not None:  # What lies inside the folder has been copied with it.
        words = [word for word in words if Path(word).is_absolute() or ".." in Path(word).parts]
    copies = {word: str(copier.copy(path)) for word, path in _named_files(words, start).items()}
    first = runtime.name if runtime else copies.get(command[0], command[0])
    return runtime, [first, *(copies.get(word, word) for word in command[1:])]


def copy_settings(given: Mapping[str, Any], copier: Copier) -> dict[str, Any]:
    """An engine's `options`, if it has any, with a copy in place of each file that one names."""
    if "options" not in given:
        return {}
    start = copier.folder / (given["folder"] or "")
    settings = dict(given["options"] or {})
    for name, value in settings.items():
        if not isinstance(value, str) or not value or _NAMES_OUTPUT.search(name):
            continue
        path = start / os.path.expanduser(value)  # noqa: PTH111
        # A word such as "Solid" means no folder, even if there is one so named.
        if _exists(path) and (path.is_file() or "/" in value or _NAMES_FOLDER.search(name)):
            stays = path.is_dir() and _must_stay(path.resolve(), copier)
            settings[name] = str(path.resolve() if stays else copier.copy(path))
    return {"options": settings or None}


def _must_stay(folder: Path, copier: Copier) -> bool:
    if any(own.resolve().is_relative_to(folder) for own in (copier.folder, copier.snapshots)):
        return True
    sizes = accumulate(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    return any(size > MAX_FOLDER_MB * 2**20 for size in sizes)
