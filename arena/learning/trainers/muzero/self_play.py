"""MuZero's self-play: many games in lock step, which carry on from one request to the next."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arena.core.game import Game
from arena.learning.acting.actor_pool import ExportedNetwork, load_network
from arena.learning.acting.vector_env import make_games
from arena.learning.trainers.muzero.replay import Decisions, n_step_returns
from arena.models.inference import Floats
from arena.search.muzero.search import LearnedModel, MuZeroSearch

MOVES_A_REQUEST = 8


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The `muzero` trainer documents each of these."""

    games: int
    opening_plies: int
    simulations: int
    considered_actions: int
    value_scale: float
    epsilon: float
    return_steps: int
    discount: float


class Move(NamedTuple):
    encoding: Floats
    mover: int
    action: int
    random: bool
    policy: Floats
    values: Floats
    """The search's, by the game's own seats."""


class SelfPlay:
    """A worker for a crew. It is sent a network, and answers with the games that have ended."""

    def __init__(self, settings: Settings, game: Game, rng: np.random.Generator) -> None:
        self._settings, self._game, self._rng = settings, game, rng
        self._games = make_games(game, settings.games, settings.opening_plies, rng)
        self._moves: list[list[Move]] = [[] for _ in range(settings.games)]

    def __call__(self, delivery: ExportedNetwork) -> Decisions:
        graphs = load_network(delivery, self._game)
        model = LearnedModel.of(self._game, graphs, self._settings.discount)
        finished = [game for _ in range(MOVES_A_REQUEST) for game in self._step(model)]
        while not finished:
            finished = self._step(model)
        return Decisions._make(map(np.concatenate, zip(*finished, strict=True)))

    def _step(self, model: LearnedModel) -> list[Decisions]:
        """Move once in every game, and return those that ended."""
        settings, games, rng = self._settings, self._games, self._rng
        search = MuZeroSearch(model, games.encodings, games.legal, settings.simulations)
        actions, policies, values = search.run_sequential_halving(
            settings.considered_actions, settings.value_scale, rng
        )
        # The model learns only of moves that are played, and the search asks it about bad ones too.
        random = rng.random(settings.games) < settings.epsilon
        actions = np.where(random, (games.legal * rng.random(games.legal.shape)).argmax(1), actions)
        from_mover = (np.arange(self._game.players) - games.movers[:, None]) % self._game.players
        values = np.take_along_axis(values, from_mover, 1)
        rows = games.encodings.copy(), games.movers.tolist(), actions, random, policies, values
        for moves, *move in zip(self._moves, *rows, strict=True):
            moves.append(Move(*move))
        ended, returns = games.advance(np.arange(settings.games), actions)
        return [self._finish(number, returns[number]) for number in np.flatnonzero(ended).tolist()]

    def _finish(self, number: int, returns: Floats) -> Decisions:
        moves, self._moves[number], settings = self._moves[number], [], self._settings
        encodings, movers, actions, random, policies, searched = map(
            np.array, zip(*moves, strict=True)
        )
        values = n_step_returns(searched, returns, random, settings.return_steps, settings.discount)
        left = np.arange(len(moves), 0, -1)
        rewards = (left == 1)[:, None] * returns
        return Decisions(encodings, movers, actions, policies, rewards, values, left)
