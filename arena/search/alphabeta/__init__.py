"""Alpha-beta search by iterative deepening: the loop, and which engine runs it for a game.

Every value is the return of the searching player's team, which its members raise and the others
lower. So a player who moves twice in a row needs no special case.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from arena.core.agent import Turn
from arena.core.game import Game
from arena.core.game_properties import can_run_compiled

MAX_DEPTH = 200
PROVEN_DEPTH = MAX_DEPTH + 1
"""The depth stored with a value that no deeper search could change."""

GUESS_MARGIN = 1e-6
"""Heuristic values stay this far inside the return's bounds, so that none passes for a proof."""


@dataclass(frozen=True, slots=True)
class Iteration:
    """The result of searching to one depth. `nodes` counts the shallower searches too."""

    action: int
    value: float
    depth: int
    nodes: int
    proven: bool


@dataclass(frozen=True, slots=True)
class SearchLimit:
    """Deepening ends at this depth, or with the iteration that passes this many nodes."""

    depth: int
    nodes: float


class AlphaBetaSearch(Protocol):
    def run(self, turn: Turn, limit: SearchLimit, deadline: float) -> Iteration | None:
        """The deepest iteration that ends before `perf_counter` passes the deadline, if any."""


def make_search(game: Game) -> AlphaBetaSearch:
    """A search that is ready to run: compiled, unless only Python has the game's evaluation."""
    if can_run_compiled(game, "evaluate") if game.offers("evaluate") else can_run_compiled(game):
        from arena.search.alphabeta.compiled import CompiledAlphaBeta

        return CompiledAlphaBeta(game)
    from arena.search.alphabeta.python import PythonAlphaBeta

    return PythonAlphaBeta(game)


def deepen(
    game: Game, search: Callable[[int], Iteration | None], limit: SearchLimit
) -> Iteration | None:
    """Search one step deeper each time, until a proof, the limit, or a search that is cut short."""
    worst, best = game.return_bounds
    last = None
    for depth in range(1, limit.depth + 1):
        found = search(depth)
        if found is None:
            break
        if found.value <= worst and last is not None:
            # Every move loses, and the last one that seemed not to puts it off the longest.
            found = replace(found, action=last.action)
        last = replace(found, proven=found.proven or not worst < found.value < best)
        if last.proven or last.nodes > limit.nodes:
            break
    return last
