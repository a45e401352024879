"""Patterns of checkpoints, as in `policy.py(weights=ckpt/{run}/step_{step}.pt)`."""

import glob
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from os.path import expanduser
from pathlib import Path
from typing import Any, NamedTuple

from arena.core.errors import InputError
from arena.core.specs import Spec

_FIELD = re.compile(r"\{(run|step)(?:(?<=step):[0-9]*d?)?\}")
"""A format, as in `{step:06d}`, is allowed so that a pattern can be pasted from an f-string."""
_WILDCARD = re.compile(rf"{_FIELD.pattern}|\*")
_FLAG = re.compile(r"-[-\w]+=")
"""What comes before the path in a word of an engine's command, such as `--weights=`."""
_QUOTED_PATH = re.compile(r"\S*[/.]\S*")


class Key(NamedTuple):
    """What a path has in place of `{run}` and `{step}`. None if the pattern lacks that field."""

    run: str | None
    step: int | None


@dataclass(frozen=True)
class Checkpoint:
    """One entrant that a pattern stands for."""

    key: Key
    spec: Spec
    """With a path in place of each pattern."""
    paths: tuple[Path, ...]
    problem: str | None = None
    """Why it cannot be entered, if one of the spec's other patterns has no file for it."""


def has_field(text: str, name: str | None = None) -> bool:
    """Whether the text holds `{run}` or `{step}`, or the one that is named."""
    return any(name in (None, found) for found in _FIELD.findall(text))


def patterns_in(spec: Spec, folder: Path) -> list[Spec]:
    """A spec's patterns, each with its range. The first decides which entrants there are."""
    found: list[Spec] = []

    def note(pattern: Spec) -> str:
        found.append(pattern)
        return pattern.target

    _substitute(spec, folder, note)
    return sorted(found, key=lambda one: (-len(set(_FIELD.findall(one.target))), not one.version))


def find_checkpoints(spec: Spec, folder: Path, seen: Collection[Key] = ()) -> list[Checkpoint]:
    """The checkpoints that a spec with patterns stands for, by run and then by step.

    `seen` holds the keys of files that may since have been deleted. They keep their places in a
    range's count, so that it goes on choosing the same steps.
    """
    first, *_ = patterns = patterns_in(spec, folder)
    paths = {pattern.target: match(pattern.target, folder) for pattern in patterns}

    def checkpoint(key: Key) -> Checkpoint:
        own = {text: found.get(_key_for(text, key)) for text, found in paths.items()}
        filled = _substitute(spec, folder, lambda one: own[one.target] or one.target)
        missing = [text for text, path in own.items() if path is None]
        problem = f"{missing[0]} has no file to go with {own[first.target]}" if missing else None
        return Checkpoint(key, filled, tuple(folder / p for p in own.values() if p), problem)

    present = paths[first.target]
    return [checkpoint(key) for key in _select(first, {*present, *seen}) if key in present]


def match(pattern: str, folder: Path) -> dict[Key, str]:
    """The files and folders that one pattern matches, as paths from `folder`."""
    globbed, regex = _translate(re.sub("/+", "/", expanduser(pattern)).rstrip("/"))  # noqa: PTH111
    found: dict[Key, str] = {}
    for path in sorted(glob.glob(globbed, root_dir=folder, recursive=True)):  # noqa: PTH207
        if fields := regex.fullmatch(path):
            run, step = map(fields.groupdict().get, Key._fields)
            key = Key(run, None if step is None else int(step))
            if key in found:
                raise InputError(
                    f"{pattern} cannot tell {found[key]} from {path}. Move one, or write {{run}} "
                    "for the part that differs."
                )
            found[key] = path if "/" in path else f"./{path}"
    return found


def stem_of(pattern: str) -> str:
    """The word before a pattern's first field: "bot" for `old/bot_{step}.py`."""
    return Path(_FIELD.split(pattern)[0].rstrip("/_-.= ")).name or "step"


def _translate(pattern: str) -> tuple[str, re.Pattern[str]]:
    """A glob that finds at least what the pattern matches, and a regex that is exact."""
    globbed, regex, end = "", "", 0
    for found in _WILDCARD.finditer(pattern):
        literal, field, end = pattern[end : found.start()], found[1], found.end()
        globbed, regex = globbed + glob.escape(literal), regex + re.escape(literal)
        # Where it is a whole folder's name, a run may be nested, as `ppo/seed1` is.
        is_nested = field == "run" and globbed[-1:] in "/" and pattern[end:].startswith("/")
        globbed += "*/**" if is_nested else "" if globbed.endswith("*") else "*"
        if field is None:
            regex += "[^/]*?"
        elif f"(?P<{field}>" in regex:
            regex += f"(?P={field})"
        elif field == "step":
            regex += "(?P<step>[0-9]{1,18})"
        else:
            regex += "(?P<run>.+?)" if is_nested else "(?P<run>[^/]+?)"
    rest = pattern[end:]
    return globbed + glob.escape(rest), re.compile(regex + re.escape(rest), re.DOTALL)


def _key_for(pattern: str, key: Key) -> Key:
    run = key.run if has_field(pattern, "run") else None
    return Key(run, key.step if has_field(pattern, "step") else None)


def _select(pattern: Spec, keys: Collection[Key]) -> Iterator[Key]:
    """Of each run's steps from `first` to `last`, every nth, for the range `@first:last:n`."""
    if pattern.version and not has_field(pattern.target, "step"):
        raise InputError(f'{pattern}: a range needs {{step}}. Add it, or drop "@{pattern.version}"')
    bounds = (pattern.version or ":").split(":")
    first, last, nth = (*bounds, "")[:3] if len(bounds) > 1 else (*bounds, *bounds, "")
    runs = defaultdict[str | None, list[Key]](list)
    for key in sorted(keys):
        if int(first or 0) <= (step := key.step or 0) <= int(last or step):
            runs[key.run].append(key)
    for run in runs.values():
        yield from run[:: int(nth or 1)]


def _substitute(value: Any, folder: Path, path_for: Callable[[Spec], str]) -> Any:
    """A spec or an option's value, with `path_for(pattern)` in place of each of its patterns."""
    if isinstance(value, list):
        return [_substitute(item, folder, path_for) for item in value]
    if isinstance(value, Spec):
        options = {key: _substitute(one, folder, path_for) for key, one in value.options.items()}
        if has_field(value.target):
            return Spec(path_for(Spec(value.target, value.version)), None, options)
        return replace(value, options=options)
    if isinstance(value, str) and has_field(value):
        if flag := _FLAG.match(value):
            return flag[0] + path_for(Spec(value[flag.end() :]))
        # Other quoted text may be the agent's own template, as a prompt is.
        if _QUOTED_PATH.fullmatch(value) or match(value, folder):
            return Spec(path_for(Spec(value)))
    return value
