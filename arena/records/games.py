"""The game that a record is of, which need not be installed."""

from functools import lru_cache

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.game_files import origin_of
from arena.core.limits import Limits
from arena.core.match import Pool
from arena.core.registry import installed
from arena.core.stored_games import UntrustedCode, load_stored_game, trust_game

EVERYDAY_NAMES = ("chess", "go")
"""Games whose results are imported without their rules too: "chess (blitz)" is just words."""


def adopt_game(name: str) -> str:
    """What records are to call the game that the user names. Any code that it names is loaded."""
    if not name.strip():
        raise InputError("--game: the name is empty")
    if not _is_spec(name):
        return name
    game = trust_game(name)
    find_game.cache_clear()
    pool_of.cache_clear()
    return game.spec if origin_of(game).code else name


@lru_cache(maxsize=64)
def find_game(name: str) -> Game | None:
    """The game that a spec names, or None if no plugin offers it and the user has not named it."""
    try:
        return load_stored_game(name) if _is_spec(name) else None
    except UntrustedCode:
        return None


@lru_cache(maxsize=64)
def pool_of(name: str) -> Pool:
    """Where results of this game go. Their time limits are unknown, so they have none."""
    game = find_game(name)
    return Pool(name.strip()) if game is None else Pool.of(game, Limits())


def _is_spec(name: str) -> bool:
    """Whether this is a plugin's game or a file's, and not just words."""
    target = name.partition("(")[0].strip(' "')
    if target in EVERYDAY_NAMES:
        # Plain "go" does not say which board or komi.
        return name.strip() != "go" and _loads(name)
    return target.lower().endswith(".py") or target in installed().offers("game")


def _loads(spec: str) -> bool:
    try:
        load_stored_game(spec)
    except InputError:
        return False
    return True
