"""Piskvork's `.psq`, in which Gomocup publishes its games: one game a file."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import Path
from string import ascii_lowercase

from arena.core.errors import InputError
from arena.core.specs import Spec, parse_spec
from arena.plugins.formats.five_in_a_row import (
    BLACK_WINS,
    DRAW,
    OFF_THE_BOARD,
    WHITE_WINS,
    Replayed,
    replay_stones,
)
from arena.plugins.games.five_in_a_row.board import MAX_SIZE, BoardGame
from arena.records.files import read_lines
from arena.records.format import BadRecord, Item, Record, RecordFormat
from arena.records.games import find_game

MAX_LINES = 2 * MAX_SIZE**2
RESULT_BY_ENDING = {"_1": BLACK_WINS, "_2": WHITE_WINS, "_0": DRAW}

_HEADER = re.compile(r"piskvorky\s+([0-9]{1,3})x\1\b", re.IGNORECASE)
_MOVE = re.compile(r"([0-9]{1,3})\s*,\s*([0-9]{1,3})(?:\s*,\s*(-?[0-9]{1,12}))?")
_NOT_A_NAME = re.compile(r"-1|[0-9]|-?[0-9]+\s*,.*")


class Psq(RecordFormat):
    """The board decides the game, or else the file's name. The footer's digit is no guide."""

    suffixes = (".psq",)

    def read(self, path: Path, game: str | None) -> Iterator[Item]:
        numbered = enumerate(map(str.strip, read_lines(path)), 1)
        lines = dict(islice(((number, text) for number, text in numbered if text), MAX_LINES))
        try:
            yield _read_game(lines, path.stem, game)
        except _BadLineError as error:
            yield BadRecord(*error.args)


class _BadLineError(Exception):
    """Carries a line's number and its problem."""


def _read_game(lines: dict[int, str], stem: str, given: str | None) -> Record:
    numbers, texts = [*lines, max(lines, default=0) + 1], list(lines.values())
    if not (header := _HEADER.match(texts[0] if texts else "")):
        raise _BadLineError(numbers[0], 'it should start as in "Piskvorky 15x15, 11:11, 0"')
    size = int(header[1])
    moves = [move for move in takewhile(bool, map(_MOVE.fullmatch, texts[1:])) if move]
    end = 1 + len(moves)
    names, footer = texts[end : end + 2], " ".join(texts[end + 2 :]).lower()
    if len(names) < 2 or any(map(_NOT_A_NAME.fullmatch, names)):
        raise _BadLineError(
            numbers[end], "expected a move as x,y,milliseconds, or the two players' names"
        )
    for number, move in zip(numbers[1:], moves, strict=False):
        if not all(1 <= int(part) <= min(size, MAX_SIZE) for part in move.group(1, 2)):
            raise _BadLineError(number, f"{move[1]},{move[2]} is off the {size}x{size} board")
    points = [f"{ascii_lowercase[int(move[1]) - 1]}{int(move[2])}" for move in moves]
    try:
        game = _name_game(given, size, footer)
        rules = find_game(game)
        if isinstance(rules, BoardGame) and rules.size != size:
            raise InputError(f"its board is {size}x{size}, which is not that of {rules}")
        # Under another name its moves are not kept, but the board still says who won.
        board = rules if isinstance(rules, BoardGame) else find_game(_name_game(None, size, footer))
        assert isinstance(board, BoardGame)
        played = _decide(board, points, RESULT_BY_ENDING.get(stem[-2:]))
    except InputError as error:
        raise _BadLineError(numbers[0], str(error)) from error
    assert played.returns is not None
    kept = played.moves if board is rules else []
    return Record(
        numbers[0],
        tuple(names),
        played.returns,
        label=" ".join(f"{point}/{move[3]}" for point, move in zip(points, moves, strict=True)),
        game=game,
        moves=kept or None,
        seconds=[max(0, int(move[3] or 0)) / 1000 for move in moves[: len(kept)]],
        termination=played.termination,
        forfeits=played.forfeits,
    )


def _name_game(given: str | None, size: int, footer: str) -> str:
    """The game that the user named, or the footer's league, on the header's board."""
    if given is None:
        given = "renju" if "renju" in footer else f"gomoku(exact={'standard' in footer})"
    if not isinstance(find_game(given), BoardGame):
        return given
    spec = parse_spec(given)
    return str(Spec(spec.target, options={"size": size, **spec.options}))


def _decide(game: BoardGame, points: list[str], by_name: tuple[float, ...] | None) -> Replayed:
    try:
        played = replay_stones(game, points)
    except InputError as error:
        raise InputError(f"as {game}, {error}. Name its rules with --game.") from error
    if played.returns is not None:
        return played
    if by_name is None:
        raise InputError(
            f"as {game}, the board does not decide this game. "
            "End the file's name with _1 if Black won, _2 if White won, or _0 for a draw."
        )
    return Replayed(played.moves, by_name, OFF_THE_BOARD)
