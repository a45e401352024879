"""Reading a Connect Four board from text."""

from arena.core.errors import InputError
from arena.plugins.games.connect_four.board import BITS, COLUMNS, NAMES, ROWS, has_four
from arena.plugins.games.grid.parse import game_over, read_grid


def read_moves(text: str) -> list[int]:
    """One order of moves that leads to the board, found by a depth-first search."""
    board = read_grid(text, ROWS, COLUMNS, top_first=True)
    columns = [board[column::COLUMNS].rstrip(".") for column in range(COLUMNS)]
    for name, discs in zip(NAMES, columns, strict=True):
        if "." in discs:
            raise InputError(f"column {name} has a disc above a gap. Write the top row first.")
    bits = [bit for row in BITS for bit in row]
    for mark in "XO":
        if has_four(sum(1 << bit for bit, each in zip(bits, board, strict=True) if each == mark)):
            raise game_over(mark)
    dead_ends: set[tuple[str, ...]] = set()

    def order(left: tuple[str, ...], turn: int) -> list[int] | None:
        if not any(left):
            return []
        for column, discs in enumerate(left):
            after = (*left[:column], discs[1:], *left[column + 1 :])
            if discs.startswith("XO"[turn]) and after not in dead_ends:
                if (rest := order(after, 1 - turn)) is not None:
                    return [column, *rest]
                dead_ends.add(after)
        return None

    if (actions := order(tuple(columns), 0)) is None:
        raise InputError("no game reaches this board: X moves first, and the players take turns")
    return actions
