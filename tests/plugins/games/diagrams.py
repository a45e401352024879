"""Gomoku and Renju positions for tests."""

from dataclasses import replace

import numpy as np


def position(game, black="", white="", mover=0):
    """A state with stones on these points, whether or not play could reach it."""
    board = ["."] * game.action_count
    for stone, points in (("X", black), ("O", white)):
        for point in points.split():
            board[game.parse_action(point)] = stone
    return replace(game.start(), board="".join(board), actors=(mover,))


def picture(game, rows, mover=0):
    """The same from rows of `X`, `O` and `.`, the top one first."""
    return replace(game.start(), board="".join(reversed(rows.split())), actors=(mover,))


def names(game, actions):
    return {game.format_action(int(action)) for action in actions}


def compiled_legal_actions(game, state):
    kernels, out = game.kernels(), np.zeros(game.action_count, np.int64)
    return tuple(out[: kernels.legal_actions(kernels.pack(state), kernels.options, out)].tolist())


def outcome(game, state, move):
    """The returns after a move, or None if play goes on. The rules and kernels must agree."""
    kernels, action = game.kernels(), game.parse_action(move)
    after, packed, returns = state.apply(action), kernels.pack(state), np.zeros(2)
    actor = kernels.apply(packed, kernels.options, action)
    if after.actors:
        assert after.actors == (actor,)
        return None
    kernels.returns(packed, kernels.options, returns)
    assert actor < 0
    assert tuple(returns) == after.returns
    return after.returns
