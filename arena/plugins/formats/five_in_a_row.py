"""Replaying the Gomoku and Renju games that `.psq` and `.rif` files hold."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.core.errors import InputError, located
from arena.core.match import Forfeit
from arena.plugins.games.five_in_a_row.board import EMPTY, BoardState
from arena.plugins.games.five_in_a_row.game import BoardGame
from arena.plugins.games.five_in_a_row.renju import RenjuState

Returns = tuple[float, ...]

BLACK_WINS, DRAW, WHITE_WINS = (1.0, -1.0), (0.0, 0.0), (-1.0, 1.0)
ADJUDICATED = "adjudicated"
"""The termination of a game that ended by resignation, on time or by agreement."""


@dataclass(frozen=True, slots=True)
class Replayed:
    moves: list[str]
    """The legal ones."""
    returns: Returns | None
    """None if the board does not decide the game."""
    termination: str
    forfeits: tuple[Forfeit, ...] = ()


def replay_stones(game: BoardGame, points: Sequence[str]) -> Replayed:
    """Play a game through. Its last move alone may be illegal, and then loses it."""
    state = game.start()
    assert isinstance(state, BoardState)
    moves: list[str] = []
    for number, text in enumerate(points, 1):
        with located(f"move {number}"):
            point = game.parse_action(text)
            name = game.format_action(point)
            if not state.actors:
                raise InputError(f"{name} comes after the end of the game")
            # Asking about one point is far quicker than listing Black's legal moves.
            taken = state.board[point] != EMPTY
            if taken or (isinstance(state, RenjuState) and not state.allows(point)):
                fault = f"{name}, which is {'taken' if taken else 'forbidden'}"
                if number < len(points):
                    raise InputError(f"play goes on after {fault}")
                mover = state.actors[0]
                forfeit = Forfeit(mover, "illegal", f"played {fault}")
                return Replayed(moves, BLACK_WINS if mover else WHITE_WINS, "illegal", (forfeit,))
        state = state.apply(point)
        moves.append(name)
    if state.actors:
        return Replayed(moves, None, ADJUDICATED)
    return Replayed(moves, tuple(map(float, state.returns)), "normal")
