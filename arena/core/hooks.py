"""The hooks through which plugins, the built-in ones included, extend Arena.

Five hooks return a mapping from a name to a factory, whose keyword arguments are its options.
A factory may be given as "module:attribute", so that it is imported only when it is used.
"""

from collections.abc import Callable, Mapping
from typing import Any

import pluggy

from arena.core.match import Match

hookspec = pluggy.HookspecMarker("arena")
hookimpl = pluggy.HookimplMarker("arena")

Factories = Mapping[str, Callable[..., Any] | str]


@hookspec
def arena_games() -> Factories | None:
    """Games by name: subclasses of `Game`."""


@hookspec
def arena_agents() -> Factories | None:
    """Agents by name: subclasses of `Agent`."""


@hookspec
def arena_schedules() -> Factories | None:
    """Schedules by name: each decides who meets whom."""


@hookspec
def arena_trainers() -> Factories | None:
    """Trainers by name: each writes a model folder."""


@hookspec
def arena_record_formats() -> Factories | None:
    """Record formats by name: each reads or writes files of results."""


@hookspec
def arena_match_finished(match: Match) -> None:
    """Called in the coordinating process for each new match, once it is stored."""
