"""Kalah as a game: its notation, encoding, evaluation and drawings."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from arena.core.errors import InputError
from arena.core.game import Game, State
from arena.core.kernels import Kernels
from arena.plugins.games.kalah.board import KalahState, Pie
from arena.plugins.games.kalah.parse_board import read_board
from arena.plugins.games.render import svg

if TYPE_CHECKING:
    from arena.core.arrays import Float32Array

MAX_HOLES = 15
MAX_SEEDS = 50


class Kalah(Game):
    """Sow seeds round two rows of holes; the larger store wins."""

    actions_are_cells = False
    zero_sum = True

    def __init__(self, holes: int = 7, seeds: int = 7, pie: bool = True) -> None:
        if not (1 <= holes <= MAX_HOLES and 1 <= seeds <= MAX_SEEDS):
            raise InputError(f"kalah takes 1 to {MAX_HOLES} holes of 1 to {MAX_SEEDS} seeds")
        self.holes, self.seeds, self.pie = holes, seeds, pie
        self.action_count = holes + pie
        # A hole's count is one-hot up to a full lap, since where it lands matters more than size.
        self.counts = 2 * holes + 3
        self.encoding_shape = (2 * holes * self.counts + 2 * (holes + 1) + 3,)

    def describe(self) -> str:
        pie = (
            " The very first move gives no extra turn, and the second player may answer it with "
            "swap: the two change sides, and the opener moves next, as North."
        )
        return (
            f"The game is Kalah. Each side has a row of {self.holes} holes, with {self.seeds} "
            "seeds in each at first, and a store on its right. South begins. A move is the number "
            "of one of your holes that has seeds, where hole 1 is the furthest from your store. "
            "Its seeds are sown anticlockwise, one into each hole and into your own store, but "
            "not the opponent's. Ending in your store gives you another turn. Ending in an empty "
            "hole of yours captures that seed and those opposite, provided there are some. Play "
            "stops when either row is empty. Both sides then bank the seeds in their row, and the "
            f"larger store wins.{pie if self.pie else ''}"
        )

    def start(self) -> KalahState:
        side = (self.seeds,) * self.holes + (0,)
        return KalahState(side + side, (0,), Pie.OPENING if self.pie else Pie.DONE)

    def format_action(
        self, action: int, state: State | None = None, player: int | None = None
    ) -> str:
        return "swap" if action == self.holes else str(action + 1)

    def parse_board(self, text: str, player: int | None = None) -> KalahState | list[int]:
        return read_board(self.start(), text, player)

    def encode(self, observation: KalahState, player: int) -> Float32Array:
        """Each hole's count one-hot; each pit's count; the lead in stores; the pie's stage."""
        import numpy as np

        mine, theirs = observation.side(player), observation.side(1 - player)
        holes = np.minimum(mine[:-1] + theirs[:-1], self.counts - 1)
        amounts = np.array([*mine, *theirs, mine[-1] - theirs[-1]]) / (self.holes * self.seeds)
        pie = [observation.pie is Pie.OFFERED, observation.pie is Pie.OPENING]
        return np.concatenate([np.eye(self.counts)[holes].ravel(), amounts, pie], dtype=np.float32)

    def evaluate(self, state: KalahState, player: int) -> float:
        """The lead in stores, and a quarter of the lead in seeds still in play."""
        mine, theirs = state.side(player), state.side(1 - player)
        lead = 3 * (mine[-1] - theirs[-1]) + sum(mine) - sum(theirs)
        return lead / (4 * sum(state.pits))

    def kernels(self) -> Kernels:
        from arena.plugins.games.kalah.kernels import kernels

        return kernels(self.holes, self.seeds)

    def draw(self, state: KalahState, viewer: int | None = None) -> str:
        def row(cells: Iterable[object]) -> str:
            return "    " + "".join(f"{cell:>4}" for cell in cells)

        south, north = state.side(state.swapped), state.side(not state.swapped)
        names = range(1, self.holes + 1)
        return "\n".join(
            [
                row(f"({name})" for name in reversed(names)),
                f"{row(reversed(north[:-1]))}      North: player {int(not state.swapped)}",
                f"{north[-1]:>4}{'    ' * self.holes}{south[-1]:>4}",
                f"{row(south[:-1])}      South: player {int(state.swapped)}",
                row(f"({name})" for name in names),
            ]
        )

    def draw_svg(self, state: KalahState, viewer: int | None = None) -> str:
        width = 60 * self.holes + 152
        shapes = []
        # North's side is South's turned half round the centre of the board.
        for player, turn, name in ((state.swapped, 1, "South"), (not state.swapped, -1, "North")):
            *holes, store = state.side(player)
            for hole, seeds in enumerate(holes):
                x, y = width / 2 + turn * 60 * (hole - (self.holes - 1) / 2), 120 + turn * 32
                shapes.append(svg.shape("circle", cx=x, cy=y, r=26, fill=svg.DARK_WOOD))
                shapes.append(svg.label(x, y, seeds or "", 22, svg.PAPER))
                shapes.append(svg.label(x, y + turn * 38, hole + 1, 12, svg.INK))
                if state.last == player * (self.holes + 1) + hole:
                    shapes.append(svg.last_move(x, y, 27))
            x, colour = width / 2 + turn * (width / 2 - 42), svg.SEATS[player]
            shapes += [
                svg.shape("rect", x=x - 28, y=62, width=56, height=116, rx=28, fill=colour),
                svg.label(x, 120, store, 26, svg.PAPER),
                svg.seat_mark(width / 2 - 70, 120 + turn * 98, player),
                svg.label(width / 2, 120 + turn * 98, f"{name}: player {player:d}", 14, svg.INK),
            ]
        return svg.document(width, 240, svg.WOOD, shapes)
