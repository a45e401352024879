"""Finding the files that an engine seems to use, but that are no part of its version.

A version covers `folder` and each whole word of the command that names a file. It cannot cover
`--net=file` too: that would start new ratings for engines that have not changed, and such a word
may name a file that the engine writes.
"""

# Unlike Path's methods, those of os.path take a word that is too long to be a path.
# ruff: noqa: PTH111, PTH112, PTH113

import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os.path import expanduser, expandvars, isdir, isfile, normpath
from pathlib import Path

from arena.hosting.packaging.program import Program

_MAX_SCRIPT_BYTES = 2**16
_OUTPUT = re.compile(r"(?i)(\b|_)(log|logs|logfile|out|output|outfile|trace|tmp|temp)(\b|_).*=")
_INTERPRETER = re.compile(r"(python|pypy|java|node|ruby|perl|lua|julia|dotnet|\w{0,2}sh)[\d.]*")
_SHELL = re.compile(r"#!.*\b\w{0,2}sh\b")
_PART = re.compile(r"[^=:,@*]+(?![^=:,@*]|=)")
"""A piece of `key=a:b`, `key=a,b`, `@a` or `a/*` other than the key."""
_SCRIPT_WORD = re.compile(r"[\w./~+-]+")
_SYSTEM = re.compile(r"/(bin|dev|etc|lib\d*|proc|sbin|sys|usr/(?!local/))")


def embedded_paths(word: str, start: Path) -> dict[str, Path]:
    """The files and folders that parts of a word name, as in `--net=file` or a class path.

    Each is keyed by its text. A flag that is named as an output, such as `--log=`, has none.
    """
    if _OUTPUT.search(word):
        return {}
    _, _, value = word.partition("=")
    found = {}
    for part in [value] if isfile(start / value) else _PART.findall(word):
        # `--level=3` and `--game=kalah` mean no file or folder, even if there is one so named.
        may_be_folder = "/" in part or ":" in word
        for path in (start / part, Path(part).absolute()):
            if (isfile(path) and not part.isdecimal()) or (may_be_folder and isdir(path)):
                found.setdefault(part, Path(normpath(path)))
    return {} if "://" in word else found


def replace_part(word: str, part: str, new: object) -> str:
    """A word with something else in place of one of its `embedded_paths`."""
    text = f"{new}/" if part.endswith("/") else str(new)
    return re.sub(rf"(?<![^=:,@]){re.escape(part)}(?![^:,*])", lambda _: text, word)


def with_copies(program: Program) -> Program:
    """The program as it runs on another machine, where its untracked files are the copies."""
    command = program.options["command"]
    for part, copy in program.untracked:
        command = [replace_part(word, part, copy) for word in command]
    return replace(program, options={**program.options, "command": command}, untracked=())


def started_files(words: Sequence[str], start: Path) -> Iterator[Path]:
    """The files that a command's scripts mention, and the classes or modules that it names."""
    for word in words:
        if isfile(script := start / word):
            yield from _named_in_script(script, start)
        elif " " in word:  # As in `sh -c "exec ./bot"`.
            yield from _named_in(word, [start], is_shell=True)
        else:  # As in `java Main` or `python -m bot`.
            names = (word.replace(".", "/") + suffix for suffix in (".class", ".py"))
            yield from (start / name for name in names if isfile(start / name))


def is_interpreter(program: Path) -> bool:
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
        if (found := next(filter(isfile, places), None)) and not is_interpreter(found):
            yield Path(normpath(found))
