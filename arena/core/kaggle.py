"""Playing an agent that was written for Kaggle's ConnectX, as it is.

An agent's process imports this module, and may have the standard library alone.
"""

import inspect
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from arena.core.agent import Agent, Turn
from arena.core.errors import InputError
from arena.core.game import Game

_ROWS, _COLUMNS, _IN_A_ROW = 6, 7, 4
_USUAL_SECONDS = 2.0
"""Kaggle's own `actTimeout`, which stands in where no clock runs."""
_MARKS = {".": 0, "X": 1, "O": 2}


class _Struct(dict[str, Any]):
    """A dictionary whose keys are attributes too. Kaggle's agents use both spellings."""

    def __init__(self, **fields: Any) -> None:
        super().__init__(fields)
        vars(self).update(fields)


class KaggleAgent(Agent):
    """Calls `function(observation, configuration)` for each move."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._arguments = len(inspect.signature(function).parameters)

    def start(self, game: Game, player: int) -> None:
        if game.spec.partition("(")[0] != "connect_four":
            raise InputError(
                f"an agent in Kaggle's form plays only connect_four, not {game}. "
                "Write def act(turn)."
            )

    def act(self, turn: Turn) -> Any:
        cells = [_MARKS[mark] for mark in turn.observation.board]
        starts = range(0, len(cells), _COLUMNS)
        observation = _Struct(
            board=[cell for start in reversed(starts) for cell in cells[start : start + _COLUMNS]],
            mark=turn.player + 1,
            step=len(cells) - cells.count(0),
            remainingOverageTime=0,
        )
        seconds = min(turn.seconds_left, _USUAL_SECONDS)
        configuration = _Struct(
            rows=_ROWS,
            columns=_COLUMNS,
            inarow=_IN_A_ROW,
            actTimeout=seconds,
            timeout=seconds,
            episodeSteps=1000,
        )
        return self._function(*(observation, configuration)[: self._arguments])


def is_kaggle_signature(name: str, parameters: Sequence[str]) -> bool:
    """Whether a function with this name and these parameters is meant as a Kaggle agent."""
    if len(parameters) != 2:
        return name == "agent" and len(parameters) == 1 and parameters[0].startswith("obs")
    first, second = (parameter.lstrip("_") for parameter in parameters)
    return name == "agent" or (first.startswith("obs") and second.startswith(("conf", "cfg")))


def find_kaggle_function(module: ModuleType) -> Callable[..., Any] | None:
    """The module's `agent`, or else as on Kaggle the last function that could be one."""
    found = {
        name: value
        for name, value in vars(module).items()
        if inspect.isfunction(value)
        and is_kaggle_signature(name, list(inspect.signature(value).parameters))
    }
    return found.get("agent") or next(reversed(found.values()), None)
