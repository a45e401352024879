"""The Universal Chess Interface."""

import re
from math import inf, log, tanh
from typing import TYPE_CHECKING, Any, cast

from arena.core.agent import Decision, Turn, full_clocks
from arena.core.errors import InputError
from arena.core.game import Game, Step
from arena.core.limits import DEFAULT_MOVE_SECONDS, Limits
from arena.core.seat import Fault
from arena.core.specs import parse_spec
from arena.plugins.engines.connection import EngineProcess
from arena.plugins.engines.settings import Settings
from arena.plugins.engines.uci_options import read_option, set_options
from arena.plugins.games.chess.actions import ACTIONS

if TYPE_CHECKING:
    from arena.plugins.games.chess.position import ChessState
    from arena.plugins.games.chess.rules import Chess

START_FEN = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
UNTIMED_SECONDS = 1.0
"""A move's time when nothing else limits the search."""
TIME_SHARE = 0.9
"""Of a move's time and margin. An engine stops at `movetime`, and so answers just after it."""
VALUE_PER_CENTIPAWN = log(10) / 800
"""A score becomes a `value` as an Elo difference becomes an expected result."""

_NUMBERS = re.compile(r" (cp|mate|depth|nodes) ([-+]?\d{1,18})\b", re.ASCII)
_LINE = re.compile(r" pv((?: [a-h][1-8][a-h][1-8][qrbn]?\b){1,32})")
_OTHER_LINE = re.compile(r" multipv (?!1\b)")


class Uci:
    def __init__(
        self, connection: EngineProcess, game: Game, player: int, limits: Limits, settings: Settings
    ) -> None:
        if parse_spec(str(game)).target != "chess":
            raise InputError(f"the uci protocol plays only chess, not {game}")
        self._connection, self._player, self._limits = connection, player, limits
        self._options = dict(settings.options)
        self._chess960 = cast("Chess", game).chess960
        sizes = {"nodes": settings.nodes, "depth": settings.depth}
        self._go = "go" + "".join(f" {key} {size}" for key, size in sizes.items() if size)
        is_sized, seconds = any(sizes.values()), limits.move_seconds
        if is_sized and seconds == DEFAULT_MOVE_SECONDS:  # It is there only to end a hang.
            seconds = inf
        elif not is_sized and seconds == limits.game_seconds == inf:
            seconds = UNTIMED_SECONDS
        self._move_seconds = min(seconds, TIME_SHARE * (seconds + limits.margin_seconds))

    def handshake(self) -> None:
        if self._connection.is_new:
            self._configure()
        self._connection.send("ucinewgame", "isready")
        while self._connection.receive() != "readyok":
            pass

    def observe(self, step: Step) -> None:
        """Each request holds the whole game, so there is nothing to note."""

    def act(self, turn: Turn) -> Decision:
        state = cast("ChessState", turn.state)
        position = "startpos" if state.start_fen == START_FEN else f"fen {state.start_fen}"
        moves = f" moves {state.uci_moves}" if state.uci_moves else ""
        self._connection.send(f"position {position}{moves}", self._go + self._times(turn))
        receive, exact, bound = self._connection.receive, "", ""
        while not (line := receive()).startswith("bestmove"):
            if "score" in line and _is_main_line(line := " ".join(line.split())):
                if "bound" in line:
                    bound = line
                else:
                    exact = line
        move = "".join(line.split()[1:2])
        if (action := ACTIONS.get(move.lower())) not in turn.legal_actions:
            fen = state.shared_board.fen()
            raise Fault("illegal", f'played "{move[:20]}", which is not legal in {fen}')
        return Decision(action, read_info(exact or bound))

    def finish(self) -> None:
        """The engine learns of the end from the next `ucinewgame`."""

    def _configure(self) -> None:
        self._connection.send("uci")
        lines = iter(self._connection.receive, "uciok")
        offered = list(filter(None, map(read_option, lines)))
        given = next((v for k, v in self._options.items() if k.casefold() == "uci_chess960"), None)
        if given is not None and str(given).lower() != str(self._chess960).lower():
            # Castling is written differently, so each would be an illegal move.
            raise InputError("UCI_Chess960 follows the game, chess(chess960=true). Leave it out.")
        if self._chess960:
            if not any(option.name.casefold() == "uci_chess960" for option in offered):
                raise InputError("its engine cannot play Chess960: it has no option UCI_Chess960")
            if given is None:
                self._options["UCI_Chess960"] = True
        self._connection.send(*set_options(offered, self._options))

    def _times(self, turn: Turn) -> str:
        """The words of `go` that state the clocks."""
        words, left = "", inf
        if self._limits.game_seconds < inf:
            clocks = full_clocks(turn)
            timed = [pair for pair in zip("wb", clocks, strict=True) if pair[1].seconds < inf]
            for side, clock in timed:
                words += f" {side}time {_milliseconds(clock.seconds)}"
            for side, clock in timed:
                words += f" {side}inc {_milliseconds(clock.increment)}" if clock.increment else ""
            left, _, moves_to_go = clocks[self._player]
            words += f" movestogo {moves_to_go}" if moves_to_go else ""
        if self._move_seconds < left:
            words += f" movetime {_milliseconds(self._move_seconds)}"
        return words


def read_info(line: str) -> dict[str, Any] | None:
    """The notes for a move, from an `info` line. A score is from the mover's side."""
    numbers = {key: int(number) for key, number in _NUMBERS.findall(line)}
    info: dict[str, Any] = {}
    if "mate" in numbers:
        info = {"value": 1.0 if numbers["mate"] > 0 else -1.0}
    elif (score := numbers.pop("cp", None)) is not None:
        info = {"value": round(tanh(VALUE_PER_CENTIPAWN * score), 3), "score": score}
    info |= numbers
    if found := _LINE.search(line):
        info["pv"] = found[1][1:]
    return info or None


def _is_main_line(line: str) -> bool:
    """Whether this is a report on the best line, and not a remark or one of several others."""
    return line.startswith("info ") and " string " not in line and not _OTHER_LINE.search(line)


def _milliseconds(seconds: float) -> int:
    # Never 0, which some engines take to mean that there is no clock.
    return max(1, round(1000 * seconds))
