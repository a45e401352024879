"""Piskvork's `.psq`, in which Gomocup publishes its games: one game a file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from pathlib import Path
from string import ascii_lowercase

from arena.core.errors import InputError
from arena.core.match import Forfeit
from arena.core.specs import Spec, parse_spec
from arena.plugins.formats.five_in_a_row import (
    ADJUDICATED,
    BLACK_WINS,
    DRAW,
    WHITE_WINS,
    Replayed,
    Returns,
    replay_stones,
)
from arena.plugins.games.five_in_a_row.board import MAX_SIZE
from arena.plugins.games.five_in_a_row.game import BoardGame
from arena.records.format import BadRecord, Item, Record, RecordFormat
from arena.records.games import find_game
from arena.records.streaming import read_lines

MAX_LINES = 2 * MAX_SIZE**2
RESULT_BY_ENDING = {"_1": BLACK_WINS, "_2": WHITE_WINS, "_0": DRAW}
FAULT_BY_FOOTER = {"15": ("timeout", "ran out of time"), "-2": ("crash", "crashed")}
"""Piskvork's own endings, by which the side to move has lost."""

_HEADER = re.compile(r"piskvorky\s+([0-9]{1,3})x\1\b(?:\s*,[^,]*,\s*([01])\b)?", re.IGNORECASE)
_MOVE = re.compile(r"([0-9]{1,3})\s*,\s*([0-9]{1,3})(?:\s*,\s*(-?[0-9]{1,12}))?")
_NOT_A_NAME = re.compile(r"-1|[0-9]|-?[0-9]+\s*,.*")


class Psq(RecordFormat):
    """The board decides the game, or else a fault in the footer, or else the file's name."""

    suffixes = (".psq",)

    def read(self, path: Path, game: str | None) -> Iterator[Item]:
        numbered = enumerate(map(str.strip, read_lines(path)), 1)
        lines = dict(islice(((number, text) for number, text in numbered if text), MAX_LINES))
        try:
            written = _parse(lines)
            yield _read_game(written, RESULT_BY_ENDING.get(path.stem[-2:]), game)
        except _BadLineError as error:
            yield BadRecord(*error.args)
        except InputError as error:
            yield BadRecord(min(lines), str(error))


@dataclass(frozen=True, slots=True)
class _WrittenGame:
    """What a file says, before any rules are applied."""

    line: int
    size: int
    names: tuple[str, ...]
    second_starts: bool
    points: list[str]
    milliseconds: list[str | None]
    caro: bool
    fault: tuple[str, str] | None
    """A termination and its reason."""
    footer: str


class _BadLineError(Exception):
    """Carries a line's number and its problem."""


def _parse(lines: dict[int, str]) -> _WrittenGame:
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
    return _WrittenGame(
        numbers[0],
        size,
        tuple(names),
        second_starts=header[2] == "1",
        points=[f"{ascii_lowercase[int(move[1]) - 1]}{int(move[2])}" for move in moves],
        milliseconds=[move[3] for move in moves],
        caro="caro" in footer,
        fault=FAULT_BY_FOOTER.get(footer.partition(" ")[0]),
        footer=footer,
    )


def _read_game(written: _WrittenGame, by_name: Returns | None, given: str | None) -> Record:
    record = former = _record(written, by_name, given)
    if written.second_starts or written.caro or written.fault:
        with suppress(InputError):  # Release 0.1.0 knew of none of the three.
            plain = replace(written, second_starts=False, caro=False, fault=None)
            former = _record(plain, by_name, given)
    # Set even if equal, so that another game's former reading is not taken for this one.
    return replace(record, former=former)


def _record(written: _WrittenGame, by_name: Returns | None, given: str | None) -> Record:
    game = _name_game(given, written)
    rules = find_game(game)
    if isinstance(rules, BoardGame):
        if rules.size != written.size:
            raise InputError(f"its board is {written.size}x{written.size}, unlike that of {rules}")
        played = _replay(rules, written.points)
    elif written.caro:
        # Its rules differ on which five wins, but any empty point may be played.
        played = Replayed(list(dict.fromkeys(written.points)), None, ADJUDICATED)
    else:
        # Under another name its moves are not kept, but the board still says who won.
        board = find_game(_name_game(None, written))
        assert isinstance(board, BoardGame)
        played = replace(_replay(board, written.points), moves=[])
    returns, termination, forfeits = played.returns, played.termination, played.forfeits
    if returns is None and written.fault:
        mover, (termination, reason) = len(written.points) % 2, written.fault
        returns = BLACK_WINS if mover else WHITE_WINS
        forfeits = (Forfeit(mover, termination, reason),)
    if not (returns := returns or by_name):
        raise InputError(
            f"as {game}, the board does not decide this game. "
            "End the file's name with _1 if Black won, _2 if White won, or _0 for a draw."
        )
    timed = zip(written.points, written.milliseconds, strict=True)
    return Record(
        written.line,
        written.names[::-1] if written.second_starts else written.names,
        returns,
        label=" ".join(f"{point}/{time}" for point, time in timed),
        game=game,
        moves=played.moves or None,
        seconds=[max(0, int(ms or 0)) / 1000 for ms in written.milliseconds[: len(played.moves)]],
        termination=termination,
        forfeits=forfeits,
    )


def _name_game(given: str | None, written: _WrittenGame) -> str:
    """The game that the user named, or the footer's league, on the header's board."""
    size, footer = written.size, written.footer
    if given is None:
        if written.caro:
            return f"caro(size={size})"
        given = "renju" if "renju" in footer else f"gomoku(exact={'standard' in footer})"
    if not isinstance(find_game(given), BoardGame):
        return given
    spec = parse_spec(given)
    return str(Spec(spec.target, options={"size": size, **spec.options}))


def _replay(game: BoardGame, points: list[str]) -> Replayed:
    try:
        return replay_stones(game, points)
    except InputError as error:
        raise InputError(f"as {game}, {error}. Name its rules with --game.") from error
