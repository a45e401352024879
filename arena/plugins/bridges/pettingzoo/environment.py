"""An environment's factory, and the instances of it that are kept for reuse."""

from __future__ import annotations

import atexit
import hashlib
import inspect
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module, metadata
from inspect import cleandoc
from pathlib import Path
from typing import Any

from arena.core.errors import InputError
from arena.core.game_files import Code
from arena.plugins.bridges.pettingzoo.runner import Runner, make_runner
from arena.plugins.bridges.pettingzoo.spaces import Space

# Making an environment can take longer than an episode of it.
_idle: defaultdict[Hashable, list[Runner]] = defaultdict(list)


@dataclass(frozen=True)
class Environment:
    """How to make an environment, and what play must know of it. It holds no instance."""

    factory: Code
    options: Mapping[str, Any] = field(hash=False)
    truncate_after: int | None = None
    spaces: tuple[Space, ...] = ()
    is_parallel: bool = False
    seeds_globals: bool = False
    """Whether it draws from the global generators of `random` or NumPy."""
    is_reusable: bool = True
    """Whether `reset` clears all that an earlier episode left."""

    def borrow(self, render_mode: str | None = None) -> Runner:
        """An idle instance, or else a new one."""
        try:
            return _idle[self.factory, repr(self.options), render_mode].pop()
        except IndexError:
            return self.make(render_mode)

    def give_back(self, runner: Runner, render_mode: str | None = None) -> None:
        if self.is_reusable:
            _idle[self.factory, repr(self.options), render_mode].append(runner)

    def make(self, render_mode: str | None = None) -> Runner:
        factory, options = load_factory(self.factory), dict(self.options)
        if render_mode:
            os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # So that pygame opens no window.
            with suppress(TypeError):  # One that takes no `render_mode` has only one.
                return make_runner(factory(**options, render_mode=render_mode))
        try:
            env = factory(**options)
        except Exception as error:
            raise InputError(f"it cannot be made: {type(error).__name__}: {error}") from error
        return make_runner(env)


def load_factory(code: Code) -> Callable[..., Any]:
    """The function or class that makes the environment."""
    if not code.attribute:
        raise InputError(f'name its factory too, as in env="{code.name}:env"')
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # It would go to stdout.
    if not callable(factory := code.load()):
        raise InputError(f"{code.attribute} should be a function or a class that makes it")
    return factory  # type: ignore[no-any-return]


def documentation(env: Any, name: str) -> str:
    """PettingZoo writes an environment's rules in its module's docstring, or in its class's."""
    kind = type(env.unwrapped)
    written = getattr(sys.modules.get(kind.__module__), "__doc__", None) or kind.__doc__
    return cleandoc(written) if written else f"The game is PettingZoo's {name}."


def code_version(code: Code) -> str:
    """The version of the distribution that holds a module, or else the hash of its source."""
    if not isinstance(code.source, str):
        return "file"  # `load_game` adds its hash.
    package = code.source.partition(".")[0]
    try:
        return f"{package} {metadata.version(package)}"
    except metadata.PackageNotFoundError:
        source = Path(inspect.getfile(import_module(code.source))).read_bytes()
        return hashlib.sha256(b"\n".join(source.splitlines())).hexdigest()[:12]


@atexit.register
def _close_idle() -> None:
    """Not sooner, since closing one instance often shuts pygame down for all of them."""
    for runners in list(_idle.values()):
        for runner in runners:
            with suppress(Exception):
                runner.env.close()
