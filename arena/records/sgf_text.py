"""The games in an SGF file, with their moves in the notation of `go`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sgfmill import sgf, sgf_grammar

from arena.core.errors import InputError
from arena.core.notation import setup_move
from arena.core.text import open_text
from arena.records.go_notation import COLUMNS, PASS, point_name, write_setup

GO = 1
"""SGF's number for the game."""


def split_games(path: Path) -> Iterator[tuple[int, bytes]]:
    """Each game's first line number and its text."""
    with open_text(path, errors="surrogateescape") as file:
        data = file.read().encode(errors="surrogateescape")
    line, position = 1, 0
    while True:
        tokens, end = sgf_grammar.tokenise(data, position)
        if not tokens:
            return
        start = data.index(b"(", position)
        yield line + data.count(b"\n", position, start), data[start:end]
        line, position = line + data.count(b"\n", position, end), end


def parse_game(data: bytes) -> Any:
    """An `sgfmill.sgf.Sgf_game`."""
    # Many files are UTF-8 and do not say so, or still declare what they were converted from.
    is_utf8 = data.decode(errors="ignore").encode() == data
    try:
        game = sgf.Sgf_game.from_bytes(data, "UTF-8" if is_utf8 else None)
    except (ValueError, LookupError) as error:
        raise InputError(f"this game is not valid SGF: {error}") from error
    if read_property(game.root, "GM", GO) != GO:
        raise InputError(f"this game is not Go, which is GM[{GO}]")
    if game.size > len(COLUMNS):
        raise InputError(f"its board is over {len(COLUMNS)} points a side")
    return game


def read_property(node: Any, name: str, default: Any) -> Any:
    """A property's value, or the default if it is missing or empty."""
    try:
        return node.get(name) if node.has_property(name) and node.get_raw(name) else default
    except ValueError:
        written = node.get_raw(name).decode(errors="replace")
        raise InputError(f"{name}[{written[:100]}] cannot be read") from None


def main_line(game: Any) -> list[tuple[str, str]]:
    """Each move and its comment. Set-up stones, or a first move by White, make a set-up move."""
    size = game.size
    line: list[tuple[str, str]] = []
    colours: list[str] = []
    stones: dict[str, set[int]] = {"AB": set(), "AW": set(), "AE": set()}
    player = None
    for node in game.main_sequence_iter():
        if node.has_setup_stones() and line:
            raise InputError(f"stones are set up after move {len(line)}")
        for name, points in stones.items():
            points.update(row * size + column for row, column in read_property(node, name, ()))
        player = read_property(node, "PL", player) if not line else player
        if colour := node.get_raw_move()[0]:
            place = read_property(node, colour.upper(), None)
            move = PASS if place is None else point_name(place[0] * size + place[1], size)
            if colours[-1:] == [colour]:
                raise InputError(f"move {len(line) + 1}: {move} is played out of turn")
            colours.append(colour)
            line.append((move, read_property(node, "C", "")))
    black, white = (stones[name] - stones["AE"] for name in ("AB", "AW"))
    has_handicap = read_property(game.root, "HA", 0) > 1
    first = colours[0] if colours else player or "bw"[has_handicap]
    if black or white or first == "w":
        line.insert(0, (setup_move(write_setup(black, white, "bw".index(first), size)), ""))
    return line
