"""The Gomoku and Renju protocol of Gomocup's manager, Piskvork."""

import re
import sys
from math import inf

from arena.core.agent import Turn
from arena.core.errors import InputError
from arena.core.game import Game, Step
from arena.core.limits import Limits, start_clock
from arena.core.seat import Fault
from arena.plugins.engines.connection import EngineProcess
from arena.plugins.games.five_in_a_row.gomoku import Gomoku
from arena.plugins.games.five_in_a_row.renju import Renju

FREESTYLE, EXACTLY_FIVE, RENJU = 0, 1, 4
OWN, RIVAL = 1, 2
NO_MATCH_CLOCK = 2**31 - 1
"""The `time_left` by which the protocol says that there is no limit."""
UNTIMED_SECONDS = 1.0
"""A move's time when there is no clock. The protocol's 0 would mean "answer at once"."""
TIME_SHARE = 0.9
"""Of the time that it really has. Gomocup tolerates small overruns, and engines count on it."""
ADAPTER_MB = 48
"""This process, which counts towards the engine's memory."""

_POINT = re.compile(r"(-?\d{1,9})\s*,\s*(-?\d{1,9})", re.ASCII)
_SUGGESTION = re.compile(rf"SUGGEST\s+{_POINT.pattern}", re.ASCII | re.IGNORECASE)


class Gomocup:
    def __init__(self, connection: EngineProcess, game: Game, player: int, limits: Limits) -> None:
        if not isinstance(game, Gomoku | Renju):
            raise InputError(f"the gomocup protocol plays only gomoku and renju, not {game}")
        self._connection = connection
        self._size = game.size
        self._rule = RENJU if isinstance(game, Renju) else EXACTLY_FIVE if game.exact else FREESTYLE
        self._player = player
        self._limits = limits
        self._stones: list[tuple[str, int]] = []
        self._known = 0
        """How many of the stones the engine knows of."""

    def handshake(self) -> None:
        self._send(f"START {self._size}")
        while (line := self._connection.receive()).upper() != "OK":
            if line.upper().startswith("ERROR"):
                raise InputError(f"its engine refused a board of size {self._size}: {line}")
            print(line, file=sys.stderr)
        memory_mb, clock = self._limits.memory_mb, start_clock(self._limits).seconds
        memory = max(memory_mb - ADAPTER_MB, memory_mb // 2) * 2**20 if memory_mb else 0
        self._send(
            f"INFO timeout_match {_milliseconds(clock) if clock < inf else 0}",
            f"INFO max_memory {memory}",
            f"INFO rule {self._rule}",
        )

    def observe(self, step: Step) -> None:
        (mover,), (point,) = step
        assert point is not None
        y, x = divmod(point, self._size)
        self._stones.append((f"{x},{y}", OWN if mover == self._player else RIVAL))

    def act(self, turn: Turn) -> int:
        seconds, clock = turn.seconds_left, turn.clocks[self._player]
        self._send(
            f"INFO timeout_turn {_milliseconds(seconds if seconds < inf else UNTIMED_SECONDS)}",
            f"INFO time_left {_milliseconds(clock) if clock < inf else NO_MATCH_CLOCK}",
            *self._position(),
        )
        x, y = self._receive_point()
        self._known = len(self._stones) + 1
        if not (0 <= x < self._size and 0 <= y < self._size):
            raise Fault("illegal", f"answered {x},{y}, which is off the board")
        if (point := y * self._size + x) not in turn.legal_actions:
            why = "taken" if any(f"{x},{y}" == at for at, _ in self._stones) else "forbidden"
            raise Fault("illegal", f"answered {x},{y} ({turn.game.format_action(point)}): {why}")
        return point

    def finish(self) -> None:
        self._send("END")

    def _position(self) -> list[str]:
        """The request for a move, in the shortest form that brings the engine up to date."""
        if not self._stones:
            return ["BEGIN"]
        if len(self._stones) == self._known + 1:
            return [f"TURN {self._stones[-1][0]}"]
        return ["BOARD", *(f"{point},{owner}" for point, owner in self._stones), "DONE"]

    def _receive_point(self) -> tuple[int, int]:
        while not (point := _POINT.fullmatch(line := self._connection.receive())):
            if line.upper().startswith("ERROR"):
                raise Fault("crash", f"its engine answered {line}")
            if suggested := _SUGGESTION.fullmatch(line):  # Its answer to PLAY is the move.
                self._send(f"PLAY {suggested[1]},{suggested[2]}")
            else:  # MESSAGE, DEBUG, or UNKNOWN in answer to an INFO.
                print(line, file=sys.stderr)
        return int(point[1]), int(point[2])

    def _send(self, *lines: str) -> None:
        self._connection.send(*lines, end="\r\n")


def _milliseconds(seconds: float) -> int:
    return min(max(1, int(1000 * TIME_SHARE * seconds)), NO_MATCH_CLOCK)
