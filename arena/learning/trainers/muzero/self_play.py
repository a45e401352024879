"""MuZero's self-play: many games in lock step, which carry on from one request to the next."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arena.core.arrays import Float32Array
from arena.core.game import Game
from arena.learning.acting.actor_pool import ExportedNetwork, load_network
from arena.learning.acting.vector_env import make_vector_env
from arena.learning.trainers.muzero.replay import Decisions, n_step_returns
from arena.search.muzero.search import LearnedModel, MuZeroSearch

MOVES_A_REQUEST = 8


@dataclass(frozen=True, kw_only=True)
class SelfPlayConfig:
    """Self-play's options. The `muzero` trainer documents each of these."""

    games: int
    opening_plies: int
    simulations: int
    considered_actions: int
    value_scale: float
    epsilon: float
    return_steps: int
    discount: float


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

    def __init__(self, config: SelfPlayConfig, game: Game, rng: np.random.Generator) -> None:
        self._config, self._game, self._rng = config, game, rng
        self._games = make_vector_env(game, config.games, config.opening_plies, rng)
        self._moves: list[list[SearchedMove]] = [[] for _ in range(config.games)]

    def __call__(self, exported: ExportedNetwork) -> Decisions:
        graphs = load_network(exported, self._game)
        model = LearnedModel.of(self._game, graphs, self._config.discount)
        finished = [game for _ in range(MOVES_A_REQUEST) for game in self._step(model)]
        while not finished:
            finished = self._step(model)
        return Decisions._make(map(np.concatenate, zip(*finished, strict=True)))

    def _step(self, model: LearnedModel) -> list[Decisions]:
        """SearchedMove once in every game, and return those that ended."""
        config, games, rng = self._config, self._games, self._rng
        search = MuZeroSearch(model, games.encodings, games.legal, config.simulations)
        actions, policies, values = search.run_sequential_halving(
            config.considered_actions, config.value_scale, rng
        )
        # The model learns only of moves that are played, and the search asks it about bad ones too.
        random = rng.random(config.games) < config.epsilon
        actions = np.where(random, (games.legal * rng.random(games.legal.shape)).argmax(1), actions)
        from_mover = (np.arange(self._game.players) - games.movers[:, None]) % self._game.players
        values = np.take_along_axis(values, from_mover, 1)
        rows = games.encodings.copy(), games.movers.tolist(), actions, random, policies, values
        for moves, *move in zip(self._moves, *rows, strict=True):
            moves.append(SearchedMove(*move))
        ended, returns = games.advance(np.arange(config.games), actions)
        return [self._finish(number, returns[number]) for number in np.flatnonzero(ended).tolist()]

    def _finish(self, number: int, returns: Float32Array) -> Decisions:
        moves, self._moves[number], config = self._moves[number], [], self._config
        encodings, movers, actions, random, policies, searched = map(
            np.array, zip(*moves, strict=True)
        )
        values = n_step_returns(searched, returns, random, config.return_steps, config.discount)
        left = np.arange(len(moves), 0, -1)
        rewards = (left == 1)[:, None] * returns
        return Decisions(encodings, movers, actions, policies, rewards, values, left)
