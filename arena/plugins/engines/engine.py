"""The `engine` agent, which relays a match to another program."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, Protocol

from arena.core.agent import Decision, Turn
from arena.core.errors import InputError
from arena.core.game import Game, Step
from arena.core.limits import Limits
from arena.hosting.packaging.program import External
from arena.plugins.engines.connection import EngineProcess
from arena.plugins.engines.gomocup import Gomocup
from arena.plugins.engines.json_lines import JsonLines
from arena.plugins.engines.mkagent import MkAgent


class Dialogue(Protocol):
    """One match in one protocol. Making one raises `InputError` if it does not suit the game."""

    def handshake(self) -> None:
        """Return once the engine, which has just been started, is ready to play."""

    def observe(self, step: Step) -> None: ...

    def act(self, turn: Turn) -> int | Decision: ...

    def finish(self) -> None:
        """Tell the engine that the match is over."""


_PROTOCOLS: dict[str, Callable[[EngineProcess, Game, int, Limits], Dialogue]] = {
    "gomocup": Gomocup,
    "json": JsonLines,
    "mkagent": MkAgent,
}


class Engine(External):
    """Runs a program, afresh for each match, and talks to it on its standard input and output."""

    def __init__(
        self,
        command: list[str],
        protocol: Literal["json", "mkagent", "gomocup"] = "json",
        folder: Path | None = None,
    ) -> None:
        if not command or not command[0] or any("\0" in word for word in command):
            raise InputError('command: should be a list of words, such as ["./bot", "--fast"]')
        self.takes_openings = protocol != "mkagent"
        self._protocol = _PROTOCOLS[protocol]
        self._connection = EngineProcess(command, folder, lambda: self.seconds_left())

    def start(self, game: Game, player: int) -> None:
        self._dialogue = self._protocol(self._connection, game, player, self.limits)
        self._connection.open()
        self._connection.set_deadline(self.limits.startup_seconds, "start")
        self._dialogue.handshake()

    def observe(self, step: Step) -> None:
        self._dialogue.observe(step)

    def act(self, turn: Turn) -> int | Decision:
        self._connection.set_deadline(turn.seconds_left, "move")
        return self._dialogue.act(turn)

    def close(self) -> None:
        if self._connection.is_open:
            self._dialogue.finish()
            self._connection.close()
