"""Go as a game: its notation, encoding and drawings."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from arena.core.errors import InputError
from arena.core.game import SETUP, Game, State
from arena.core.notation import setup_move, setup_position
from arena.plugins.games.go import drawing
from arena.plugins.games.go.board import GoState, as_bits, grid_of
from arena.plugins.games.grid import grid
from arena.records.go_notation import (
    COLUMNS,
    PASS,
    point_name,
    read_point,
    read_setup,
    write_setup,
)

if TYPE_CHECKING:
    from arena.core.arrays import Float32Array, IntpArray

MIN_SIZE, MAX_SIZE = 2, len(COLUMNS)
MAX_KOMI = MAX_SIZE**2
PLANES = 5


class Go(Game):
    """Two passes end the game, and every stone then on the board is alive. Suicide is illegal."""

    actions_are_cells = True
    book_formats = ("sgf",)
    colours = ("black", "white")
    max_steps = 100_000
    zero_sum = True

    def __init__(self, size: int = 19, komi: float = 7.5) -> None:
        if not MIN_SIZE <= size <= MAX_SIZE:
            raise InputError(f"size should be from {MIN_SIZE} to {MAX_SIZE}, not {size}")
        if not abs(komi) <= MAX_KOMI:
            raise InputError(f"komi should be from -{MAX_KOMI} to {MAX_KOMI}, not {komi}")
        self.size, self.komi = size, komi
        self.action_count = size * size + 1
        self.encoding_shape = (size, size, PLANES)

    def describe(self) -> str:
        return (
            f"The game is Go, on a board of {self.size} by {self.size}. Player 0 is Black (X) and "
            "moves first, and player 1 is White (O). In turn, each puts a stone on an empty point, "
            "or passes. A group with no empty point beside it is captured. Suicide is illegal, as "
            "is a move that repeats an earlier position. Two passes in a row end the game. Each "
            "side then scores its stones on the board, all of which count as alive, and the empty "
            f"points that reach only them. White adds {self.komi:g}, and the higher score wins. A "
            "move is pass, or a column's letter and a row's number: A1 is the bottom left, and "
            "there is no column I."
        )

    def start(self) -> GoState:
        return GoState(self.size, self.komi)

    def format_action(
        self, action: int | str, state: State | None = None, player: int | None = None
    ) -> str:
        if isinstance(action, str):
            return setup_move(action)
        return PASS if action == self.size**2 else point_name(action, self.size)

    def parse_action(self, text: str, state: State | None = None, player: int | None = None) -> Any:
        text = text.strip()
        if text.startswith(SETUP) and state in (None, self.start()):
            return self._checked_setup(setup_position(text))
        return self.size**2 if text.lower() == PASS else read_point(text, self.size)

    def encode(self, observation: GoState, player: int) -> Float32Array:
        """Planes of the player's stones, the rival's, the points that the mover may play, whether
        the player is White, and whether the last move was a pass."""
        import numpy as np

        board = np.frombuffer(observation.board.encode(), "S1")
        planes = np.zeros((self.size**2, PLANES), np.float32)
        planes[:, player], planes[:, 1 - player] = board == b"X", board == b"O"
        planes[list(observation.legal_actions(observation.mover)[:-1]), 2] = 1
        planes[:, 3:] = player, observation.moves[-1:] == (observation.pass_action,)
        return planes.reshape(self.encoding_shape)

    def symmetries(self) -> list[tuple[IntpArray, IntpArray]]:
        import numpy as np

        images = grid.square_symmetries(self.size, PLANES)
        return [(cells, np.append(points, self.size**2)) for cells, points in images]

    def draw(self, state: GoState, viewer: int | None = None) -> str:
        return drawing.as_text(state)

    def draw_svg(self, state: GoState, viewer: int | None = None) -> str:
        return drawing.as_svg(state)

    def _checked_setup(self, text: str) -> str:
        black, white, player = read_setup(text, self.size)
        blacks, whites, without_liberties = (
            as_bits(black),
            as_bits(white),
            grid_of(self.size).without_liberties,
        )
        if blacks & whites:
            raise InputError("the position has stones of both colours on one point")
        if without_liberties(blacks, whites) or without_liberties(whites, blacks):
            raise InputError("the position has stones with no liberties")
        return write_setup(black, white, player, self.size)
