"""What a spec tells a UCI or GTP engine: its options, and how far to search."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from arena.core.errors import InputError

Value = bool | int | float | str


@dataclass(frozen=True)
class Settings:
    options: Mapping[str, Value]
    nodes: int | None
    depth: int | None

    def __post_init__(self) -> None:
        for name, value in self.options.items():
            # A line break would end the command, and begin another.
            if not name.strip() or not f"{name}{value}".isprintable():
                raise InputError(
                    f"options: {name!r} = {value!r} should be a name and a value on one line, "
                    "with no control characters"
                )


def spell(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def unknown_option(name: str, offered: Iterable[str]) -> InputError:
    names = list(offered)
    guess = "".join(f' Did you mean "{close}"?' for close in get_close_matches(name, names, 1))
    return InputError(
        f'its engine has no option "{name}".{guess} It offers: {", ".join(names) or "none"}'
    )
