"""Finding the agent among a submission's files, however its author named and packed them."""

import ast
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from zipfile import ZipFile

from arena.core.errors import InputError
from arena.core.kaggle import is_kaggle_signature
from arena.core.snapshot_import import NEVER_LOCAL
from arena.core.snapshots import Files
from arena.core.static_analysis import imported_names, parse_source
from arena.hosting.packaging.notebooks import read_notebook
from arena.hosting.packaging.rules import SOURCE_SUFFIXES, Language, Rules
from arena.hosting.packaging.unzip import Allowance, reading_zip, unpack

ENTRY = "agent.py"
MAX_NESTING = 4
MAX_SOURCE_MB = 4
"""Parsing takes up to 300 times a file's size in memory, and no limit holds this process."""

_NUMBERED = re.compile(r"(.+?)(?:-(\d{1,3})| ?\((\d{1,3})\))(\.\w+)")
"""`helper-2.py` or `helper (2).py`, as a learning system or a browser names a second copy."""
_AGENT_TEXT = re.compile(rb"^\s*def (act|agent)\s*\(", re.MULTILINE)
_TEST = re.compile(r"(^|/)(tests?/|test_[^/]*$)|_test\.py$", re.IGNORECASE)
_OTHER_ARCHIVES = (".7z", ".bz2", ".gz", ".rar", ".tar", ".tgz", ".xz")
_LISTED = 5
_SCANNED_SCRIPTS = 100


@dataclass(frozen=True)
class Found:
    """An agent's files, named from its own folder, and how it is run."""

    files: Files
    entry: str | None = None
    """Its Python file, if it has no `language`."""
    language: Language | None = None


