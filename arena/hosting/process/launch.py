"""The command and the environment with which an agent's process starts."""

import json
import pickle
import sys
from importlib.util import find_spec
from pathlib import Path

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.game_files import PACKAGE_PREFIX, origin_of
from arena.core.limits import Limits
from arena.hosting.packaging.program import Program
from arena.hosting.process import sandbox
from arena.hosting.process.environment import public_environment
from arena.hosting.process.fork_server import ForkServer, Launch
from arena.hosting.protocol import REPLY_PIPE, REQUEST_PIPE
from arena.hosting.runtime import bootstrap, main
from arena.hosting.threads import thread_settings

_BOOT = Path(bootstrap.__file__)
_SETTINGS = {
    "PYTHONHASHSEED": "0",  # Or an agent that walks a set of strings would not repeat.
    "PYTHONIOENCODING": "utf-8:backslashreplace",
    "PYTHONUNBUFFERED": "1",  # Its last words must be out before it crashes.
}


class Launcher:
    """Works out how to start the processes that play one game under one set of limits."""

    def __init__(self, game: Game, limits: Limits, sandboxed: bool) -> None:
        self.game = _pack(game)
        self._sandboxed = sandboxed
        rules, origin = type(game).__module__, origin_of(game)
        self._game_snapshots = origin.snapshots
        # Importing a game imports its plugin, and with it pluggy, which is pure Python.
        self._packages = _locate("arena") | _locate("pluggy")
        if not rules.startswith(PACKAGE_PREFIX):
            self._packages |= _locate(rules)
        # Only what is known to be safe to fork. On macOS, not even NumPy is.
        shared = [main.GENERATORS, *([rules] if rules.startswith("arena.") else [])]
        self.fork = Launch(modules=shared if sys.platform == "linux" else ())
        self._settings = _SETTINGS | thread_settings(limits.threads)
        self.environment = public_environment() | self._settings

    def boot(
        self, python: Path | None = None, packages: dict[str, Path] | None = None
    ) -> list[str]:
        """The start of a command that runs one of the hosting modules."""
        folders = {name: str(path.parent) for name, path in (packages or self._packages).items()}
        return [str(python or sys.executable), str(_BOOT), json.dumps(folders)]

    def fork_server(self, program: Program | None = None) -> ForkServer:
        """Start a fork server: the general one, or one in this program's Python."""
        if program is None:
            return ForkServer(self.boot(), self.environment)
        boot = self.boot(program.python, self._packages_of(program))
        return ForkServer(boot, self._environment_of(program))

    def launch(self, program: Program) -> Launch:
        """How the general fork server starts a program's process."""
        packages = self._packages_of(program)
        if not self._sandboxed and not program.python and packages == self._packages:
            return self.fork
        command = self.boot(program.python, packages)
        command += [main.__name__, str(REQUEST_PIPE), str(REPLY_PIPE)]
        if self._sandboxed:
            visible = [*packages.values(), *self._game_snapshots]
            return Launch(sandbox.wrap(command, program, visible, self._settings))
        return Launch(command, self._environment_of(program))

    def _packages_of(self, program: Program) -> dict[str, Path]:
        module, colon, _ = program.factory.partition(":")
        return self._packages | _locate(module) if colon else self._packages

    def _environment_of(self, program: Program) -> dict[str, str]:
        foreign = ("PYTHONHOME", "PYTHONPATH") if program.python else ()
        return {name: value for name, value in self.environment.items() if name not in foreign}


def _pack(game: Game) -> bytes | str:
    """The game pickled, which needs no plugins to undo, or failing that its spec."""
    problem = "it is defined in the script that is running"
    if type(game).__module__ != "__main__":
        try:
            return pickle.dumps((origin_of(game), game), 5)  # Its files come before their classes.
        except (pickle.PicklingError, AttributeError, TypeError, ValueError) as error:
            if game.spec:
                return origin_of(game).spec
            problem = str(error)
    raise InputError(
        f"the game {game} cannot be sent to an agent's process: {problem}. Define it at the top "
        'of a module, or use isolation = "inline".'
    )


def _locate(module: str) -> dict[str, Path]:
    """The folder or file of a module's top-level package, by its name."""
    name = module.partition(".")[0]
    try:
        spec = find_spec(name)
    except ValueError:  # It was made in memory.
        return {}
    if spec is None or not (spec.submodule_search_locations or spec.has_location):
        return {}
    place = next(iter(spec.submodule_search_locations or ()), spec.origin)
    return {name: Path(str(place)).absolute()}
