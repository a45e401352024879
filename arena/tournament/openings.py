"""Openings: the moves that are given before the agents take over."""

import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

from arena.core.episode import can_play_randomly, random_actions
from arena.core.errors import InputError, located
from arena.core.game import CHANCE, Game
from arena.core.match import Opening
from arena.core.notation import replay
from arena.core.rng import derive_seed
from arena.core.text import read_text
from arena.tournament.books import FEN_SLASHES, BookFormat, Entries, book_format
from arena.tournament.config import OpeningKeys

ATTEMPTS = 1000
CHECKED_BYTES = 500_000
"""A larger book's openings are replayed only when drawn, so that play starts soon."""
SHUFFLE_ROUNDS = 4

Book = Callable[[int, int], Opening]
"""Gives the opening for a table's seed and a repetition."""


def open_book(game: Game, keys: OpeningKeys, folder: Path) -> Book | None:
    if keys.file is not None and keys.random_plies:
        raise InputError("give either a file or random_plies, not both")
    if keys.file is not None:
        return _file_book(game, folder / keys.file, keys.order, keys.plies)
    if keys.order is not None or keys.plies is not None:
        raise InputError("order and plies are for a file of openings, and none is given")
    if keys.random_plies:
        random_opening(game, keys.random_plies, Random(0))  # Refuse now what cannot be done.
        return lambda table, repetition: random_opening(
            game, keys.random_plies, Random(derive_seed(table, f"opening/{repetition}"))
        )
    return None


def _file_book(game: Game, path: Path, order: str | None, plies: int | None) -> Book:
    if format := book_format(game, path):
        count, opening = _read_book(game, path, format, plies)
    else:
        lines = read_openings(game, path, plies)
        count, opening = len(lines), lines.__getitem__
    if order == "random":
        return lambda table, repetition: opening(shuffled(repetition % count, count, table))
    if order == "sequential" or format:
        return lambda table, repetition: opening(repetition % count)
    # Each table starts somewhere else, so that a short tournament still tries many lines.
    return lambda table, repetition: opening((table + repetition) % count)


def _read_book(
    game: Game, path: Path, format: BookFormat, plies: int | None
) -> tuple[int, Callable[[int], Opening]]:
    """How many openings an EPD, PGN or SGF file holds, and a function that gives each."""
    if not (entries := Entries(format.split(path))):
        raise InputError(f"{path} holds no openings")

    def opening(position: int) -> Opening:
        line, text = entries[position]
        with located(f"{path}: line {line}"):
            return _play(game, format.moves(game, line, text), plies)

    if entries.bytes > CHECKED_BYTES:
        opening(0)  # A book for another game or board fails here.
        return len(entries), opening
    distinct = list(dict.fromkeys(map(opening, range(len(entries)))))
    return len(distinct), distinct.__getitem__


def shuffled(position: int, count: int, seed: int) -> int:
    """What comes at this position when `range(count)` is shuffled, without listing them all.

    It is a Feistel network on a power of two, applied until the result is below `count`.
    """
    bits = (count.bit_length() + 1) // 2
    while True:
        left, right = divmod(position, 1 << bits)
        for step in range(SHUFFLE_ROUNDS):
            left, right = right, left ^ derive_seed(seed, f"shuffle/{step}/{right}") % (1 << bits)
        if (position := left << bits | right) < count:
            return position


def _is_fen(line: str) -> bool:
    first = next(iter(line.split()), "#")
    return first.count("/") >= FEN_SLASHES and first[0].isalnum() and ":" not in first


def read_openings(game: Game, path: Path, plies: int | None = None) -> list[Opening]:
    """The different openings in a file with one move list a line, where `#` starts a comment."""
    openings: dict[Opening, None] = {}
    for number, text in enumerate(read_text(path).split("\n"), 1):
        with located(f"{path}: line {number}"):
            if "epd" in game.book_formats and _is_fen(text):
                raise InputError("this is a FEN. End the file's name in .epd or .fen.")
            if moves := _split(game, text):
                openings[_play(game, moves, plies)] = None
    if not openings:
        raise InputError(f"{path} holds no openings; write one move list a line")
    return list(openings)


def _play(game: Game, moves: Sequence[str], plies: int | None) -> Opening:
    line = replay(game, moves, plies=plies)
    if not line.states[-1].actors:
        raise InputError("the game is already over; shorten or remove this opening")
    return line.actions


def _split(game: Game, text: str) -> list[str]:
    """The moves on a line. Text and arrays may hold commas, and are quoted as in a shell."""
    if game.offers("legal_actions") or type(game).split_moves is not Game.split_moves:
        return game.split_moves(text.partition("#")[0].strip())
    try:
        return shlex.split(text, comments=True)
    except ValueError as error:
        raise InputError(f"{error}. Put a move in quotes if it holds a space or a quote.") from None


def random_opening(game: Game, plies: int, rng: Random) -> Opening:
    """So many random turns, with chance's steps between them, that leave the game unfinished."""
    if not can_play_randomly(game):
        raise InputError(
            f"{game} cannot list or sample its actions, so it has no random plies. "
            "Give a file of openings, or give the game a `sample_action`."
        )
    for _ in range(ATTEMPTS):
        state, steps, left = game.start(), [], plies
        while left and state.actors:
            actions = random_actions(game, state, rng)
            left -= state.actors != (CHANCE,)
            steps.append(actions)
            state = state.apply(*actions)
        if state.actors:
            return tuple(steps)
    raise InputError(f"{game} is over before {plies} random plies; ask for fewer")
