"""MuZero's self-play: many games in lock step, which carry on from one request to the next."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from arena.core.arrays import Float32Array
from arena.core.game import Game
from arena.learning.acting.actor_pool import ExportedNetwork, load_network
from arena.learning.acting.vector_env import make_vector_env
from arena.learning.run.options import (
    BatchSize,
    Count,
    OpeningPlies,
    Options,
    Positive,
    Server,
    Share,
)
from arena.learning.trainers.muzero.replay import Decisions, n_step_returns
from arena.search.muzero.search import LearnedModel, MuZeroSearch

MOVES_A_REQUEST = 8


@dataclass(frozen=True, kw_only=True)
class SelfPlayOptions(Options):
    """The options of `muzero` that say where and how it plays, and makes value targets."""

    workers: Annotated[int, Field(ge=0, le=1024)] = 0
    """Self-play processes. With 0, the learner takes turns to play and to learn."""
    server: Server | None = None
    """A server of this run's folder, on which workers evaluate in place of their own copies."""
    games: BatchSize = 128
    """How many games a worker plays at once."""
    opening_plies: OpeningPlies = 12
    """A game starts with up to this many random moves."""
    simulations: Annotated[int, Field(ge=1, le=10_000)] = 8
    considered_actions: Count = 8
    """How many of the root's actions enter sequential halving."""
    value_scale: Positive = 0.2
    """How far the search's values count against its prior."""
    epsilon: Share = 0.1
    """The share of moves that are played at random."""
    discount: Share = 0.99
    return_steps: Annotated[int, Field(ge=1, le=10_000)] = 4
    """How many moves a value target follows before it takes the search's value."""


class SearchedMove(NamedTuple):
    encoding: Float32Array
    mover: int
    action: int
    random: bool
    policy: Float32Array
    values: Float32Array
    """The search's, by the game's own seats."""


class SelfPlay:
    """An actor. It is sent a network, and answers with the games that have ended."""

    def __init__(self, options: SelfPlayOptions, game: Game, rng: np.random.Generator) -> None:
        self._options, self._game, self._rng = options, game, rng
        self._games = make_vector_env(game, options.games, options.opening_plies, rng)
        self._moves: list[list[SearchedMove]] = [[] for _ in range(options.games)]

    def __call__(self, exported: ExportedNetwork) -> Decisions:
        graphs = load_network(exported, self._game)
        model = LearnedModel.of(self._game, graphs, self._options.discount)
        finished = [game for _ in range(MOVES_A_REQUEST) for game in self._step(model)]
        while not finished:
            finished = self._step(model)
        return Decisions._make(map(np.concatenate, zip(*finished, strict=True)))

    def _step(self, model: LearnedModel) -> list[Decisions]:
        """Move once in every game, and return those that ended."""
        options, games, rng = self._options, self._games, self._rng
        search = MuZeroSearch(model, games.encodings, games.legal, options.simulations)
        actions, policies, values = search.run_sequential_halving(
            options.considered_actions, options.value_scale, rng
        )
        # The model learns only of moves that are played, and the search asks it about bad ones too.
        random = rng.random(options.games) < options.epsilon
        actions = np.where(random, (games.legal * rng.random(games.legal.shape)).argmax(1), actions)
        from_mover = (np.arange(self._game.players) - games.movers[:, None]) % self._game.players
        values = np.take_along_axis(values, from_mover, 1)
        rows = games.encodings.copy(), games.movers.tolist(), actions, random, policies, values
        for moves, *move in zip(self._moves, *rows, strict=True):
            moves.append(SearchedMove(*move))
        ended, returns = games.advance(np.arange(options.games), actions)
        return [self._finish(number, returns[number]) for number in np.flatnonzero(ended).tolist()]

    def _finish(self, number: int, returns: Float32Array) -> Decisions:
        moves, self._moves[number], options = self._moves[number], [], self._options
        encodings, movers, actions, random, policies, searched = map(
            np.array, zip(*moves, strict=True)
        )
        values = n_step_returns(searched, returns, random, options.return_steps, options.discount)
        left = np.arange(len(moves), 0, -1)
        rewards = (left == 1)[:, None] * returns
        return Decisions(encodings, movers, actions, policies, rewards, values, left)
