"""Finding a legal order of moves for a square board on which marks are placed and stay."""

from math import isqrt

from arena.core.errors import InputError
from arena.core.game import State
from arena.plugins.games.grid.grid import point_name

ORDERS_TRIED = 20


def find_move_order(start: State, board: str) -> list[int]:
    """Actions that lead from `start` to `board`, which has "X", "O" or "." for each point.

    Renju forbids a stone once certain others are there, so a stuck one goes first in the next try.
    """
    order = [point for point, mark in enumerate(board) if mark != "."]
    for _ in range(ORDERS_TRIED):
        state, played, left = start, list[int](), list(order)
        while left and (point := _next_point(state, board, left)) is not None:
            state = state.apply(point)
            played.append(point)
            left.remove(point)
        if not left:
            return played
        stuck = [point for point in left if board[point] == "XO"[len(played) % 2]]
        order = stuck + [point for point in order if point not in stuck]
    where = point_name(stuck[0], isqrt(len(board)))
    raise InputError(f"no order of legal moves was found that puts a stone on {where}")


def _next_point(state: State, board: str, left: list[int]) -> int | None:
    (mover,) = state.actors
    legal = set(state.legal_actions(mover))
    points = (point for point in left if board[point] == "XO"[mover] and point in legal)
    return next((point for point in points if len(left) == 1 or state.apply(point).actors), None)
