"""Reading a Kalah board from text. North's holes run from right to left, as they are drawn:

  4 4 4              0 4 4 4
0       0     or       4 4 4 0
  4 4 4
"""

import re
from collections.abc import Iterator

from arena.core.errors import InputError
from arena.core.notation import Line
from arena.plugins.games.kalah.rules import Kalah, KalahState, Pie

_SEATING = re.compile(r"\b(north|south) *: *player +([01])\b", re.IGNORECASE)
_NUMBER = re.compile(r"(?<![0-9])-?[0-9]+(?:\.[0-9]+)?")
_SIDE = re.compile(r"\b(north|south|stores?)\b", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{2}")
_MAX_DIGITS = 6


def read_kalah(game: Kalah, lines: list[str], mover: str | None, player: int | None) -> Line:
    """`mover` is what the text says of the turn, and `player` what the caller does."""
    seated = _SEATING.search("\n".join(lines))
    swapped = seated is not None and (seated[1].lower() == "south") == (seated[2] == "1")
    north, south = _read_sides(game, [_SEATING.sub("", line) for line in lines])
    pits = north + south if swapped else south + north
    if mover is not None:
        seats = {"south": int(swapped), "north": int(not swapped), "player 0": 0, "player 1": 1}
        if mover not in seats:
            raise InputError(f'write "South to move" or "North to move", not "{mover}"')
        player = seats[mover]
    if not (any(north[:-1]) and any(south[:-1])):
        raise InputError("the game is over: one side has no seeds in its holes")
    # Only in the opening does the pie rule matter, and there the moves can be told.
    for line in _openings(game):
        last = line.states[-1]
        assert isinstance(last, KalahState)
        if (last.pits, last.swapped) == (pits, swapped) and player in (None, *last.actors):
            return line
    if player not in (0, 1):
        raise InputError(
            'the board does not say who moves. Add the line "South to move" or "North to move", '
            "or give --player 0 or 1."
        )
    return Line((KalahState(pits, (player,), Pie.DONE, swapped),), ())


def _openings(game: Kalah) -> Iterator[Line]:
    start = game.start()
    yield Line((start,), ())
    for hole in start.legal_actions(0):
        after = start.apply(hole)
        yield Line((start, after), ((hole,),))
        if after.pie is Pie.OFFERED and after.actors:
            yield Line((start, after, after.apply(game.holes)), ((hole,), (game.holes,)))


def _read_sides(game: Kalah, lines: list[str]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """North's pits and South's, each in sowing order."""
    holes = game.holes
    lines = [line for line in lines if not _WORD.search(_SIDE.sub("", line))]
    lines = [line for line in lines if _NUMBER.search(line)]
    rows = [[_count(word) for word in _NUMBER.findall(line)] for line in lines]
    names = list(range(1, holes + 1))
    if len(rows) > 3 and rows[0] == names[::-1] and rows[-1] == names:
        lines, rows = lines[1:-1], rows[1:-1]
    if [*map(len, rows)] not in ([holes, 2, holes], [holes + 1, holes + 1]):
        found = ", ".join(str(len(row)) for row in rows[:8]) or "none"
        raise InputError(
            f"a board of {game} has three lines: North's {holes} holes, the two stores, and "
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
    if (total := sum(north + south)) != 2 * holes * game.seeds:
        raise InputError(
            f"the board has {total} seeds, and {game} has {2 * holes * game.seeds}. "
            "Check the counts, and the game's seeds."
        )
    return north, south


def _count(word: str) -> int:
    whole, _, fraction = word.partition(".")
    if whole.startswith("-") or fraction.strip("0") or len(whole) > _MAX_DIGITS:
        raise InputError(f'"{word[:20]}" is not a number of seeds')
    return int(whole)
