"""`arena new`: write an installable plugin to start from."""

import re
import shlex
import shutil
from enum import StrEnum
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from arena.cli.output import note
from arena.core.errors import InputError

commands = typer.Typer()

TEMPLATES = Path(__file__).parent / "templates"
MAX_NAME = 40


class Kind(StrEnum):
    AGENT = "agent"
    GAME = "game"


@commands.command()
def new(
    kind: Annotated[Kind, typer.Argument(metavar="agent|game", help="What the plugin adds.")],
    folder: Annotated[
        Path,
        typer.Argument(metavar="NAME", help="Its name in specs, and the folder to write it in."),
    ],
) -> None:
    """Write an installable plugin, with a test, that adds an agent or a game."""
    _check_name(kind, folder.name)
    files = _render(kind, folder.name)
    try:
        folder.mkdir(parents=True)
    except FileExistsError:
        raise InputError(f"{folder} already exists. Choose another name, or move it.") from None
    except OSError as error:
        raise InputError(f"cannot create {folder}: {error.strerror}") from error
    try:
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        shutil.rmtree(folder)
        raise InputError(f"cannot write in {folder}: {error.strerror}") from error
    for name in files:
        print(folder / name)
    note(f"Next: cd {shlex.quote(str(folder))} && pip install -e . pytest && pytest")


def _check_name(kind: Kind, name: str) -> None:
    from arena.core.registry import installed

    words = re.split("[ -]", name)
    if not (name[:1].isalpha() and all(words) and "_".join(words).isidentifier()):
        raise InputError(
            f'"{name}" cannot name a plugin. Start with a letter, and go on with letters, digits, '
            f'"_", "-" or spaces, as in my_{kind}.'
        )
    if len(name) > MAX_NAME:
        raise InputError(f"a plugin's name may have up to {MAX_NAME} characters, not {len(name)}")
    if taken := installed().offers(kind.value).get(name):
        raise InputError(
            f'the plugin {taken.plugin} already offers the {kind} "{name}". Choose another name.'
        )


def _render(kind: Kind, name: str) -> dict[str, str]:
    """Each file's text, by its name."""
    # A distribution's name must be ASCII, and the prefix keeps the module from hiding another.
    plain = re.findall("[a-z0-9]+", name.lower().encode("punycode").decode())
    module = "_".join(["arena", kind, *plain])
    values = {
        "name": name,
        "argument": shlex.quote(name),
        "module": module,
        "distribution": module.replace("_", "-"),
        "Name": "".join(word[:1].upper() + word[1:] for word in re.split("[ _-]", name)),
    }
    sources = {
        "README.md": f"{kind}/readme.template",
        "pyproject.toml": "pyproject.template",
        f"{module}.py": f"{kind}/module.template",
        f"test_{module}.py": f"{kind}/test.template",
    }
    return {
        target: Template((TEMPLATES / source).read_text(encoding="utf-8")).substitute(values)
        for target, source in sources.items()
    }
