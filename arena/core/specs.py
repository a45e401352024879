"""Specs, the one spelling of a game or an agent: `target[@version][(key=value, ...)]`."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from arena.core.errors import InputError

MAX_DEPTH = 16
MAX_INTEGER_BITS = 1000
"""A little under the most that a float can hold."""

_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'""")
_TARGET = re.compile(r"[^(@]+")
_NESTED_TARGET = re.compile(r"""[^(@),\[\]="']+""")
_VERSION = re.compile(r"[0-9]{0,18}:[0-9]{0,18}(:[1-9][0-9]{0,17})?|[0-9]{1,18}")
_KEY = re.compile(r"[^\W\d]\w*")
_TABLE_KEY = re.compile(r"\w[\w .-]*")
_TABLE_START = re.compile(rf"""\{{\s*(\}}|["']|{_TABLE_KEY.pattern}=)""")
"""A path may start with a brace too, as in `{run}/last.pt`."""
_TARGET_IN_TABLE = re.compile(r"""([^(@),\[\]="'{}]|\{\w*\})+""")


@dataclass(frozen=True)
class Spec:
    """A parsed spec. An option's value is a TOML scalar, a list, a table or another `Spec`."""

    target: str
    version: str | None = None
    """A model's version, or a range of them as `first:last:step`."""
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_path(self) -> bool:
        is_file = self.target.lower().endswith((".py", ".zip"))
        return is_file or "/" in self.target or self.target == "."

    def __str__(self) -> str:
        text = self.target if _can_stand_bare(self.target) else format_value(self.target)
        if self.version is not None:
            text += f"@{self.version}"
        if self.options:
            pairs = (f"{key}={format_value(value)}" for key, value in self.options.items())
            text += f"({', '.join(pairs)})"
        return text


def parse_spec(text: str) -> Spec:
    """Read a spec. Nothing in it is evaluated."""
    parser = _Parser(text)
    target = parser.string()
    if target is None:
        target = parser.expect(_TARGET, "a name or a path").strip()
    spec = parser.rest_of_spec(target, depth=0)
    parser.expect_end()
    return spec


def parse_value(text: str) -> Any:
    """Read one option's value, as it would be written in a spec."""
    parser = _Parser(text)
    value = parser.value(depth=0)
    parser.expect_end()
    return value


def format_value(value: Any) -> str:
    """A value as it is written in a spec."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(format_value, value))}]"
    if isinstance(value, dict):
        keys = (key if _KEY.fullmatch(key) else format_value(key) for key in value)
        pairs = zip(keys, map(format_value, value.values()), strict=True)
        return f"{{{', '.join(map('='.join, pairs))}}}"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
    return str(value)


def _can_stand_bare(target: str) -> bool:
    return target == target.strip() and bool(_NESTED_TARGET.fullmatch(target))


def _scalar(text: str) -> Any:
    """The TOML string, number or boolean that `text` spells, or None."""
    if "#" in text and not _STRING.fullmatch(text):  # TOML would drop the rest as a comment.
        return None
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except ValueError:
        return None
    if isinstance(value, int) and value.bit_length() > MAX_INTEGER_BITS:
        raise InputError(f"the number {text[:20]}... is past the limit of 2^{MAX_INTEGER_BITS}")
    return value if isinstance(value, str | int | float) else None


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def rest_of_spec(self, target: str, depth: int) -> Spec:
        version = None
        if self.accept("@"):
            version = self.expect(_VERSION, "a version such as 12 or 0:300:10")
        options: dict[str, Any] = {}
        if self.accept("("):
            while not self.accept(")"):
                key = self.expect(_KEY, 'key=value or ")"')
                if key in options:
                    raise InputError(f'{self.text}: the option "{key}" is given twice')
                if not self.accept("="):
                    raise self.error(f'"=" after "{key}"')
                options[key] = self.value(depth + 1)
                self.separator(")")
        return Spec(target, version, options)

    def value(self, depth: int, bare: re.Pattern[str] = _NESTED_TARGET) -> Any:
        if depth > MAX_DEPTH:
            raise InputError(f"a spec may nest at most {MAX_DEPTH} deep")
        if self.accept("["):
            items = []
            while not self.accept("]"):
                items.append(self.value(depth + 1))
                self.separator("]")
            return items
        if _TABLE_START.match(self.text, self.position):
            return self.table(depth)
        if (target := self.string()) is not None:
            return self.rest_of_spec(target, depth) if self.peek() in ("@", "(") else target
        target = self.expect(bare, "a value").strip()
        # TOML's booleans are lower case, but Python's users will not remember.
        scalar = _scalar(target.lower() if target in ("True", "False") else target)
        return self.rest_of_spec(target, depth) if scalar is None else scalar

    def table(self, depth: int) -> dict[str, Any]:
        table: dict[str, Any] = {}
        self.accept("{")
        while not self.accept("}"):
            if (key := self.string()) is None:
                key = self.expect(_TABLE_KEY, 'key=value or "}"').strip()
            if key in table:
                raise InputError(f'{self.text}: the key "{key}" is given twice')
            if not self.accept("="):
                raise self.error(f'"=" after "{key}"')
            table[key] = self.value(depth + 1, _TARGET_IN_TABLE)
            self.separator("}")
        return table

    def string(self) -> str | None:
        if self.peek() not in ('"', "'"):
            return None
        value = _scalar(self.expect(_STRING, "a closing quote"))
        if value is None:
            raise self.error("a TOML string (put text with backslashes in single quotes)")
        return str(value)

    def separator(self, closer: str) -> None:
        if self.peek() != closer and not self.accept(","):
            raise self.error(f'"," or "{closer}"')

    def peek(self) -> str:
        while self.text[self.position : self.position + 1].isspace():
            self.position += 1
        return self.text[self.position : self.position + 1]

    def accept(self, symbol: str) -> bool:
        found = self.peek() == symbol
        self.position += found
        return found

    def expect(self, pattern: re.Pattern[str], what: str) -> str:
        self.peek()
        if not (match := pattern.match(self.text, self.position)):
            raise self.error(what)
        self.position = match.end()
        return match.group()

    def expect_end(self) -> None:
        if self.peek():
            raise self.error("the end")

    def error(self, expected: str) -> InputError:
        return InputError(
            f"cannot read the spec `{self.text}`: expected {expected} at character "
            f'{self.position + 1}. Write name(key=value, ...), and quote a path with "(" or "@".'
        )
