"""The game that a record is of, which need not be installed."""

from functools import lru_cache

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.limits import Limits
from arena.core.match import Pool
from arena.core.registry import installed
from arena.core.stored_games import UntrustedCode, load_stored_game


@lru_cache(maxsize=64)
def find_game(name: str) -> Game | None:
    """The game that a spec names, or None if no plugin offers it or the spec names code."""
    if not name.strip():
        raise InputError("--game: the name is empty")
    known = name.partition("(")[0].strip() in installed().offers("game")
    try:
        return load_stored_game(name) if known else None
    except UntrustedCode:
        return None


@lru_cache(maxsize=64)
def pool_of(name: str) -> Pool:
    """Where results of this game go. Their time limits are unknown, so they have none."""
    game = find_game(name)
    return Pool(name.strip()) if game is None else Pool.of(game, Limits())
