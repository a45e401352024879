"""What a tournament accepts as a submission: its languages, and the imports that it forbids."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from arena.core.errors import InputError

SOURCE_SUFFIXES = frozenset(
    ".c .cc .cpp .cs .cxx .d .dart .f90 .go .hs .java .jl .js .kt .lisp .lua .mjs .ml .nim .pas "  # noqa: SIM905
    ".php .pl .py .r .rb .rkt .rs .scala .swift .ts .zig".split()
)

_PROJECT_FILES = {
    "cargo": "Cargo.toml",
    "cmake": "CMakeLists.txt",
    "dotnet": "*.csproj",
    "go": "go.mod",
    "gradle": "build.gradle*",
    "make": "Makefile",
    "mvn": "pom.xml",
}
"""What each build tool reads without being told."""


@dataclass(frozen=True)
class Language:
    """The commands that make an engine of a submission, both run in its folder."""

    run: tuple[str, ...]
    build: tuple[str, ...] = ()
    protocol: str = "json"

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """The files, or patterns such as `*.cpp`, by which a submission in it is known."""
        words = [word for argument in self.build or self.run for word in argument.split()]
        inputs = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if before not in ("-o", ">", ">>") and not word.startswith(("-", "/", "../"))
        ]
        code = [word for word in inputs if PurePosixPath(word).suffix.lower() in SOURCE_SUFFIXES]
        projects = [_PROJECT_FILES[word] for word in words if word in _PROJECT_FILES]
        files = [word for word in inputs if "." in word.strip(".") or word.startswith("./")]
        classes = [f"{words[-1]}.*"] if words and not self.build else []  # As in `java Agent`.
        return tuple(str(PurePosixPath(word)) for word in code or projects or files or classes)

    def check(self, needs_tools: bool) -> None:
        """Raise `InputError` for a command that would fail for every submission alike."""
        for key, command in (("build", self.build), ("run", self.run)):
            if any("\0" in word for word in command):
                raise InputError(f"{key}: a command cannot hold a NUL character")
            if needs_tools and command and "/" not in command[0] and not shutil.which(command[0]):
                raise InputError(
                    f'{key}: there is no program "{command[0]}" on the PATH. Install it, or for a '
                    f'file of the submission write "./{command[0]}". Each word is its own string.'
                )


@dataclass(frozen=True)
class Rules:
    """How a submission is made into a program. By default it is Python, and may import anything."""

    languages: tuple[Language, ...] = ()
    forbid_imports: tuple[str, ...] = ()
    sandboxed: bool = False
    build_seconds: float = 120.0
    language_is_chosen: bool = False
    """Whether the one language is this entrant's own, so that no Python beside it is meant."""
