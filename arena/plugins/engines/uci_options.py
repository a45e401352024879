"""The options that a UCI engine declares, and the commands that set them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from arena.core.errors import InputError
from arena.plugins.engines.settings import Value, spell, unknown_option

_DECLARATION = re.compile(r"option name (.+?) type (check|spin|combo|button|string)\b(.*)")
_WHOLE_NUMBER = re.compile(r"([-+]?\d{1,30})(?:\.0*)?", re.ASCII)


@dataclass(frozen=True)
class Option:
    name: str
    kind: str
    details: str
    """The rest of its declaration: the default, and the range or the choices."""

    def command(self, value: Value) -> str | None:
        """The line that sets it, or None for a button that is not to be pressed."""
        text = self._checked(spell(value))
        if self.kind == "button":
            return f"setoption name {self.name}" if text == "true" else None
        return f"setoption name {self.name} value {text}"

    def _checked(self, text: str) -> str:
        if self.kind == "string":
            return text
        if self.kind == "spin":
            low, high = (
                re.search(rf" {end} (-?\d{{1,30}})", self.details) for end in ("min", "max")
            )
            wanted = "a whole number" + (f" from {low[1]} to {high[1]}" if low and high else "")
            if found := _WHOLE_NUMBER.fullmatch(text):
                number = int(found[1])
                if (not low or number >= int(low[1])) and (not high or number <= int(high[1])):
                    return str(number)
        else:
            choices = self.details.split(" var ")[1:] if self.kind == "combo" else ["true", "false"]
            wanted = f"one of {', '.join(choices)}"
            for choice in choices:
                if choice.casefold() == text.casefold():
                    return choice
        raise InputError(f'its engine\'s option "{self.name}" should be {wanted}, not {text}')


def read_option(line: str) -> Option | None:
    """The option that a line declares, if it declares one."""
    found = _DECLARATION.fullmatch(" ".join(line.split()))
    return Option(*found.groups()) if found else None


def set_options(offered: Iterable[Option], given: Mapping[str, Value]) -> list[str]:
    """The commands for these values, in an order that does not depend on theirs."""
    options = {option.name.casefold(): option for option in offered}
    commands = {}
    for name, value in given.items():
        if (key := " ".join(name.split()).casefold()) not in options:
            raise unknown_option(name, (option.name for option in options.values()))
        if key in commands:
            raise InputError(f'its engine\'s option "{options[key].name}" is given twice')
        commands[key] = options[key].command(value)
    # Threads goes first, so that an engine may use them all to clear a large hash table.
    order = sorted(commands, key=lambda key: (key != "threads", key))
    return [command for key in order if (command := commands[key])]
