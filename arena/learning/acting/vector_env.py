"""Vectorised environments: compiled where the game has kernels, and otherwise in Python.

Each game always waits on one player, and starts again as soon as it ends. A member of a team gets
the team's mean return, so that a network's values are what a search backs up.
"""

from math import prod
from random import Random
from typing import Any, Protocol

import numpy as np

from arena.core.arrays import BoolArray, Float32Array, Int64Array
from arena.core.episode import draw_chance
from arena.core.errors import running_rules
from arena.core.game import CHANCE, Game, State
from arena.core.game_properties import can_run_compiled
from arena.core.kernels import OVER, RandomState
from arena.core.teams import team_returns, teams_of
from arena.models.inference import encode
from arena.search.jit import game_calls
from arena.search.jit.arrays import copy_array
from arena.search.jit.decorators import kernel, random_below, random_state

MOVER, STEPS, POSITION = 0, 1, 2
"""A compiled game is one row of integers: who moves, how many steps it has run, its position."""


class VectorEnv(Protocol):
    """Many games, each as its mover sees it. The arrays have a row a game, and change in place."""

    movers: Int64Array
    encodings: Float32Array
    legal: BoolArray
    positions: Any
    """What a search starts from: packed positions if compiled, and otherwise states."""

    def advance(self, which: Int64Array, actions: Int64Array) -> tuple[BoolArray, Float32Array]:
        """Move in the games `which`. For each: whether it ended, and if so with what returns."""


def make_vector_env(
    game: Game, count: int, opening_plies: int, rng: np.random.Generator
) -> VectorEnv:
    compiled = can_run_compiled(game, "encode")
    return (CompiledEnv if compiled else PythonEnv)(game, count, opening_plies, rng)


class CompiledEnv:
    def __init__(
        self, game: Game, count: int, opening_plies: int, rng: np.random.Generator
    ) -> None:
        state = game.start()
        start = np.array([state.actors[0], 0, *game.kernels().pack(state)], np.int64)
        self._game, self._rows = game, np.tile(start, (count, 1))
        self.movers, self.positions = self._rows[:, MOVER], self._rows[:, POSITION:]
        self.encodings = np.zeros((count, prod(game.encoding_shape)), np.float32)
        self.legal = np.zeros((count, game.action_count), np.bool_)
        self._setting = (game_calls.link(game), start, opening_plies, random_state(rng))
        self.advance(np.arange(count), np.full(count, OVER))

    def advance(self, which: Int64Array, actions: Int64Array) -> tuple[BoolArray, Float32Array]:
        with running_rules(self._game):
            return _advance(*self._setting, self._rows, self.encodings, self.legal, which, actions)


@kernel
def _advance(
    game: game_calls.CompiledRules,
    start: Int64Array,
    opening_plies: int,
    rng: RandomState,
    rows: Int64Array,
    encodings: Float32Array,
    legal: BoolArray,
    which: Int64Array,
    actions: Int64Array,
) -> tuple[BoolArray, Float32Array]:
    """`VectorEnv.advance`, compiled. The action `OVER` only starts a new game."""
    ended = np.zeros(len(which), np.bool_)
    returns = np.zeros((len(which), game.players), np.float32)
    outcome, choices = np.zeros(game.players), np.zeros(game.action_count, np.int64)
    for index, number in enumerate(which):
        row, position = rows[number], rows[number, POSITION:]
        row[MOVER] = OVER
        if actions[index] != OVER:
            row[MOVER] = game_calls.apply(game, position, actions[index])
            row[STEPS] += 1
            if row[MOVER] == OVER:
                ended[index] = True
                game_calls.returns(game, position, outcome)
                copy_array(outcome, returns[index])
            elif row[STEPS] > game.max_steps:
                raise RuntimeError("it did not end within its `max_steps`")
        while row[MOVER] == OVER:
            copy_array(start, row)
            for _ in range(random_below(rng, opening_plies + 1)):
                count = game_calls.legal_actions(game, position, choices)
                row[MOVER] = game_calls.apply(game, position, choices[random_below(rng, count)])
                if row[MOVER] == OVER:
                    break
        game_calls.encode(game, position, row[MOVER], encodings[number])
        legal[number] = False
        for choice in choices[: game_calls.legal_actions(game, position, choices)]:
            legal[number, choice] = True
    return ended, returns


class PythonEnv:
    """Any game. Chance is drawn here, and simultaneous actors choose in turn, seeing nothing."""

    def __init__(
        self, game: Game, count: int, opening_plies: int, rng: np.random.Generator
    ) -> None:
        self._game, self._random = game, Random(int(rng.integers(2**63)))
        self._teams = teams_of(game)
        # Where moves carry information, random ones would teach a player to read them wrongly.
        self._opening_plies = opening_plies if game.perfect_information else 0
        self.movers = np.zeros(count, np.int64)
        self.encodings = np.zeros((count, prod(game.encoding_shape)), np.float32)
        self.legal = np.zeros((count, game.action_count), np.bool_)
        self.steps: list[list[tuple[State, tuple[int, ...]]]] = [[] for _ in range(count)]
        """Each game's states and actions so far."""
        self._pending: list[list[int]] = [[] for _ in range(count)]
        with running_rules(game):
            self.states = self.positions = [game.start()] * count
            for number in range(count):
                self._restart(number)
                self._encode(number)

    def advance(self, which: Int64Array, actions: Int64Array) -> tuple[BoolArray, Float32Array]:
        ended = np.zeros(len(which), np.bool_)
        returns = np.zeros((len(which), self._game.players), np.float32)
        with running_rules(self._game):
            for index, (number, action) in enumerate(
                zip(which.tolist(), actions.tolist(), strict=True)
            ):
                pending = self._pending[number]
                pending.append(action)
                if len(pending) == len(self.states[number].actors):
                    self._apply(number, tuple(pending))
                    pending.clear()
                if not self.states[number].actors:
                    ended[index] = True
                    returns[index] = team_returns(self.states[number].returns, self._teams)
                    self._restart(number)
                self._encode(number)
        return ended, returns

    def _apply(self, number: int, actions: tuple[int, ...]) -> None:
        """One step, or none if `actions` is empty, and then every step of chance that follows."""
        state, steps = self.states[number], self.steps[number]
        while actions or state.actors == (CHANCE,):
            if len(steps) >= self._game.max_steps:
                raise RuntimeError(f"it did not end within {self._game.max_steps} steps")
            actions = actions or (draw_chance(state, self._random),)
            steps.append((state, actions))
            state, actions = state.apply(*actions), ()
        self.states[number] = state

    def _restart(self, number: int) -> None:
        for _ in range(self._game.max_steps):
            self.states[number], self.steps[number] = self._game.start(), []
            self._apply(number, ())
            for _ in range(self._random.randint(0, self._opening_plies)):
                state = self.states[number]
                choices = map(state.legal_actions, state.actors)
                self._apply(number, tuple(map(self._random.choice, choices)))
            if self.states[number].actors:
                return
        raise RuntimeError("it always ends before any player acts")

    def _encode(self, number: int) -> None:
        state = self.states[number]
        self.movers[number] = mover = state.actors[len(self._pending[number])]
        self.encodings[number] = encode(self._game, state.observe(mover), mover)
        self.legal[number] = False
        self.legal[number, list(state.legal_actions(mover))] = True
