"""SGF: whole games of Go, one or many to a file."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from sgfmill import sgf

from arena.core.errors import InputError
from arena.core.match import Match, Pool, rank
from arena.core.notation import replay_match
from arena.core.stored_games import load_stored_game
from arena.plugins.formats.annotations import annotate, write_comments
from arena.plugins.formats.five_in_a_row import BLACK_WINS, DRAW, WHITE_WINS
from arena.plugins.formats.whole_games import (
    NORMAL,
    forfeit_reason,
    not_replayable,
    standard_moves,
    with_termination,
)
from arena.plugins.games.go.board import GoState, points_in
from arena.plugins.games.go.rules import Go
from arena.records.cells import write_date
from arena.records.format import BadRecord, Item, LoggedMatch, Record, RecordFormat, Skipped
from arena.records.games import find_game
from arena.records.pgn_text import read_date
from arena.records.sgf_text import main_line, parse_game, read_property, split_games

ID, CLOCK, TERMINATION, REASON = "XI", "XC", "XT", "XR"
"""Arena's own properties. SGF's names for those are two letters long."""

_RESULT = re.compile(r"([BW])(?:LACK|HITE)?\s*\+\s*(.?).*")
_DRAWS = ("0", "DRAW", "JIGO")
_UNFINISHED = ("", "?", "VOID")
_TERMINATIONS = {"R": "resigned", "T": "timeout"}
_LETTERS = {termination: letter for letter, termination in _TERMINATIONS.items()}


class Sgf(RecordFormat):
    """The result is the file's own. Moves are kept unless the rules of `go` forbid one."""

    suffixes = (".sgf",)

    def read(self, path: Path, game: str | None) -> Iterator[Item]:
        for line, data in split_games(path):
            try:
                yield _read_game(line, parse_game(data), game)
            except InputError as error:
                yield BadRecord(line, str(error))

    def write(self, out: TextIO, matches: Iterable[LoggedMatch], seats: int) -> None:
        for logged in matches:
            out.write(_write_game(logged).serialise(wrap=None).decode())


def _read_game(line: int, tree: Any, given: str | None) -> Record | Skipped:
    def text(name: str) -> str:
        return unicodedata.normalize("NFC", read_property(tree.root, name, "")).strip()

    if (result := text("RE").upper()) in _UNFINISHED:
        return Skipped()
    if not (won := _RESULT.fullmatch(result)) and result not in _DRAWS:
        raise InputError(f'"{result[:100]}" is not a result. Write B+, W+, 0 or Void.')
    for name in ("PB", "PW"):
        if not text(name):
            raise InputError(f"this game has no {name}, which names a player")
    own = load_stored_game(f"go(size={tree.size}, komi={read_property(tree.root, 'KM', 0.0)})")
    given = str(own) if given == "go" else given
    played = [node.get_raw_move() for node in tree.main_sequence_iter()]
    points = [point.decode(errors="replace") for colour, point in played if colour]
    record = Record(
        line,
        (text("PB"), text("PW")),
        DRAW if not won else BLACK_WINS if won[1] == "B" else WHITE_WINS,
        read_date(text("DT")[:10]),
        label=" ".join([text("EV"), text("RO"), text("GN"), *points]),
        game=given or (None if text(ID) else str(own)),
        id=text(ID) or None,
        pool=Pool(str(own), str(own.version), text(CLOCK)),
    )
    rules, returns = find_game(given) if given else own, None
    if isinstance(rules, Go) and rules.size == tree.size and (points or text(TERMINATION)):
        with suppress(InputError):  # Other rules allow suicide, or play on after two passes.
            steps = main_line(tree)
            moves, returns = standard_moves(rules, [move for move, _ in steps])
            record = annotate(record, moves, [comment for _, comment in steps])
    termination = text(TERMINATION) or _TERMINATIONS.get(won[2] if won else "", "")
    agrees = returns is not None and rank(returns) == rank(record.returns)
    if termination == NORMAL or (agrees and not termination):
        return record
    return with_termination(record, termination, text(REASON))


def _write_game(logged: LoggedMatch) -> Any:
    match = logged.match
    game = find_game(match.pool.game)
    if not isinstance(game, Go):
        raise InputError(
            f"SGF holds games of go(size=…, komi=…), not of {match.pool.game}. "
            "Choose those with --game, or export another format."
        )
    tree = sgf.Sgf_game(game.size, "UTF-8")
    end = _add_moves(tree, game, match) if match.moves is not None else None
    date = None if match.played_at is None else write_date(match.played_at).date()
    properties = {
        "RU": "Chinese",
        "EV": next(iter(logged.tournaments), ""),
        "DT": date.isoformat() if date else "",
        "PB": logged.labels[0],
        "PW": logged.labels[1],
        "RE": _write_result(match, end),
        ID: match.id,
        CLOCK: match.pool.clock,
        TERMINATION: match.termination if end else "",
        REASON: forfeit_reason(match),
    }
    tree.root.set("KM", game.komi)
    for name, value in properties.items():
        if value:
            tree.root.set(name, value)
    return tree


def _add_moves(tree: Any, game: Go, match: Match) -> GoState:
    """Returns the last position."""
    try:
        end = replay_match(match)[1].states[-1]
    except InputError as error:
        raise not_replayable(match, error) from error
    assert isinstance(end, GoState)
    if any(end.setup) or end.first_player:
        black, white = ([divmod(p, game.size) for p in points_in(side)] for side in end.setup)
        tree.root.set_setup_stones(black, white)
        tree.root.set("PL", "bw"[end.first_player])
    comments = write_comments(match)
    steps = zip(end.moves, comments[len(comments) - len(end.moves) :], strict=True)
    for turn, (action, comment) in enumerate(steps, end.first_player):
        node = tree.extend_main_sequence()
        point = None if action == end.pass_action else divmod(action, game.size)
        node.set_move("bw"[turn % 2], point)
        if comment:
            node.set("C", comment)
    return end


def _write_result(match: Match, end: GoState | None) -> str:
    if match.ranks[0] == match.ranks[1]:
        return "Void" if match.at_fault else "0"
    if end and match.termination == NORMAL:
        margin = f"{abs(end.score()):g}"
    else:
        margin = _LETTERS.get(match.termination, "F" if match.at_fault else "")
    return f"{'BW'[match.ranks.index(0)]}+{margin}"
