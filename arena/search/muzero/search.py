"""Search in a learned model (Schrittwieser et al., 2020), for many games in lock step.

The rules say only which actions are legal at the root. There, an agent chooses by PUCT, and
self-play by sequential halving with Gumbel noise (Danihelka et al., 2022).
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Self

import numpy as np

from arena.core.arrays import BoolArray, Float32Array, Int32Array, IntpArray
from arena.core.game import Game
from arena.core.game_properties import half_range
from arena.search.mcts import RootAction, SearchResult
from arena.search.muzero.tree import (
    BY_PUCT,
    HIGH,
    LOW,
    ROOT,
    UNTRIED,
    Trees,
    choose_by_halving,
    descend,
    expand,
)
from arena.search.sequential_halving import VISIT_OFFSET, whole_rounds

Inference = Callable[..., Mapping[str, Float32Array]]
"""Named arrays to named arrays, a row a game."""

INITIAL, RECURRENT = "initial_inference", "recurrent_inference"

EXPLORATION = 1.25
LEAST_SPREAD = 0.2
"""`Trees.least_spread` in a game that is won or lost. It scales with the returns."""


class LearnedModel(NamedTuple):
    """MuZero's two networks, and the constants that the search takes from the game."""

    initial_inference: Inference
    recurrent_inference: Inference
    discount: float
    least_spread: float

    @classmethod
    def of(cls, game: Game, signatures: Mapping[str, Inference], discount: float) -> Self:
        least_spread = LEAST_SPREAD * half_range(game)
        return cls(signatures[INITIAL], signatures[RECURRENT], float(discount), least_spread)


class ImprovedPolicy(NamedTuple):
    """The result of sequential halving, with a row for each game."""

    actions: IntpArray
    policies: Float32Array
    """(games, actions): the prior, shifted towards the actions that turned out well."""
    values: Float32Array
    """(games, seats): the value of that policy. Seats count on from the mover."""


