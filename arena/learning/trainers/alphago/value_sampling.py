"""Games of a policy against itself, of which `value` keeps one position each. No TensorFlow."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from arena.core.game import Game
from arena.learning.acting.action_selection import sample
from arena.learning.acting.vector_env import make_vector_env
from arena.learning.data.examples import Examples
from arena.learning.run.options import BatchSize, OpeningPlies, Options
from arena.models.inference import Runner, return_scale

MOVES = 8
"""Moves in each game before a worker reports."""

Temperature = Annotated[float, Field(ge=0.01, le=1000)]


@dataclass(frozen=True, kw_only=True)
class SamplingOptions(Options):
    """The options of `value` that say where and how it plays."""

    workers: Annotated[int, Field(ge=0, le=256)] = 1
    """Processes that play the games. With 0, this process plays and learns in turn."""
    games: BatchSize = 256
    """How many games each worker plays at once."""
    opening_plies: OpeningPlies = 12
    """A game that hides nothing starts with up to this many random moves."""
    temperature: Temperature = 0.5
    """How loosely the policy plays: 1 is as it was trained, and less is nearer its best move."""
    detour_temperature: Temperature = 2.0
    """The same, for the move that leads to the position kept."""


class SampledGames:
    """An actor. It is sent a policy, and answers with an example for each game that ended.

    A game's length is not known beforehand, so its position is chosen by reservoir sampling: the
    nth replaces the one held with probability 1/n. The move that leads to it is a detour, drawn
    loosely, as a search also asks about positions that the policy would avoid. Every later move is
    the policy's usual one, so the result is a fair sample of the position's value.
    """

    def __init__(self, sampling: SamplingOptions, game: Game, rng: np.random.Generator) -> None:
        self._sampling, self._rng, self._scale = sampling, rng, return_scale(game)
        self._games = games = make_vector_env(game, sampling.games, sampling.opening_plies, rng)
        self._policy = b""
        self._seen = np.zeros(sampling.games, np.int64)
        self._chosen = np.ones(sampling.games, np.bool_)
        """Whether each game's present position is to be the one held."""
        self._encodings, self._legal = games.encodings.copy(), games.legal.copy()
        self._logits = np.zeros(games.legal.shape, np.float32)
        self._movers = games.movers.copy()

    def __call__(self, policy: bytes) -> Examples:
        if policy != self._policy:
            self._policy, self._network = policy, Runner(policy)
        parts = [self._move() for _ in range(MOVES)]
        return Examples._make(map(np.concatenate, zip(*parts, strict=True)))

    def _move(self) -> Examples:
        games, sampling, chosen = self._games, self._sampling, self._chosen
        logits = self._network(games.encodings).logits
        self._encodings[chosen], self._legal[chosen] = games.encodings[chosen], games.legal[chosen]
        self._logits[chosen], self._movers[chosen] = logits[chosen], games.movers[chosen]
        self._seen += 1
        detour = self._rng.random(len(chosen)) * (self._seen + 1) < 1
        temperatures = np.where(detour, sampling.detour_temperature, sampling.temperature)
        actions = sample((logits / temperatures[:, None]).astype("f"), games.legal, self._rng)
        ended, returns = games.advance(np.arange(len(actions)), actions)
        self._seen[ended], self._chosen = 0, detour | ended
        # A detour that ends its game is no fair sample of the position held before it.
        kept = np.flatnonzero(ended & ~detour)
        masked = np.where(self._legal[kept], self._logits[kept], -np.inf)
        policies = np.exp(masked - masked.max(1, keepdims=True))
        return Examples(
            self._encodings[kept],
            self._legal[kept],
            policies / policies.sum(1, keepdims=True),
            returns[kept, self._movers[kept]] / self._scale,
        )
