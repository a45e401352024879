"""Finding the files that an engine's command line refers to."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from arena.core.errors import InputError


def find_runtime(word: str, folder: Path) -> Path | None:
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


def named_files(arguments: Sequence[str], folder: Path) -> dict[str, Path]:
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
