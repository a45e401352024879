"""AlphaZero's self-play: many games at once, each move searched. It needs no TensorFlow."""

from dataclasses import dataclass
from math import inf
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from arena.core.agent import Turn
from arena.core.arrays import BoolArray, Float32Array, Float64Array, Int64Array
from arena.core.errors import running_rules
from arena.core.game import Game, State
from arena.learning.acting.actor_pool import ExportedNetwork, load_network
from arena.learning.acting.vector_env import CompiledEnv, make_vector_env
from arena.learning.data.examples import Examples
from arena.learning.run.options import BatchSize, OpeningPlies, Options, Positive, Server, Share
from arena.models.folder import DEFAULT_SIGNATURE
from arena.models.inference import return_scale
from arena.search.jit.decorators import kernel
from arena.search.jit.game_calls import compiled_teams
from arena.search.mcts import Evaluator, MctsConfig
from arena.search.mcts.batched import DIRICHLET_TOTAL, BatchedSearch, BatchResult
from arena.search.mcts.puct import fill_returns
from arena.search.mcts.python import PythonSearch
from arena.search.mcts.root_policy import LEAST_PRIOR, NOISE_SHARE

SIMULATIONS_A_BATCHED_LEAF = 16
"""A Python search batches one leaf for each this many simulations. More would cost it depth."""


@dataclass(frozen=True, kw_only=True)
class SelfPlayOptions(Options):
    """The options of `alphazero` that say where and how it plays."""

    workers: Annotated[int, Field(ge=0, le=256)] = 1
    """Self-play processes. With 0, this process plays and learns in turn."""
    server: Server | None = None
    """A server of this run's folder, on which workers evaluate in place of their own copies."""
    games: BatchSize = 512
    """How many games each worker plays at once."""
    moves: Annotated[int, Field(ge=1, le=4096)] = 8
    """Moves in each game before a worker reports, and takes the newest network."""
    simulations: Annotated[int, Field(ge=2, le=100_000)] = 48
    exploration: Positive = 1.5
    noise: Literal["gumbel", "dirichlet"] = "gumbel"
    opening_plies: OpeningPlies = 16
    """A game starts with up to this many random moves."""
    outcome_share: Share = 0.7
    """The λ of the value's target: 1 is the game's outcome, and 0 the search's value."""


class Moves(NamedTuple):
    """Searched moves, oldest first, whose games may not have ended yet."""

    encodings: Float32Array
    legal: BoolArray
    policies: Float32Array
    games: Int64Array
    movers: Int64Array
    values: Float64Array
    solved: BoolArray
    ended: BoolArray
    returns: Float32Array


class SelfPlay:
    """An actor. It is sent a network, and answers with the games that it could finish."""

    def __init__(self, options: SelfPlayOptions, game: Game, rng: np.random.Generator) -> None:
        self._options, self._game, self._scale = options, game, np.float32(return_scale(game))
        self._games = make_vector_env(game, options.games, options.opening_plies, rng)
        self._unfinished: list[Moves] = []
        self.search: BatchedSearch | _PythonSearches
        if isinstance(self._games, CompiledEnv):
            settings = options.simulations, options.exploration, options.noise == "gumbel"
            self.search = BatchedSearch(game, options.games, *settings, rng)
        else:
            self.search = _PythonSearches(game, options, rng)

    def __call__(self, exported: ExportedNetwork) -> Examples:
        network = load_network(exported, self._game)[DEFAULT_SIGNATURE]

        def evaluate(encodings: Float32Array) -> tuple[Float32Array, Float32Array]:
            found = network(encoding=encodings)
            return found["logits"], found["value"] * self._scale

        self.search.use(evaluate)
        played = [*self._unfinished, *(self._move() for _ in range(self._options.moves))]
        moves = Moves(*map(np.concatenate, zip(*played, strict=True)))
        worst, best = map(float, self._game.return_bounds)
        teams, share = compiled_teams(self._game), self._options.outcome_share
        values = value_targets(moves, self._options.games, share, worst, best, teams)
        known = ~np.isnan(values)
        self._unfinished = [Moves._make(field[~known] for field in moves)]
        fields = moves.encodings, moves.legal, moves.policies, values / self._scale
        return Examples._make(field[known] for field in fields)

    def _move(self) -> Moves:
        games, numbers = self._games, np.arange(self._options.games)
        encodings, legal, movers = games.encodings.copy(), games.legal.copy(), games.movers.copy()
        with running_rules(self._game):
            actions, policies, values, solved = self.search.run(games.positions, movers)
        outcomes = games.advance(numbers, actions)
        return Moves(encodings, legal, policies, numbers, movers, values, solved, *outcomes)