class Finder:
    """Looks through one submission. What it unpacks or converts goes into `stage`."""

    def __init__(self, shown: str, stage: Path, allowance: Allowance, rules: Rules) -> None:
        self._shown, self._stage, self._allowance = shown, stage, allowance
        self._languages, self._is_chosen = rules.languages, rules.language_is_chosen

    def find(self, files: Files) -> Found:
        """Raises `InputError` if there is no agent, or if two could be meant."""
        for _ in range(MAX_NESTING + 1):
            if found := self._in_a_language(files) or self._in_python(files):
                return found
            if not (archives := _with_suffix(files, ".zip")):
                return self._last_resort(files)
            inner = {
                f"{a}/{n}": file for a in archives for n, file in self._unpack(a, files).items()
            }
            files = {name: file for name, file in files.items() if name not in archives} | inner
        raise InputError(f"{self._shown} holds zips more than {MAX_NESTING} deep. Zip it once.")

    def _unpack(self, name: str, files: Files) -> Files:
        return unpack(files[name], self._stage, self._allowance, name)

    def _in_a_language(self, files: Files) -> Found | None:
        matches = [
            (name, source, language)
            for language in self._languages
            for source in language.sources
            for name in files
            if _is_source(name, source)
        ]
        if not matches:
            return None
        tops = {(_top(name, source), language): name for name, source, language in matches}
        depth = min(top.count("/") for top, _ in tops)
        (top, language), *others = (key for key in tops if key[0].count("/") == depth)
        if others:
            raise self._several([tops[top, language], *(tops[key] for key in others)])
        own = _under(files, top)
        if not self._is_chosen and not _with_suffix(language.run, ".py"):
            # A leftover starter in one language must not play in place of work in the other.
            scripts = [name for name in _with_suffix(own, ".py") if "/" not in name]
            if agents := [
                top + n for n in scripts if not _TEST.search(n) and defines_agent(own[n])
            ]:
                raise self._several([tops[top, language], *agents])
        for source in (source for source in language.sources if "*" not in source):
            copies = [name for name in own if not _top(name, source) and _is_source(name, source)]
            if copies and source not in own:
                own[source] = own.pop(max(copies, key=copy_number))
        return Found(own, language=language)

    def _in_python(self, files: Files) -> Found | None:
        named = _shallowest([name for name in files if PurePosixPath(name).name == ENTRY])
        if named and any(_may_define_agent(files[name], files, name) for name in named):
            return self._python(files, named)
        files, broken = self._with_notebooks_read(files)
        scripts = _with_suffix(files, ".py")
        agents = [name for name in scripts if defines_agent(files[name])]
        agents = [name for name in agents if not _TEST.search(name)] or agents
        plain = [n for n in scripts if _plain_stem(n) == "agent" and n not in named]
        chosen = _shallowest([name for name in plain if name in agents]) or agents or named or plain
        if not chosen and broken:
            raise broken
        return self._python(files, chosen) if chosen else None

    def _python(self, files: Files, entries: Sequence[str]) -> Found:
        if len(entries) > 1:
            raise self._several(entries)
        top, slash, entry = entries[0].rpartition("/")
        own = _under(files, top + slash)
        _check_sizes(own)
        if ".zip/" in entries[0].lower():  # What was handed in beside the zip may be needed too.
            text = own[entry].read_bytes()
            for name in (name for name in files if "/" not in name):
                if name.removesuffix(".py").encode(errors="replace") in text:
                    own.setdefault(name, files[name])
        self._supply_imports(own, entry)
        return Found(own, entry)

    def _supply_imports(self, own: dict[str, Path], entry: str) -> None:
        """Put each module that the agent imports in its place, from a numbered copy or a zip."""
        spare = [n for n in own if "/" not in n and (copy_number(n) or n.lower().endswith(".zip"))]
        pending, seen = [entry] if spare else [], set(NEVER_LOCAL)
        while pending:
            for module in sorted(imported_names(own[pending.pop()]) - seen):
                seen.add(module)
                file = f"{module}.py"
                if not _has_module(own, module):
                    copies = [n for n in spare if n != entry and without_number(n) == file]
                    if copies:
                        own[file] = own.pop(max(copies, key=copy_number))
                    elif archive := _zip_with(module, _with_suffix(spare, ".zip"), own):
                        own |= {**self._unpack(archive, own), **own}
                        _check_sizes(own)
                pending += [file] if file in own else []

    def _with_notebooks_read(self, files: Files) -> tuple[Files, InputError | None]:
        """The files with Python in place of notebooks, and the fault of one that is unreadable."""
        read, broken = dict(files), None
        for name in _with_suffix(files, ".ipynb"):
            try:
                script, written = read_notebook(read.pop(name), name)
            except InputError as error:
                broken = error
                continue
            path = PurePosixPath(name)
            sources = {file: self._write(code) for file, code in written.items()}
            # On Kaggle a cell writes the agent to a file, and the other cells try it out.
            if not any(map(defines_agent, sources.values())):
                sources.setdefault(f"{path.stem}.py", self._write(script))
            for file, source in sources.items():
                read.setdefault(str(path.parent / file), source)
        return read, broken

    def _write(self, code: str) -> Path:
        file = Path(mkdtemp(dir=self._stage), "cells.py")
        file.write_text(code, encoding="utf-8", errors="replace")
        return file

    def _last_resort(self, files: Files) -> Found:
        """The only file that could be an agent, although it does not look like one."""
        code = [name for name in files if PurePosixPath(name).suffix.lower() in SOURCE_SUFFIXES]
        if len(code) == 1:
            (name,), suffix = code, PurePosixPath(code[0]).suffix.lower()
            if suffix == ".py" and _may_define_agent(files[name], files, name):
                return self._python(files, code)
            # A Java file must be named after its class, so it cannot be renamed.
            for language in self._languages if suffix not in (".java", ".py") else ():
                if [PurePosixPath(source).suffix for source in language.sources] == [suffix]:
                    own = _under(files, _top(name, "x"))
                    own[language.sources[0]] = own.pop(PurePosixPath(name).name)
                    return Found(own, language=language)
        if code or files:
            for language in (one for one in self._languages if not one.sources):
                return Found(files, language=language)
        raise InputError(self._why_none(files))

    def _why_none(self, files: Files) -> str:
        suffixes = {PurePosixPath(name).suffix.lower() for name in files}
        expected = [source for language in self._languages for source in language.sources]
        advice = f"Hand in {' or '.join(['a .py file with act(turn)', *expected])}."
        if not files:
            return f"{self._shown} is empty. {advice}"
        if scripts := _with_suffix(files, ".py", ".ipynb"):
            return (
                f"{self._shown} holds no {ENTRY}, and no agent is defined in {_listed(scripts)}. "
                "Define a function act(turn), or a subclass of arena.Agent."
            )
        if code := _with_suffix(files, *SOURCE_SUFFIXES):
            return f"{_listed(code)} is not an agent here: no `build` or `run` applies. {advice}"
        if suffixes.intersection(_OTHER_ARCHIVES):
            archive = _with_suffix(files, *_OTHER_ARCHIVES)[0]
            return f"{archive} is not an agent, and only zips are unpacked. Hand in a .zip."
        for name in files:  # A text editor may add ".txt" to the name that it is given.
            if (inner := PurePosixPath(name).with_suffix("")).suffix.lower() in SOURCE_SUFFIXES:
                return f"{name} is not an agent under that name. Rename it {inner.name}."
        if len(files) == 1:
            return f"{_listed(files)} is not an agent: it holds no code. {advice}"
        return f"{self._shown} holds no code, only {_listed(files)}. {advice}"

    def _several(self, names: Sequence[str]) -> InputError:
        return InputError(
            f"{self._shown} holds several agents: {_listed(names)}. "
            "Keep the one that is meant, or enter each by itself."
        )


