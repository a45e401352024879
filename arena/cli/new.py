"""`arena new`: write a game's file, or an installable plugin, to start from."""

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
        typer.Argument(
            metavar="NAME", help="Its name in specs and its folder, or a game's FILE.py."
        ),
    ],
) -> None:
    """Write an installable plugin, with a test, that adds an agent or a game.

    `arena new game NAME.py` writes just a game's file, which needs no installing.
    """
    if kind is Kind.GAME and folder.suffix == ".py":
        _write_game_file(folder)
        return
    if folder.suffix == ".py":
        raise InputError(
            f"an agent in one file needs no template: write `def act(turn):` in {folder}, and "
            "return one of turn.legal_actions. For an installable plugin, leave out the .py."
        )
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


def _write_game_file(file: Path) -> None:
    _check_spelling(Kind.GAME, file.stem)
    text = _fill("game/module.template", _values(Kind.GAME, file.stem) | {"name": file.name})
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except FileExistsError as error:
        raise InputError(
            f"{error.filename} already exists. Choose another name, or move it."
        ) from None
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from error
    print(file)
    note(f"Next: arena check --game {shlex.quote(str(file))}")


def _check_spelling(kind: Kind, name: str) -> None:
    words = re.split("[ -]", name)
    if not (name[:1].isalpha() and all(words) and "_".join(words).isidentifier()):
        raise InputError(
            f'"{name}" cannot name a plugin. Start with a letter, and go on with letters, digits, '
            f'"_", "-" or spaces, as in my_{kind}.'
        )
    if len(name) > MAX_NAME:
        raise InputError(f"a plugin's name may have up to {MAX_NAME} characters, not {len(name)}")


def _check_name(kind: Kind, name: str) -> None:
    from arena.core.registry import installed

    _check_spelling(kind, name)
    if taken := installed().offers(kind.value).get(name):
        raise InputError(
            f'the plugin {taken.plugin} already offers the {kind} "{name}". Choose another name.'
        )


def _render(kind: Kind, name: str) -> dict[str, str]:
    """Each file's text, by its name."""
    values = _values(kind, name)
    module = values["module"]
    hook = _fill("game/hook.template", values) if kind is Kind.GAME else ""
    return {
        "README.md": _fill(f"{kind}/readme.template", values),
        "pyproject.toml": _fill("pyproject.template", values),
        f"{module}.py": _fill(f"{kind}/module.template", values) + hook,
        f"test_{module}.py": _fill(f"{kind}/test.template", values),
    }


def _values(kind: Kind, name: str) -> dict[str, str]:
    # A distribution's name must be ASCII, and the prefix keeps the module from hiding another.
    plain = re.findall("[a-z0-9]+", name.lower().encode("punycode").decode())
    module = "_".join(["arena", kind, *plain])
    return {
        "name": name,
        "argument": shlex.quote(name),
        "module": module,
        "distribution": module.replace("_", "-"),
        "Name": "".join(word[:1].upper() + word[1:] for word in re.split("[ _-]", name)),
    }


def _fill(template: str, values: dict[str, str]) -> str:
    return Template((TEMPLATES / template).read_text(encoding="utf-8")).substitute(values)
