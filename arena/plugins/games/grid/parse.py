"""Reading a grid of X and O from text, with or without its coordinates and ruling."""

import re
from string import ascii_lowercase
from typing import NamedTuple

from arena.core.errors import InputError
from arena.plugins.games.board_text import split_board

MARKS = {
    **dict.fromkeys("Xx\N{MULTIPLICATION SIGN}\N{BLACK CIRCLE}", "X"),
    **dict.fromkeys("Oo\N{WHITE CIRCLE}", "O"),
    **dict.fromkeys("._-+\N{MIDDLE DOT}\N{EN DASH}\N{EM DASH}", "."),
}
_SEATS = {"x": 0, "black": 0, "player 0": 0, "o": 1, "white": 1, "player 1": 1}

_SEPARATOR = re.compile(r"[|,;\t\N{BOX DRAWINGS LIGHT VERTICAL}]")
_QUOTES = re.compile(r"""["'\[\]]""")
_RULE = re.compile(r"[-+=:|\s\u2500-\u257f]+")
_WORD = re.compile(r"[^\W\d_xo]{2}|^\s*(#|```)", re.IGNORECASE)
_LABELS = re.compile(r"[\s|]*([0-9]{1,2})[:)]?(?![0-9])(.*?)(?:\1[\s|]*)?")


class _Row(NamedTuple):
    text: str
    label: int | None
    cells: str


def read_grid(text: str, height: int, width: int, top_first: bool = False) -> str:
    """One of "X", "O" and "." for each cell, row by row from the bottom left.

    The top row comes first, unless the rows' numbers say otherwise and `top_first` is false.
    """
    lines, mover = split_board(text)
    lines = [_QUOTES.sub("", line) for line in lines]
    lines = [line for line in lines if line.strip() and not _names_columns(line, width)]
    rows = [_read_row(line, width) for line in lines if not _WORD.search(line)]
    rows = [row for row in rows if len(row.cells) == width or not _is_ruling(row.text)]
    if len(rows) > height:  # Dashes may be empty cells, and are so if the board has room for them.
        rows = [row for row in rows if not _is_ruling(row.text)]
        if len(rows) < height and any("-" in row.cells for row in rows):
            raise InputError(
                "a line of dashes could be ruling or a row. Write empty cells as dots."
            )
    if len(rows) == 1 and len(rows[0].cells) == height * width:
        whole = rows[0]
        rows = [
            whole._replace(cells=whole.cells[start : start + width])
            for start in range(0, height * width, width)
        ]
    _check(rows, height, width, [line for line in lines if _WORD.search(line)])
    labels = [row.label for row in rows]
    rising = list(range(1, height + 1))
    if not top_first and labels not in (rising, rising[::-1], [None] * height):
        raise InputError(f"number every row, from {height} down to 1, or none")
    from_bottom = rows if labels == rising and not top_first else rows[::-1]
    board = "".join(MARKS[cell] for row in from_bottom for cell in row.cells)
    _check_turn(board, mover)
    return board


def game_over(mark: str) -> InputError:
    """The error for a board on which this mark has won."""
    return InputError(f"the game is over: {mark} has won")


def _check_turn(board: str, mover: str | None) -> None:
    first, second = board.count("X"), board.count("O")
    if (turn := first - second) not in (0, 1):
        raise InputError(
            f"the board has {first} X and {second} O. X moves first, so it has as many or one more."
        )
    if mover is not None and _SEATS.get(mover) != turn:
        raise InputError(
            f"it says that {mover.title()} moves, but by the marks {'XO'[turn]} is to move"
        )


def _check(rows: list[_Row], height: int, width: int, words: list[str]) -> None:
    for row in rows:
        shown = row.text.strip()[:80]
        for cell in row.cells:
            if cell not in MARKS or row.label == 0:
                odd = "0" if row.label == 0 else cell
                raise InputError(f'"{odd}" in the row "{shown}" is no mark. Write X, O or a dot.')
        if len(row.cells) != width:
            raise InputError(
                f'the row "{shown}" has {len(row.cells)} cells, not {width}. '
                "Write a dot for each empty cell, and check the game's size."
            )
    if len(rows) != height:
        passed = f' "{words[0].strip()[:80]}" is not a row of X, O and dots.' if words else ""
        raise InputError(f"the board has {len(rows)} rows, not {height}.{passed}")


def _read_row(line: str, width: int) -> _Row:
    labelled = _LABELS.fullmatch(line)
    label, rest = (int(labelled[1]), labelled[2]) if labelled else (None, line)
    fields = ["".join(field.split()) for field in _SEPARATOR.split(rest)]
    cells = "".join(fields)
    if len(cells) != width and all(len(field) <= 1 for field in fields):
        # Blanks between separators are cells. A label or a frame adds a separator that is none.
        if len(fields) > width and (labelled or rest.lstrip().startswith("|")) and not fields[0]:
            del fields[0]
        if len(fields) >= width and not any(fields[width:]):
            cells = "".join(field or "." for field in fields[:width])
    return _Row(line, label, cells)


def _names_columns(line: str, width: int) -> bool:
    names = re.sub(r"[\W_]", "", line).lower()
    numbers = ["".join(map(str, range(first, first + width))) for first in (0, 1)]
    return names in (ascii_lowercase[:width], *numbers)


def _is_ruling(line: str) -> bool:
    """Whether this could be a line between rows, or a spreadsheet's empty row."""
    bare = _SEPARATOR.sub("", line).strip()
    return bool(_RULE.fullmatch(bare)) if bare else "|" not in line
