"""Arena's own protocol, for every game: one JSON object a line. docs/engines.md describes it."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from math import inf, isfinite
from numbers import Integral
from typing import Any

from arena.core.actions import TextSpace
from arena.core.agent import Decision, Turn
from arena.core.errors import InputError
from arena.core.game import Game, Step
from arena.core.limits import Limits
from arena.core.seat import Fault
from arena.core.teams import roles_of, teams_of
from arena.plugins.engines.connection import EngineProcess, unexpected

VERSION = 1


class JsonLines:
    def __init__(self, connection: EngineProcess, game: Game, player: int, limits: Limits) -> None:
        self._connection = connection
        self._game = game
        self._player = player
        self._state = game.start() if game.perfect_information else None
        self._unsent: list[dict[str, Any]] = []

    def handshake(self) -> None:
        game, player = self._game, self._player
        seat = {"game": str(game), "players": game.players, "player": player}
        self._send("start", protocol=VERSION, **seat, **_declarations(game, player))
        line, reply = self._receive()
        if "error" in reply:
            raise InputError(f"its engine refused {game}: {reply['error']}")
        if reply.get("ready") is not True:
            raise unexpected(line, '{"ready": true}')

    def observe(self, step: Step) -> None:
        moves = [
            self._game.format_action(action, self._state, actor)
            if isinstance(action, Integral)
            else action
            for actor, action in zip(*step, strict=True)
        ]
        self._unsent.append({"actors": step.actors, "moves": moves})
        if self._state is not None:
            self._state = self._state.apply(*step.actions)

    def act(self, turn: Turn) -> Decision:
        legal = {
            self._game.format_action(action, self._state, self._player): action
            for action in turn.legal_actions
        }
        self._send(
            "act",
            legal=list(legal),
            seed=int(turn.rng.integers(2**31)),
            seconds_left=round(turn.seconds_left, 4) if turn.seconds_left < inf else None,
            steps=self._unsent,
            observation=_as_data(turn.observation),
        )
        self._unsent = []
        line, reply = self._receive()
        if not legal and "move" in reply:  # Text or an array, which the referee judges.
            return Decision(reply["move"], reply.get("info"))
        if type(move := reply.get("move")) not in (str, int):
            raise unexpected(line, '{"move": "..."}')
        for name, action in legal.items():
            if name.casefold() == str(move).casefold():
                return Decision(action, reply.get("info"))
        raise Fault("illegal", f'chose "{move}", but the legal moves were {" ".join(legal)}')

    def finish(self) -> None:
        self._send("end", steps=self._unsent)

    def _send(self, kind: str, **message: object) -> None:
        self._connection.send(json.dumps({"type": kind, **message}, separators=(",", ":")))

    def _receive(self) -> tuple[str, dict[str, Any]]:
        line = self._connection.receive()
        try:
            reply = json.loads(line)
        except (ValueError, RecursionError):
            reply = None
        if not isinstance(reply, dict):
            raise unexpected(line, "a JSON object. Print notes to standard error")
        return line, reply


def _declarations(game: Game, player: int) -> dict[str, Any]:
    """The keys of `start` that only some games have."""
    keys: dict[str, Any] = {"teams": teams_of(game), "roles": roles_of(game)}
    if spec := game.action_spec(player):
        kind = "text" if isinstance(spec, TextSpace) else "array"
        keys["action_spec"] = {"type": kind, **_as_data(spec)}
    return {key: value for key, value in keys.items() if value}


def _as_data(value: Any) -> Any:
    """An observation in JSON's terms, as nearly as they allow."""
    if isinstance(value, float):
        return value if isfinite(value) else None
    if value is None or isinstance(value, int | str):
        return value
    if is_dataclass(value):
        return {f.name: _as_data(getattr(value, f.name)) for f in fields(value) if f.repr}
    if isinstance(value, Mapping):
        return {str(key): _as_data(item) for key, item in value.items()}
    if hasattr(value, "_asdict"):
        return _as_data(value._asdict())
    if isinstance(value, tuple | list | frozenset):
        return [_as_data(item) for item in value]
    return _as_data(value.tolist()) if hasattr(value, "tolist") else str(value)
