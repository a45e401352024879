"""Loading a game whose spec comes from a database, a file of results or a model's manifest.

Such a spec may name any file or module, so only the code that the user has named is ever run.
"""

from collections.abc import Iterable
from pathlib import Path

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.game_files import Code, GameFile, origin_of, split_code
from arena.core.registry import build_game, load_game
from arena.core.specs import parse_spec

ENVIRONMENT_MAKERS = ("env", "parallel_env", "raw_env")

_trusted: list[Code] = []
"""What the user has named, newest first. Like an import, this lasts as long as the process."""


class UntrustedCode(InputError):
    """A stored spec names code that the user has not."""


def trust(names: Iterable[str]) -> None:
    """Let stored specs use what `--game-file` names. Each is loaded now, to show any mistake."""
    for source, attribute in map(split_code, names):
        code = Code.find(source, attribute)
        code.load()
        _trusted.insert(0, code)


def trust_game(spec: str, folder: Path = Path()) -> Game:
    """The game of the user's own spec, whose code stored specs may then use."""
    game = load_game(spec, folder)
    _trusted[:0] = origin_of(game).code
    return game


def load_stored_game(spec: str, version: str | None = None) -> Game:
    """The game of a stored spec, if its rules are at `version`. Raises `InputError` otherwise."""

    def find(source: str, attribute: str) -> Code:
        named = [code for code in _trusted if code.name == source]
        same = [code for code in named if _is_of_version(code, version)]
        if named and not same:
            raise UntrustedCode(
                f"it was played with another version of {source} ({version}). "
                "Give that one with --game-file."
            )
        for code in same:
            if attribute == code.attribute or _may_pick(code, attribute):
                return Code(code.source, attribute)
        wanted = source if attribute in ("", *ENVIRONMENT_MAKERS) else f"{source}:{attribute}"
        raise UntrustedCode(
            f"its rules are in {source}, and Arena runs no code that stored data names. "
            f"If you trust it, add --game-file {wanted}"
        )

    game = build_game(parse_spec(spec), find)
    if version is not None and version != str(game.version):
        raise InputError(f"it was played under version {version} of the rules")
    return game


def _is_of_version(code: Code, version: str | None) -> bool:
    return isinstance(code.source, str) or version is None or code.source.digest in version


def _may_pick(code: Code, attribute: str) -> bool:
    """Whether a stored spec may call this attribute: not one, like `system`, that is imported."""
    if attribute in ("", *ENVIRONMENT_MAKERS):
        return True
    found = getattr(Code(code.source).load(), attribute, None)
    home = str(getattr(found, "__module__", ""))
    return isinstance(code.source, GameFile) and home.startswith(code.source.package)