def without_number(name: str) -> str:
    """`helper.py`, for `helper-2.py` or `helper (2).py`."""
    return _NUMBERED.sub(r"\1\4", name) if _NUMBERED.fullmatch(name) else name


def copy_number(name: str) -> int:
    found = _NUMBERED.fullmatch(name)
    return int(found[2] or found[3]) if found else 0


def _plain_stem(name: str) -> str:
    """`agent`, for `src/Agent-2.py` or `agent.py.py`."""
    return without_number(PurePosixPath(name).name).lower().partition(".")[0]


def _is_source(name: str, source: str) -> bool:
    tail = name.removeprefix(_top(name, source)).lower()
    return any(fnmatchcase(one, source.lower()) for one in (tail, without_number(tail)))


def _top(name: str, source: str) -> str:
    """The folder from which `source` would lead to this file."""
    return "".join(f"{part}/" for part in name.split("/")[: -1 - source.count("/")])


def _under(files: Files, top: str) -> dict[str, Path]:
    return {name.removeprefix(top): path for name, path in files.items() if name.startswith(top)}


def _with_suffix(names: Iterable[str], *suffixes: str) -> list[str]:
    return sorted(name for name in names if name.lower().endswith(suffixes))


def _shallowest(names: Sequence[str]) -> list[str]:
    depth = min((name.count("/") for name in names), default=0)
    return [name for name in names if name.count("/") == depth]


def _listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(sorted(names)[:_LISTED]) + more


def _has_module(names: Iterable[str], module: str) -> bool:
    return any(name == f"{module}.py" or name.startswith(f"{module}/") for name in names)


def _zip_with(module: str, archives: Iterable[str], files: Files) -> str | None:
    for name in archives:
        with suppress(InputError), reading_zip(name), ZipFile(files[name]) as zipped:
            if _has_module(_with_suffix(zipped.namelist(), ".py"), module):
                return name
    return None


def zip_has_agent(path: Path) -> bool:
    """Whether a Python file in this zip looks like an agent. Nothing is unpacked."""
    with suppress(InputError), reading_zip(path.name), ZipFile(path) as zipped:
        for name in _with_suffix(zipped.namelist(), ".py")[:_SCANNED_SCRIPTS]:
            with zipped.open(name) as file:
                if PurePosixPath(name).name == ENTRY or _AGENT_TEXT.search(file.read(2**20)):
                    return True
    return False


def _is_too_large(path: Path) -> bool:
    """Whether a source is past the limit, not counting data in long runs such as Base64."""
    if path.stat().st_size <= MAX_SOURCE_MB * 2**20:
        return False
    return len(re.sub(rb"[A-Za-z0-9+/=]{1000,}", b"", path.read_bytes()[: 2**28])) > (
        MAX_SOURCE_MB * 2**20
    )


def _check_sizes(files: Files) -> None:
    for name in _with_suffix(files, ".py"):
        if _is_too_large(files[name]):
            raise InputError(
                f"{name} is past the limit of {MAX_SOURCE_MB} MB for Python source. "
                "Put its data in a file of its own."
            )


def _parse(path: Path) -> ast.Module | None:
    with suppress(InputError):
        return None if _is_too_large(path) else parse_source(path, path)
    return None


def defines_agent(path: Path) -> bool:
    """Whether a file plainly has an agent. One that cannot be parsed is judged by its text."""
    if (tree := _parse(path)) is None:
        with path.open("rb") as file:
            return bool(_AGENT_TEXT.search(file.read(MAX_SOURCE_MB * 2**20).replace(b"\0", b"")))
    for node in tree.body:
        match node:
            case ast.FunctionDef(name, arguments):
                if name == "act" or is_kaggle_signature(name, [a.arg for a in arguments.args]):
                    return True
            case ast.Assign([ast.Name("act")]):
                return True
            case ast.ClassDef(bases=bases):
                names = [getattr(base, "attr", getattr(base, "id", "")) for base in bases]
                if any(name.endswith("Agent") for name in names):
                    return True
    return False


def _may_define_agent(path: Path, files: Files, name: str) -> bool:
    """Whether running a file could yield an agent, perhaps one that it imports."""
    if (tree := _parse(path)) is None:
        return True
    beside = _under(files, _top(name, "x"))
    return any(_has_module(beside, module) for module in imported_names(path)) or any(
        (isinstance(node, ast.ClassDef) and bool(node.bases))
        or any(getattr(node, key, None) in ("act", "*") for key in ("name", "asname", "id"))
        for node in ast.walk(tree)
    )
