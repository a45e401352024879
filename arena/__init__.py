"""Arena: tournaments and trustworthy ratings for game-playing agents.

The names here, with those that `arena.models`, `arena.records`, `arena.search` and `arena.testing`
export, are the public API. Every other module is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from arena.core.actions import ArraySpace, TextSpace
from arena.core.agent import RESIGN, Agent, Decision, Turn
from arena.core.errors import ArenaError, InputError, Unavailable
from arena.core.game import CHANCE, Game, State, Step
from arena.core.match import Match

if TYPE_CHECKING:
    from arena.core.hooks import hookimpl
    from arena.core.registry import load_game
    from arena.core.training import TrainingRun
    from arena.evaluation.compare import Comparison, compare
    from arena.evaluation.crosstable import crosstable
    from arena.plugins.bridges.environments import gymnasium_env, pettingzoo_env
    from arena.store.ratings.crosstable import Crosstable
    from arena.store.ratings.standings import Standing, leaderboard
    from arena.tournament.runner import run_tournament
    from arena.tournament.schedule import Lineup, Schedule

__version__ = "0.2.0"

__all__ = [
    "CHANCE",
    "RESIGN",
    "Agent",
    "ArenaError",
    "ArraySpace",
    "Comparison",
    "Crosstable",
    "Decision",
    "Game",
    "InputError",
    "Lineup",
    "Match",
    "Schedule",
    "Standing",
    "State",
    "Step",
    "TextSpace",
    "TrainingRun",
    "Turn",
    "Unavailable",
    "compare",
    "crosstable",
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
    "TrainingRun": "arena.core.training",
    "Comparison": "arena.evaluation.compare",
    "compare": "arena.evaluation.compare",
    "Crosstable": "arena.store.ratings.crosstable",
    "crosstable": "arena.evaluation.crosstable",
    "Standing": "arena.store.ratings.standings",
    "leaderboard": "arena.store.ratings.standings",
    "run_tournament": "arena.tournament.runner",
    "Lineup": "arena.tournament.schedule",
    "Schedule": "arena.tournament.schedule",
    "gymnasium_env": "arena.plugins.bridges.environments",
    "pettingzoo_env": "arena.plugins.bridges.environments",
}
_LAZY_MODULES = ("models", "records", "search", "testing")


def __getattr__(name: str) -> Any:
    if name in _LAZY_NAMES:
        return getattr(import_module(_LAZY_NAMES[name]), name)
    if name in _LAZY_MODULES:
        return import_module(f"arena.{name}")
    raise AttributeError(f"module 'arena' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY_NAMES, *_LAZY_MODULES})