class MuZeroSearch:
    """The trees of one move in each of several games, with room for so many simulations."""

    def __init__(
        self,
        model: LearnedModel,
        encodings: Float32Array,
        legal: BoolArray,
        simulations: int,
        exploration: float = EXPLORATION,
    ) -> None:
        self._model = model
        self._roots = roots = model.initial_inference(encoding=encodings)
        self._logits = np.where(legal, roots["policy_logits"], np.float32(-np.inf))
        self._by_puct = np.full(len(legal), BY_PUCT, np.int32)
        self._capacity = simulations
        self.simulations = 0
        nodes, seats = (len(legal), 1 + simulations), roots["value"].shape[1]
        self.trees = Trees(
            hidden_states=np.zeros((*nodes, roots["hidden_state"].shape[1]), np.float32),
            priors=np.zeros((*nodes, legal.shape[1]), np.float32),
            children=np.zeros((*nodes, legal.shape[1]), np.int32),
            parents=np.zeros(nodes, np.int32),
            movers=np.zeros(nodes, np.int32),
            visits=np.zeros(nodes, np.int32),
            rewards=np.zeros((*nodes, seats), np.float32),
            totals=np.zeros((*nodes, seats), np.float32),
            bounds=np.tile(np.array([np.inf, -np.inf], np.float32), (len(legal), seats, 1)),
            depths=np.zeros(len(legal), np.int32),
            next_states=np.empty_like(roots["hidden_state"]),
            next_actions=np.empty(legal.shape, np.float32),
            exploration=exploration,
            discount=model.discount,
            least_spread=model.least_spread,
        )
        self._expand({**roots, "policy_logits": self._logits})

    def simulate(self) -> None:
        """One simulation in each game, by PUCT all the way."""
        self._simulate(self._by_puct)

    def run_sequential_halving(
        self, considered: int, value_scale: float, rng: np.random.Generator
    ) -> ImprovedPolicy:
        """Spend every simulation on `considered` actions drawn from the prior, by halving.

        `value_scale` is the paper's c_scale: how far values count against the prior.
        """
        noisy = self._logits + rng.gumbel(size=self._logits.shape).astype(np.float32)
        counts = np.minimum(np.isfinite(self._logits).sum(1), considered).tolist()
        schedules = [whole_rounds(self._capacity, count) for count in counts]
        dropped, actions = np.zeros(noisy.shape, np.bool_), np.empty_like(self._by_puct)
        for contenders in np.stack(schedules, 1):
            choose_by_halving(self.trees, noisy, value_scale, contenders, dropped, actions)
            self._simulate(actions)
        visits, values = self.root_actions()
        most, bounds = visits.max(1, keepdims=True), self.trees.bounds[:, :1]
        spreads = np.maximum(bounds[..., HIGH] - bounds[..., LOW], self.trees.least_spread)
        bonuses = (VISIT_OFFSET + most) * value_scale / spreads * values[..., 0]
        policies = _softmax(self._logits + bonuses)
        return ImprovedPolicy(
            np.where(visits == most, noisy + bonuses, -np.inf).argmax(1),
            policies,
            (policies[..., None] * values).sum(1),
        )

    def root_actions(self) -> tuple[Int32Array, Float32Array]:
        """Visits (games, actions), and values (games, actions, seats).

        An untried action's value is a mean of the model's own and those of the tried ones.
        """
        trees = self.trees
        children = trees.children[:, ROOT]
        tried, nodes = children != UNTRIED, (np.arange(len(children))[:, None], children)
        ahead = trees.totals[nodes] / trees.visits[nodes][..., None]
        values = trees.rewards[nodes] + trees.discount * ahead
        weights = (tried * trees.priors[:, ROOT].astype(float))[..., None]
        found = (weights * values).sum(1) / np.maximum(weights.sum(1), np.finfo(float).tiny)
        mixed = (self._roots["value"] + self.simulations * found) / (1 + self.simulations)
        completed = np.where(tried[..., None], values, mixed[:, None])
        return tried * trees.visits[nodes], completed.astype(np.float32)

    def result(self, game: int) -> SearchResult:
        """One game's result. Its line follows the visits, so may be illegal beyond the root."""
        visits, values = (each[game] for each in self.root_actions())
        actions = [
            RootAction(action, int(visits[action]), float(values[action, 0]), proven=False)
            for action in np.flatnonzero(np.isfinite(self._logits[game])).tolist()
        ]
        children, counts = self.trees.children[game], self.trees.visits[game]
        line = [max(actions, key=lambda each: (each.visits, each.value)).action]
        node = children[ROOT, line[0]]
        while node != UNTRIED and children[node].any():
            line.append(int(((children[node] != UNTRIED) * counts[children[node]]).argmax()))
            node = children[node, line[-1]]
        depth = int(self.trees.depths[game])
        return SearchResult(
            actions, self.simulations, depth, solved=False, principal_variation=tuple(line)
        )

    def _simulate(self, root_actions: Int32Array) -> None:
        if self.simulations == self._capacity:  # Compiled code would write past the arrays.
            raise IndexError(f"the trees have room for {self._capacity} simulations")
        self.simulations += 1
        descend(self.trees, self.simulations, root_actions)
        states, actions = self.trees.next_states, self.trees.next_actions
        self._expand(self._model.recurrent_inference(hidden_state=states, action=actions))

    def _expand(self, outputs: Mapping[str, Float32Array]) -> None:
        expand(
            self.trees,
            self.simulations,
            outputs["hidden_state"],
            outputs["policy_logits"],
            outputs["mover_logits"],
            outputs["reward"],
            outputs["value"],
        )


def _softmax(logits: Float32Array) -> Float32Array:
    weights = np.exp(logits - logits.max(-1, keepdims=True), dtype=np.float32)
    return np.asarray(weights / weights.sum(-1, keepdims=True))
