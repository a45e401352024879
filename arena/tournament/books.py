"""Books of openings in EPD, PGN and SGF, which may be too large to hold or to replay."""

import marshal
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.notation import setup_move
from arena.core.text import open_text
from arena.records import pgn_text, sgf_text

BLOCK = 256
"""How many entries are saved, and read back, together."""
CHUNK_CHARACTERS = 2**16
FEN_SLASHES = 7
MARSHAL_VERSION = 2
"""Later ones look for repeated objects, which takes time."""

Entry = tuple[int, Any]
"""One opening's line number and its text."""


class BookFormat(NamedTuple):
    split: Callable[[Path], Iterator[Entry]]
    moves: Callable[[Game, int, Any], Sequence[str]]
    """The moves of an entry."""


class Entries:
    """A book's entries by position. They are kept in a temporary file, to save memory."""

    def __init__(self, entries: Iterator[Entry]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._offsets, self._count = [0], 0
        while block := list(islice(entries, BLOCK)):
            size = self._file.write(marshal.dumps(block, MARSHAL_VERSION))
            self._offsets.append(self._offsets[-1] + size)
            self._count += len(block)

    @property
    def bytes(self) -> int:
        return self._offsets[-1]

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, position: int) -> Entry:
        block, place = divmod(position, BLOCK)
        start, end = self._offsets[block : block + 2]
        self._file.seek(start)
        entry: Entry = marshal.loads(self._file.read(end - start))[place]
        return entry


def book_format(game: Game, path: Path) -> BookFormat | None:
    """The format that the file's ending names, if the game takes it."""
    name = path.suffix.lower().removeprefix(".").replace("fen", "epd")
    return _FORMATS[name] if name in game.book_formats else None


def _split_epd(path: Path) -> Iterator[Entry]:
    return chain.from_iterable(_epd_chunks(path))


def _epd_chunks(path: Path) -> Iterator[Iterable[Entry]]:
    """A chunk that holds only positions is taken whole, since a book may have millions."""
    first = 1
    with open_text(path) as file:
        while lines := file.readlines(CHUNK_CHARACTERS):
            text, entries = "".join(lines), enumerate(lines, first)
            is_plain = "#" not in text and not any(map(str.isspace, lines))
            if is_plain and text.count("/") == FEN_SLASHES * len(lines):
                yield entries
            else:
                yield _positions(path, entries)
            first += len(lines)


def _positions(path: Path, lines: Iterable[Entry]) -> Iterator[Entry]:
    for number, line in lines:
        if (text := line.strip()) and text[0] != "#":
            if text.count("/") < FEN_SLASHES:
                raise InputError(f'{path}: line {number}: "{text[:100]}" is not a FEN')
            yield number, text


def _epd_moves(game: Game, line: int, text: str) -> list[str]:
    """The position alone, with its counters: a FEN's last two fields, or `hmvc` and `fmvn`."""
    words = text.replace(";", " ").split()
    if len(words) < 4:
        raise InputError("a position needs its board, side to move, castling and en passant fields")
    counters = {"hmvc": "0", "fmvn": "1"}
    for name, word in zip(list(counters), words[4:], strict=False):
        if not word.lstrip("-").isdigit():
            break
        counters[name] = word
    for name in counters.keys() & words[4:-1]:
        counters[name] = words[words.index(name) + 1]
    # Files that were joined end to end may have a byte order mark on any line.
    return [setup_move(" ".join([*words[:4], *counters.values()]).lstrip("\ufeff"))]


def _pgn_moves(game: Game, line: int, text: str) -> list[str]:
    entries = list(pgn_text.read_entries(text.split("\n"), is_book=True, first=line))
    if len(entries) > 1:
        raise InputError("start each game on a line of its own")
    if entries[0].problem:
        raise InputError(entries[0].problem)
    return entries[0].line_of_play()


def _sgf_moves(game: Game, line: int, text: bytes) -> list[str]:
    record = sgf_text.parse_game(text)
    if record.size != getattr(game, "size", record.size):
        raise InputError(f"its board is {record.size}x{record.size}, and the game is {game}")
    return [move for move, _ in sgf_text.main_line(record)]


_FORMATS = {
    "epd": BookFormat(_split_epd, _epd_moves),
    "pgn": BookFormat(pgn_text.split_games, _pgn_moves),
    "sgf": BookFormat(sgf_text.split_games, _sgf_moves),
}
