"""The `engine` agent, which relays a match to another program."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, Protocol

from arena.core.agent import Turn
from arena.core.errors import InputError
from arena.core.game import Game, Step
from arena.core.limits import Limits
from arena.core.seat import Fault
from arena.hosting.packaging.program import External
from arena.plugins.engines.connection import EngineProcess
from arena.plugins.engines.jvm import environment_within
from arena.plugins.engines.settings import Settings, Value


class Dialogue(Protocol):
    """One match in one protocol. Making one raises `InputError` if it does not suit the game."""

    def handshake(self) -> None:
        """Return once the engine, which may have just been started, is ready to play."""

    def observe(self, step: Step) -> None: ...

    def act(self, turn: Turn) -> Any: ...

    def finish(self) -> None:
        """Tell the engine that the match is over."""


# By name, since each imports its games, and an engine's process needs only one.
_DIALOGUES = {
    "gomocup": "gomocup:Gomocup",
    "gtp": "gtp:Gtp",
    "json": "json_lines:JsonLines",
    "mkagent": "mkagent:MkAgent",
    "uci": "uci:Uci",
}


class Engine(External):
    """Runs a program, and talks to it on its standard input and output.

    A UCI or GTP engine is kept from match to match. Any other is started afresh for each.
    """

    def __init__(
        self,
        command: list[str],
        protocol: Literal["json", "mkagent", "gomocup", "uci", "gtp"] = "json",
        folder: Path | None = None,
        options: dict[str, Value] | None = None,
        nodes: int | None = None,
        depth: int | None = None,
    ) -> None:
        if not command or not command[0] or any("\0" in word for word in command):
            raise InputError('command: should be a list of words, such as ["./bot", "--fast"]')
        for key, size in (("nodes", nodes), ("depth", depth)):
            if size is not None and protocol != "uci":
                raise InputError(f"{key}: the {protocol} protocol has no word for it, as uci has")
            if size is not None and not 0 < size < 2**63:
                raise InputError(f"{key}: should be at least 1 and under 2^63, not {size}")
        self.takes_openings = protocol != "mkagent"
        self.reusable = protocol in ("uci", "gtp")
        self._protocol: Callable[[EngineProcess, Game, int, Limits], Dialogue]
        self._protocol = resolve_name(f"{__package__}.{_DIALOGUES[protocol]}")
        if self.reusable:
            self._protocol = partial(self._protocol, settings=Settings(options or {}, nodes, depth))
        elif options:
            raise InputError(f"options: the {protocol} protocol has none. Put them in the command.")
        self._connection = EngineProcess(command, folder, watched=self.reusable)
        self._is_sound = False
        """Whether the engine has answered all that it was asked."""

    def start(self, game: Game, player: int) -> None:
        connection, self._is_sound = self._connection, False
        self._dialogue = self._protocol(connection, game, player, self.limits)
        connection.seconds_left = self.seconds_left
        connection.open(environment_within(self.limits.memory_mb))
        self._ask(self.limits.startup_seconds, "start", self._dialogue.handshake)

    def observe(self, step: Step) -> None:
        self._dialogue.observe(step)

    def act(self, turn: Turn) -> Any:
        seconds = turn.seconds_left + self.limits.margin_seconds
        return self._ask(seconds, "move", self._dialogue.act, turn)

    def close(self) -> None:
        if self._connection.is_open:
            self._dialogue.finish()
            if not (self.reusable and self._is_sound):
                self._connection.close()

    def _ask(self, seconds: float, task: str, question: Callable[..., Any], *given: Any) -> Any:
        self._is_sound = False
        self._connection.set_deadline(seconds, task)
        try:
            answer = question(*given)
        except Fault as fault:
            raise self._connection.with_last_lines(fault) from None
        self._is_sound = True
        return answer
