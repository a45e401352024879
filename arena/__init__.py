"""Arena: tournaments and trustworthy ratings for game-playing agents.

The names here, with `arena.search`, `arena.models` and `arena.testing`, are the public API.
Every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from arena.core.agent import Agent, Decision, Turn
from arena.core.errors import ArenaError, InputError
from arena.core.game import CHANCE, Game, State, Step
from arena.core.match import Match

if TYPE_CHECKING:
    from arena.core.hooks import hookimpl
    from arena.core.registry import load_game
    from arena.plugins.bridges.environments import gymnasium_env, pettingzoo_env
    from arena.store.standings import Standing, leaderboard
    from arena.tournament.runner import run_tournament
    from arena.tournament.schedule import Schedule

__version__ = "0.1.0"

__all__ = [
    "CHANCE",
    "Agent",
    "ArenaError",
    "Decision",
    "Game",
    "InputError",
    "Match",
    "Schedule",
    "Standing",
    "State",
    "Step",
    "Turn",
    "gymnasium_env",
    "hookimpl",
    "leaderboard",
    "load_game",
    "pettingzoo_env",
    "run_tournament",
]

# Loaded on first use, so that `import arena` needs the standard library alone: every agent
# process pays for it, and an entrant's own Python may have nothing else.
_LAZY_NAMES = {
    "hookimpl": "arena.core.hooks",
    "load_game": "arena.core.registry",
    "Standing": "arena.store.standings",
    "leaderboard": "arena.store.standings",
    "run_tournament": "arena.tournament.runner",
    "Schedule": "arena.tournament.schedule",
    "gymnasium_env": "arena.plugins.bridges.environments",
    "pettingzoo_env": "arena.plugins.bridges.environments",
}
_LAZY_MODULES = ("models", "search", "testing")


def __getattr__(name: str) -> Any:
    if name in _LAZY_NAMES:
        return getattr(import_module(_LAZY_NAMES[name]), name)
    if name in _LAZY_MODULES:
        return import_module(f"arena.{name}")
    raise AttributeError(f"module 'arena' has no attribute {name!r}")