@kernel
def value_targets(
    moves: Moves,
    games: int,
    outcome_share: float,
    worst: float,
    best: float,
    teams: Int64Array | None,
) -> Float32Array:
    """The λ-return over the searches' values, or NaN for a move whose game is not over.

    A game's outcome is unbiased but noisy, and a search's value the reverse. Going back from the
    end, each move keeps `outcome_share` of what followed it. A solved position keeps none of it.
    """
    targets = np.full(len(moves.games), np.nan, np.float32)
    following = np.full((games, moves.returns.shape[1]), np.nan)
    searched = np.zeros(moves.returns.shape[1])
    for index in range(len(targets) - 1, -1, -1):
        returns, mover = following[moves.games[index]], moves.movers[index]
        fill_returns(worst, best, teams, mover, moves.values[index], searched)
        kept = 0.0 if moves.solved[index] else outcome_share
        for player in range(len(returns)):
            later = moves.returns[index, player] if moves.ended[index] else returns[player]
            returns[player] = kept * later + (1 - kept) * searched[player]
        targets[index] = returns[mover]
    return targets


class _PythonSearches:
    """For games without kernels: one search after another, with Dirichlet exploration."""

    def __init__(self, game: Game, options: SelfPlayOptions, rng: np.random.Generator) -> None:
        self._game, self._simulations, self._rng = game, options.simulations, rng
        batch = max(1, options.simulations // SIMULATIONS_A_BATCHED_LEAF)
        settings = MctsConfig(
            exploration=options.exploration, reuse=False, evaluator=self._evaluate, batch=batch
        )
        self._search = PythonSearch(game, settings)
        self._root_actions: list[int] = []

    def use(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator

    def run(self, states: Any, movers: Int64Array) -> BatchResult:
        rows = [
            self._choose(state, mover) for state, mover in zip(states, movers.tolist(), strict=True)
        ]
        return BatchResult(*map(np.array, zip(*rows, strict=True)))

    def _choose(self, state: State, mover: int) -> tuple[int, Float32Array, float, bool]:
        game, legal = self._game, state.legal_actions(mover)
        turn = Turn(game, mover, state, state.observe(mover), legal, (), lambda: self._rng, inf)
        self._root_actions = list(legal)
        result = self._search.run(turn, self._simulations + 1, inf)
        best, policy = result.best(game.return_bounds), np.zeros(game.action_count)
        for branch in result.actions:
            refuted = branch.proven and branch.value < best.value
            policy[branch.action] = 0 if refuted or best.proven else branch.visits
        policy[best.action] = max(best.visits, 1)
        policy /= policy.sum()
        action = int(self._rng.choice(len(policy), p=policy))
        return action, policy.astype(np.float32), float(best.value), result.solved

    def _evaluate(self, encodings: Float32Array) -> tuple[Float32Array, Float32Array]:
        logits, values = self._evaluator(encodings)
        if actions := self._root_actions:  # A search asks about its root first, and alone.
            self._root_actions = []
            priors = np.exp(logits[0, actions] - logits[0, actions].max())
            noise = self._rng.dirichlet(np.full(len(actions), DIRICHLET_TOTAL / len(actions)))
            mixed = (1 - NOISE_SHARE) * priors / priors.sum() + NOISE_SHARE * noise
            logits[0, actions] = np.log(mixed + LEAST_PRIOR)
        return logits, values
