"""Reading a Kalah board from text. North's holes run from right to left, as they are drawn:

  4 4 4              0 4 4 4
0       0     or       4 4 4 0
  4 4 4
"""

import re
from collections.abc import Iterator

from arena.core.errors import InputError
from arena.plugins.games.board_text import split_board
from arena.plugins.games.kalah.board import KalahState, Pie

_SEATING = re.compile(r"\b(north|south) *: *player +([01])\b", re.IGNORECASE)
_NUMBER = re.compile(r"(?<![0-9])-?[0-9]+(?:\.[0-9]+)?")
_SIDE = re.compile(r"\b(north|south|stores?)\b", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{2}")
_MAX_DIGITS = 6


def read_board(start: KalahState, text: str, player: int | None) -> KalahState | list[int]:
    """The moves that lead from `start` to a board in the opening, or else the position.

    What the text says of the turn overrides `player`.
    """
    lines, mover = split_board(text)
    seated = _SEATING.search("\n".join(lines))
    swapped = seated is not None and (seated[1].lower() == "south") == (seated[2] == "1")
    north, south = _read_sides(start, [_SEATING.sub("", line) for line in lines])
    pits = north + south if swapped else south + north
    if mover is not None:
        seats = {"south": int(swapped), "north": int(not swapped), "player 0": 0, "player 1": 1}
        if mover not in seats:
            raise InputError(f'write "South to move" or "North to move", not "{mover}"')
        player = seats[mover]
    if not (any(north[:-1]) and any(south[:-1])):
        raise InputError("the game is over: one side has no seeds in its holes")
    # Only in the opening does the pie rule matter, and there the moves can be told.
    for actions, last in _openings(start):
        if (last.pits, last.swapped) == (pits, swapped) and player in (None, *last.actors):
            return actions
    if player not in (0, 1):
        raise InputError(
            'the board does not say who moves. Add the line "South to move" or "North to move", '
            "or give --player 0 or 1."
        )
    return KalahState(pits, (player,), Pie.DONE, swapped)


def _openings(start: KalahState) -> Iterator[tuple[list[int], KalahState]]:
    yield [], start
    for hole in start.legal_actions(0):
        yield [hole], (after := start.apply(hole))
        if after.pie is Pie.OFFERED and after.actors:
            yield [hole, start.holes], after.apply(start.holes)


def _read_sides(start: KalahState, lines: list[str]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """North's pits and South's, each in sowing order."""
    holes = start.holes
    lines = [line for line in lines if not _WORD.search(_SIDE.sub("", line))]
    lines = [line for line in lines if _NUMBER.search(line)]
    rows = [[_count(word) for word in _NUMBER.findall(line)] for line in lines]
    names = list(range(1, holes + 1))
    if len(rows) > 3 and rows[0] == names[::-1] and rows[-1] == names:
        lines, rows = lines[1:-1], rows[1:-1]
    if [*map(len, rows)] not in ([holes, 2, holes], [holes + 1, holes + 1]):
        found = ", ".join(str(len(row)) for row in rows[:8]) or "none"
        raise InputError(
            f"a Kalah board has three lines: North's {holes} holes, the two stores, and "
            f"South's {holes} holes. These lines have so many numbers: {found}."
        )
    if "south" in lines[0].lower() or "north" in lines[-1].lower():
        raise InputError("North's holes go on the first line, from right to left, and South's last")
    gaps = [len(gap.strip()) for gap in _NUMBER.split(lines[0])[1:-1]]
    if len(rows) == 2 and gaps[-1] > gaps[0]:  # The last number is set apart, as a store would be.
        raise InputError("North's line runs from right to left, so its store comes first")
    if len(rows) == 3:
        rows = [[rows[1][0], *rows[0]], [*rows[2], rows[1][1]]]
    north, south = tuple(reversed(rows[0])), tuple(rows[1])
    if (total := sum(north + south)) != sum(start.pits):
        raise InputError(
            f"the board has {total} seeds, and the game has {sum(start.pits)}. "
            "Check the counts, and the game's seeds."
        )
    return north, south


def _count(word: str) -> int:
    whole, _, fraction = word.partition(".")
    if whole.startswith("-") or fraction.strip("0") or len(whole) > _MAX_DIGITS:
        raise InputError(f'"{word[:20]}" is not a number of seeds')
    return int(whole)
