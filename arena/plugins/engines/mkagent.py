"""The Kalah protocol of Manchester's MKAgent."""

import re

from arena.core.agent import Turn
from arena.core.errors import InputError
from arena.core.game import Game, Step
from arena.core.limits import Limits
from arena.core.seat import Fault
from arena.plugins.engines.connection import EngineProcess, unexpected
from arena.plugins.games.kalah.rules import Kalah

_ANSWER = re.compile(r"MOVE;(\d{1,9})|SWAP", re.ASCII)


class MkAgent:
    def __init__(self, connection: EngineProcess, game: Game, player: int, limits: Limits) -> None:
        if not isinstance(game, Kalah):
            raise InputError(f"the mkagent protocol plays only kalah, not {game}")
        self._connection = connection
        self._player = player
        self._swap = game.holes
        self._state = game.start()
        self._has_moved = False
        # South starts to think when it reads START, so nothing is sent until its clock runs.
        self._unsent = ["START;North" if player else "START;South"]

    def handshake(self) -> None:
        self._connection.wait_until_idle()

    def observe(self, step: Step) -> None:
        (mover,), (action,) = step
        assert action is not None
        if mover == self._player and not self._has_moved:
            raise InputError("the mkagent protocol cannot take an opening")
        self._state = state = self._state.apply(action)
        if action == self._swap and mover == self._player:
            return
        move = "SWAP" if action == self._swap else action + 1
        board = ",".join(map(str, state.side(not state.swapped) + state.side(state.swapped)))
        whose = "END" if not state.actors else "YOU" if self._player in state.actors else "OPP"
        self._unsent.append(f"CHANGE;{move};{board};{whose}")

    def act(self, turn: Turn) -> int:
        self._connection.send(*self._unsent)
        self._unsent, self._has_moved = [], True
        line = self._connection.receive()
        if not (answer := _ANSWER.fullmatch(line)):
            raise unexpected(line, "MOVE;<hole> or SWAP")
        action = int(answer[1]) - 1 if answer[1] else self._swap
        if action not in turn.legal_actions or (answer[1] and action == self._swap):
            legal = " ".join(map(turn.game.format_action, turn.legal_actions))
            raise Fault("illegal", f"answered {line}, but the legal moves were {legal}")
        return action

    def finish(self) -> None:
        self._connection.send(*self._unsent, "END")
