"""Monte Carlo tree search: its settings, what it finds, and which engine runs it for a game."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

from arena.core.agent import Decision, Turn
from arena.core.game import Game
from arena.core.game_properties import can_run_compiled

if TYPE_CHECKING:
    from arena.core.arrays import BoolArray, Float32Array
    from arena.search.mcts.rollout_policy import PatternPolicy

Evaluator: TypeAlias = Callable[["Float32Array"], "tuple[Float32Array, Float32Array]"]
"""Flat encodings (batch, features) to logits (batch, actions) and movers' returns (batch,)."""

Valuer: TypeAlias = Callable[["Float32Array"], "Float32Array"]
"""Flat encodings to movers' returns alone."""

FIRST_PLAY_PENALTY = 0.15
"""PUCT takes an untried action to be worse than the tried ones, by this share of the range."""

_BY_VALUE, _BY_VISITS = attrgetter("value", "visits"), attrgetter("visits", "value")


@dataclass(frozen=True, kw_only=True)
class MctsConfig:
    """How to search. The `mcts` agent documents each of these."""

    exploration: float
    solver: bool = True
    reuse: bool = True
    game_playouts: bool = True
    game_candidates: bool = True
    threads: int = 1
    memory_mb: float = 256
    evaluator: Evaluator | None = None
    batch: int = 8
    rollout_weight: float = 0.0
    valuer: Valuer | None = None
    """Gives the values in place of `evaluator`, which then gives only priors."""
    make_patterns: Callable[[], PatternPolicy] | None = None
    """Makes one thread's copy of the policy that plays the playouts."""
    expansion_threshold: int = 0
    virtual_loss: int = 1
    cache: bool = False
    """Whether compiled search caches the evaluator's outputs. Not with playouts or a `valuer`."""

    def evaluate_leaves(
        self, encodings: Float32Array, needs_priors: BoolArray, needs_value: BoolArray, actions: int
    ) -> tuple[Float32Array, Float32Array]:
        """Logits (rows, actions) where `needs_priors`, and values (rows,) where `needs_value`.

        No network sees a row that needs nothing from it. The other entries are meaningless.
        """
        import numpy as np

        assert self.evaluator is not None
        if self.valuer is None and not self.expansion_threshold:
            return self.evaluator(encodings)
        logits = np.zeros((len(encodings), actions), np.float32)
        values = np.zeros(len(encodings), np.float32)
        asked = needs_priors if self.valuer else needs_priors | needs_value
        if asked.any():
            logits[asked], values[asked] = self.evaluator(encodings[asked])
        if self.valuer and needs_value.any():
            values[needs_value] = self.valuer(encodings[needs_value])
        return logits, values


class RootAction(NamedTuple):
    """The statistics of one action at the root. `value` is the searching player's return."""

    action: int
    visits: int
    value: float
    proven: bool


@dataclass(frozen=True, slots=True)
class SearchResult:
    """The result of one move's search."""

    actions: Sequence[RootAction]
    simulations: int
    depth: int
    solved: bool
    """Whether the root's value is proven. The best proven action then attains it."""
    principal_variation: tuple[int, ...] = ()
    """The expected play, from the best action on. It stops at chance or a simultaneous step."""

    def best(self, return_bounds: tuple[float, float]) -> RootAction:
        """The most visited action, unless a proven action is known to be better."""
        proven = [choice for choice in self.actions if choice.proven]
        unproven = [one for one in self.actions if not one.proven] if proven else self.actions
        best_proven = max(proven, key=_BY_VALUE, default=None)
        most_visited = max(unproven, key=_BY_VISITS, default=None)
        if best_proven is None or most_visited is None or self.solved:
            return best_proven or most_visited or self.actions[0]
        # Anything is better than a proven loss, which may have had most visits before its proof.
        if best_proven.value > return_bounds[0] and best_proven.value >= most_visited.value:
            return best_proven
        return most_visited

    def decision(self, return_bounds: tuple[float, float]) -> Decision:
        """The best action, with the notes that a match stores."""
        best = self.best(return_bounds)
        info = {"value": round(best.value, 4), "depth": self.depth} if best.visits else {}
        info["nodes"] = self.simulations
        return Decision(best.action, info | {"proven": True} if self.solved else info)

    def summary(self) -> dict[str, object]:
        """The result in the form that an agent's `search_summary` returns."""
        candidates = [
            each._asdict() | ({} if each.visits or each.proven else {"value": None})
            for each in self.actions
        ]
        return {"candidates": candidates, "line": self.principal_variation}


class Search(Protocol):
    """One player's search through one match."""

    def run(self, turn: Turn, simulations: int, deadline: float) -> SearchResult:
        """Search until the simulations are run, `perf_counter` passes the deadline, or a proof."""


def make_search(game: Game, settings: MctsConfig) -> Search:
    """A search that is ready to run: compiled if the game's kernels allow, or else in Python."""
    if can_run_compiled(game, "encode") if settings.evaluator else can_run_compiled(game):
        from arena.search.mcts.compiled import CompiledSearch, fits_a_node

        if fits_a_node(game):
            return CompiledSearch(game, settings)
    from arena.search.mcts.python import PythonSearch

    return PythonSearch(game, settings)
