"""Finding the files that an engine seems to use, but that are no part of its version.

A version covers `folder` and each whole word of the command that names a file. It cannot cover
`--net=file` too: that would start new ratings for engines that have not changed, and such a word
may name a file that the engine writes.
"""

# Unlike Path's methods, those of os.path take a word that is too long to be a path.
# ruff: noqa: PTH111, PTH112, PTH113

import logging
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os.path import expanduser, expandvars, isdir, isfile, normpath
from pathlib import Path
from typing import Any

from arena.core.errors import InputError
from arena.core.snapshots import list_folder
from arena.hosting.packaging.copier import Copier
from arena.hosting.packaging.program import Program

MAX_UNTRACKED_MB = 256
"""A larger file or folder inside a word of a command, such as a tablebase, is not copied."""

_MAX_SCRIPT_BYTES = 2**16
_OUTPUT = re.compile(r"(?i)(\b|_)(log|logs|logfile|out|output|outfile|trace|tmp|temp)(\b|_).*=")
_INTERPRETER = re.compile(r"(python|pypy|java|node|ruby|perl|lua|julia|dotnet|\w{0,2}sh)[\d.]*")
_SHELL = re.compile(r"#!.*\b\w{0,2}sh\b")
_PART = re.compile(r"[^=:,@*]+(?![^=:,@*]|=)")
"""A piece of `key=a:b`, `key=a,b`, `@a` or `a/*` other than the key."""
_SCRIPT_WORD = re.compile(r"[\w./~+-]+")
_SYSTEM = re.compile(r"/(bin|dev|etc|lib\d*|proc|sbin|sys|usr/(?!local/))")


def with_untracked(program: Program, given: Mapping[str, Any], copier: Copier) -> Program:
    """An engine with copies of the files that its version leaves out, which a warning names."""
    start, words = copier.folder / (given["folder"] or ""), given["command"]
    found = list(_started_files(words[1:] if program.runtime else words, start))
    if program.runtime and not _is_interpreter(program.runtime):
        found += [program.runtime, *_started_files([str(program.runtime)], start)]
    missed = [path for path in found if path.resolve() not in copier.originals]
    command, copies = list(program.options["command"]), {}
    for index, word in enumerate(command[1:], 1):
        for part, path in _embedded_paths(word, start).items():
            in_folder = given["folder"] and path.is_relative_to(normpath(start))
            if path.is_relative_to(copier.snapshots) or (in_folder and not part.startswith("/")):
                continue
            if path.resolve() not in copier.originals:
                missed.append(path)
            # A bare word may not be meant as a path. Others start at the tournament file.
            is_elsewhere = given["folder"] or path != Path(normpath(Path.cwd() / part))
            if is_elsewhere and not part.isalnum():
                command[index] = _replace_part(command[index], part, path)
                part = f"{path}/" if part.endswith("/") else str(path)
            if _can_copy(path, copier):
                copies[part] = copier.copy(path)
    if missed:
        logging.getLogger("arena").warning(
            "%s: its version does not track %s, so a change there keeps the old results. Make "
            "each a word of the command by itself, or put it in the engine's folder=...",
            program.spec,
            ", ".join(map(str, dict.fromkeys(missed))),
        )
    options = {**program.options, "command": command}
    return replace(program, options=options, untracked=tuple(copies.items()))


def _can_copy(path: Path, copier: Copier) -> bool:
    """Whether a path is readable and small, and holds neither the tournament nor its entrants."""
    if any(
        own.resolve().is_relative_to(path.resolve()) for own in (copier.folder, copier.snapshots)
    ):
        return False
    try:
        files = list(list_folder(path).values()) if path.is_dir() else [path]
    except InputError:
        return False
    size = sum(file.stat().st_size for file in files)
    return size <= MAX_UNTRACKED_MB * 2**20 and all(os.access(file, os.R_OK) for file in files)


def _embedded_paths(word: str, start: Path) -> dict[str, Path]:
    """The files and folders that parts of a word name, as in `--net=file` or a class path.

    Each is keyed by its text. A flag that is named as an output, such as `--log=`, has none.
    """
    if _OUTPUT.search(word):
        return {}
    _, _, value = word.partition("=")
    found: dict[str, Path] = {}
    for part in [value] if isfile(start / value) else _PART.findall(word):
        # `--level=3` and `--game=kalah` mean no file or folder, even if there is one so named.
        may_be_folder = "/" in part or ":" in word
        for path in (start / part, Path(part).absolute()):
            if (isfile(path) and not part.isdecimal()) or (may_be_folder and isdir(path)):
                found.setdefault(part, Path(normpath(path)))
    return {} if "://" in word else found


def _replace_part(word: str, part: str, new: object) -> str:
    """A word with something else in place of one of its `_embedded_paths`."""
    text = f"{new}/" if part.endswith("/") else str(new)
    return re.sub(rf"(?<![^=:,@]){re.escape(part)}(?![^:,*])", lambda _: text, word)


def with_copies(program: Program) -> Program:
    """The program as it runs on another machine, where its untracked files are the copies."""
    command = program.options["command"]
    for part, copy in program.untracked:
        command = [_replace_part(word, part, copy) for word in command]
    return replace(program, options={**program.options, "command": command}, untracked=())


def _started_files(words: Sequence[str], start: Path) -> Iterator[Path]:
    """The files that a command's scripts mention, and the classes or modules that it names."""
    for word in words:
        if isfile(script := start / word):
            yield from _named_in_script(script, start)
        elif " " in word:  # As in `sh -c "exec ./bot"`.
            yield from _named_in(word, [start], is_shell=True)
        else:  # As in `java Main` or `python -m bot`.
            names = (word.replace(".", "/") + suffix for suffix in (".class", ".py"))
            yield from (start / name for name in names if isfile(start / name))


def _is_interpreter(program: Path) -> bool:
    return bool(_INTERPRETER.fullmatch(program.name)) or bool(_SYSTEM.match(str(program)))


def _named_in_script(script: Path, start: Path) -> Iterator[Path]:
    with script.open(encoding="utf-8", errors="replace") as file:
        text = file.read(_MAX_SCRIPT_BYTES)
    if text.startswith("#!") or script.suffix in (".py", ".sh"):
        code = re.sub(r"(?m)^\s*#.*", "", text)
        is_shell = script.suffix == ".sh" or bool(_SHELL.match(text))
        yield from _named_in(code, [start, script.parent], is_shell)


def _named_in(code: str, folders: list[Path], is_shell: bool) -> Iterator[Path]:
    code = re.sub(r">+\s*\S+", "", expandvars(code)) if is_shell else code  # Less its outputs.
    words = [expanduser(word) for word in dict.fromkeys(_SCRIPT_WORD.findall(code))]
    # A script may change folder first, and "$HERE/bot" leaves the word "/bot".
    folders += [folders[0] / word for word in words if is_shell and isdir(folders[0] / word)]
    for word in words:
        places = [folder / name for folder in folders for name in (word, word.lstrip("/"))]
        if is_shell and (installed := shutil.which(word)):
            places.append(Path(installed).absolute())
        if (found := next(filter(isfile, places), None)) and not _is_interpreter(found):
            yield Path(normpath(found))
