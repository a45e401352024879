"""Positions from boards that are written as text: as `draw` prints them, or as people type them."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from math import isqrt

from arena.core.errors import InputError
from arena.core.game import Game, State
from arena.core.notation import Line
from arena.plugins.games.connect_four import rules as connect_four
from arena.plugins.games.five_in_a_row.board import EMPTY, STONES, BoardGame, BoardState
from arena.plugins.games.grid.grid import point_name
from arena.plugins.games.grid.parse import read_grid
from arena.plugins.games.kalah.parse_board import read_kalah
from arena.plugins.games.kalah.rules import Kalah
from arena.plugins.games.tic_tac_toe import rules as tic_tac_toe

MAX_CHARACTERS = 20_000
ORDERS_TRIED = 20

_TO_MOVE = re.compile(
    r"\b(x|o|black|white|north|south|player [0-9])(?:'s (?:turn|move)| to (?:move|play))\b"
    r"|\b(?:to move|to play|turn|next) *: *(x|o|black|white|north|south|player [0-9])\b",
    re.IGNORECASE,
)
_SEATS = {"x": 0, "black": 0, "player 0": 0, "o": 1, "white": 1, "player 1": 1}


def read_board(game: Game, text: str, player: int | None = None) -> Line:
    """Legal play that leads to this board or, where none can be told, the position alone.

    `player` is who moves, which a Kalah board does not show.
    """
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"a board takes at most {MAX_CHARACTERS:,} characters, not {len(text):,}")
    text = unicodedata.normalize("NFKC", text)  # Word processors put in ellipses and hard spaces.
    said = _TO_MOVE.search(text)
    mover = (said[1] or said[2]).lower() if said else None
    lines = re.split(r"[\n/]", "\n".join(_TO_MOVE.sub("", text).splitlines()))
    if isinstance(game, Kalah):
        return read_kalah(game, lines, mover, player)
    if isinstance(game, connect_four.ConnectFour):
        line = _drop_discs(game, lines)
    elif isinstance(game, tic_tac_toe.TicTacToe):
        line = _place_stones(game, read_grid(lines, tic_tac_toe.SIZE, tic_tac_toe.SIZE), _has_three)
    elif isinstance(game, BoardGame):
        line = _place_stones(game, read_grid(lines, game.size, game.size), _has_five)
    else:
        raise InputError(f"a board of {game} cannot be read. Give the moves that lead to it.")
    turn = len(line.actions) % 2
    if said and _SEATS.get(str(mover)) != turn:
        raise InputError(f'it says "{said[0]}", but by the marks {STONES[turn]} is to move')
    return line


def _check_counts(board: str) -> None:
    first, second = map(board.count, STONES)
    if first - second not in (0, 1):
        raise InputError(
            f"the board has {first} X and {second} O. X moves first, so it has as many or one more."
        )


def _has_three(game: Game, board: str, player: int) -> bool:
    marks = sum(1 << point for point, mark in enumerate(board) if mark == STONES[player])
    return tic_tac_toe.has_line(marks)


def _has_five(game: Game, board: str, player: int) -> bool:
    start = game.start()
    assert isinstance(start, BoardState)
    state = replace(start, board=board)
    points = (point for point, mark in enumerate(board) if mark == STONES[player])
    return any(state.makes_five(player, point) for point in points)


def _place_stones(game: Game, board: str, has_won: Callable[[Game, str, int], bool]) -> Line:
    """Renju forbids a stone once certain others are there, so a stuck one goes first next time."""
    _check_counts(board)
    for player, stone in enumerate(STONES):
        if has_won(game, board, player):
            raise _won(stone)
    order = [point for point, mark in enumerate(board) if mark != EMPTY]
    for _ in range(ORDERS_TRIED):
        states, played, left = [game.start()], list[tuple[int, ...]](), list(order)
        while left and (point := _next_stone(states[-1], board, left)) is not None:
            states.append(states[-1].apply(point))
            played.append((point,))
            left.remove(point)
        if not left:
            return Line(tuple(states), tuple(played))
        stuck = [point for point in left if board[point] == STONES[len(played) % 2]]
        order = stuck + [point for point in order if point not in stuck]
    where = point_name(stuck[0], isqrt(len(board)))
    raise InputError(f"no order of legal moves was found that puts a stone on {where}")


def _next_stone(state: State, board: str, left: list[int]) -> int | None:
    (mover,) = state.actors
    legal = set(state.legal_actions(mover))
    points = (point for point in left if board[point] == STONES[mover] and point in legal)
    return next((point for point in points if len(left) == 1 or state.apply(point).actors), None)


def _drop_discs(game: Game, lines: list[str]) -> Line:
    width = connect_four.COLUMNS
    board = read_grid(lines, connect_four.ROWS, width, top_first=True)
    columns = [board[column::width].rstrip(EMPTY) for column in range(width)]
    for name, discs in zip(connect_four.NAMES, columns, strict=True):
        if EMPTY in discs:
            raise InputError(f"column {name} has a disc above a gap. Write the top row first.")
    _check_counts(board)
    bits = [bit for row in connect_four.BITS for bit in row]
    for stone in STONES:
        own = sum(1 << bit for bit, mark in zip(bits, board, strict=True) if mark == stone)
        if connect_four.has_four(own):
            raise _won(stone)
    dead_ends: set[tuple[str, ...]] = set()

    def order(left: tuple[str, ...], turn: int) -> list[int] | None:
        if not any(left):
            return []
        for column, discs in enumerate(left):
            after = (*left[:column], discs[1:], *left[column + 1 :])
            if discs.startswith(STONES[turn]) and after not in dead_ends:
                if (rest := order(after, 1 - turn)) is not None:
                    return [column, *rest]
                dead_ends.add(after)
        return None

    if (actions := order(tuple(columns), 0)) is None:
        raise InputError("no game reaches this board: X moves first, and the players take turns")
    states = [game.start()]
    for action in actions:
        states.append(states[-1].apply(action))
    return Line(tuple(states), tuple((action,) for action in actions))


def _won(stone: str) -> InputError:
    return InputError(f"the game is over: {stone} has won")
