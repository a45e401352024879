"""Turning stored decisions into examples for a network, by replaying each game up to its move."""

from math import prod

import numpy as np

from arena.core.arrays import Int64Array
from arena.core.errors import running_rules
from arena.core.game import Game
from arena.core.game_properties import can_run_compiled
from arena.learning.data.examples import Examples
from arena.learning.data.trajectory import Flags
from arena.models.inference import Floats, encode, return_scale
from arena.search.jit import game_calls
from arena.search.jit.decorators import inner_kernel, kernel


class Demonstrations:
    """Examples whose policy is the move that was played, and whose value is how the game ended."""

    def __init__(self, game: Game, actions: Int64Array) -> None:
        self._game, self._actions = game, actions
        self._compiled = None
        if can_run_compiled(game, "encode"):
            self._compiled = game_calls.link(game), game.kernels().pack(game.start())

    def examples(self, decisions: np.ndarray) -> Examples:
        game, count = self._game, len(decisions)
        encodings = np.zeros((count, prod(game.encoding_shape)), np.float32)
        legal = np.zeros((count, game.action_count), np.bool_)
        with running_rules(game):
            if self._compiled is None:
                self._show(decisions, encodings, legal)
            else:
                _show_compiled(*self._compiled, self._actions, decisions, encodings, legal)
        policies = np.zeros(legal.shape, np.float32)
        policies[np.arange(count), decisions["action"]] = 1
        return Examples(encodings, legal, policies, decisions["result"] / return_scale(game))

    def _show(self, decisions: np.ndarray, encodings: Floats, legal: Flags) -> None:
        for row, (start, end, mover, _, _) in enumerate(decisions.tolist()):
            state, line = self._game.start(), self._actions[start:end].tolist()
            while line:
                step, line = line[: len(state.actors)], line[len(state.actors) :]
                state = state.apply(*step)
            encodings[row] = encode(self._game, state.observe(mover), mover)
            legal[row, list(state.legal_actions(mover))] = True


@inner_kernel
def set_up(
    game: game_calls.CompiledRules, start: Int64Array, line: Int64Array, position: Int64Array
) -> None:
    """Make `position` the one that a line of play leads to."""
    game_calls.copy_position(start, position)
    for action in line:
        game_calls.apply(game, position, action)


@kernel
def _show_compiled(
    game: game_calls.CompiledRules,
    start: Int64Array,
    actions: Int64Array,
    decisions: np.ndarray,
    encodings: Floats,
    legal: Flags,
) -> None:
    position, choices = start.copy(), np.zeros(game.action_count, np.int64)
    for row, decision in enumerate(decisions):
        set_up(game, start, actions[decision.start : decision.end], position)
        game_calls.encode(game, position, decision.mover, encodings[row])
        for choice in choices[: game_calls.legal_actions(game, position, choices)]:
            legal[row, choice] = True
