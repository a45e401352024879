"""Making a new instance of a program's agent, among modules that are its own."""

import inspect
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from math import inf
from pathlib import Path
from pkgutil import iter_modules, resolve_name
from types import CodeType, ModuleType
from typing import Any

from arena.core.agent import Agent
from arena.core.errors import InputError, Unavailable
from arena.core.game import Game
from arena.core.game_files import origin_of
from arena.core.kaggle import KaggleAgent, find_kaggle_function
from arena.core.limits import Limits
from arena.core.model_server.timeouts import ServedSeat
from arena.core.options import bind_options
from arena.core.seat import InlineSeat, Refusal, Stopwatch
from arena.core.snapshot_import import NEVER_LOCAL
from arena.core.subclasses import leaf_subclasses
from arena.hosting.packaging.program import External, Program
from arena.hosting.runtime.global_rng import seed_globals, seed_torch

_OPEN_FOLDER = getattr(os, "O_PATH", os.O_RDONLY)


class Loader:
    """Makes one program's agents, and keeps what is slow to work out from match to match."""

    def __init__(
        self,
        program: Program,
        limits: Limits,
        stopwatch: Stopwatch | None = None,
        game: Game | None = None,
    ) -> None:
        """Without a stopwatch the agent is timed from another process, which also ends a hang."""
        self.program = program
        self.stopwatch = stopwatch
        self.limits = limits
        self.compiled: dict[str, CodeType] = {}
        self.module_names: list[str] = []
        """The top-level modules of the submission, which hide any others of the same name."""
        self.game_modules: dict[str, ModuleType] = {}
        """Those of a game from a file, which a submission shares if it imports them."""
        if program.entry:
            for file in origin_of(game).files if game else ():
                self.game_modules |= file.modules_for(program.entry.parent)
            modules = iter_modules([str(program.entry.parent)])
            self.module_names = [m.name for m in modules if m.name not in NEVER_LOCAL]
        self.needs_finish = True
        """False if the agent is known to have nothing to do when a match ends."""
        self._factory: Callable[..., Agent] | None = None
        self._checked = False
        self._seed: int | None = None
        self._idle: list[Agent] = []
        """Reusable agents between matches. A submission has at most one, with its modules."""
        self._imports: Imports | None = None

    @property
    def has_agent(self) -> bool:
        """Whether an agent has been kept for the next match."""
        return bool(self._idle)

    def imports(self) -> "Imports | None":
        """A submission's modules for the next match: new ones, unless its agent was kept."""
        if self.program.entry and not self._idle:
            self._imports = Imports(self, self.program.entry)
        return self._imports

    def release(self) -> None:
        """Free the last match's modules, unless its agent was kept."""
        if self._imports and not self._idle:
            self._imports.release()

    def seed(self, seed: int) -> None:
        """Seed the global generators for the match whose agent is about to be made."""
        self._seed = seed
        seed_globals(seed)

    def seat(self) -> InlineSeat:
        """A seat for one match, in this process."""
        kind = ServedSeat if self.program.server else InlineSeat
        return kind(self.make_agent, self.program.shorten_paths, self.stopwatch, self._idle.append)

    def make_agent(self) -> Agent:
        """A kept agent, or a new one. For a submission, `imports` must be entered first."""
        if self._idle:
            return self._idle.pop()
        options = dict(self.program.options)
        if any(type(value) in (list, dict, set) for value in options.values()):
            options = deepcopy(options)
        if self.program.entry:
            agent = self._load_submission(self.program.entry, options)
        else:
            self._factory = self._factory or _find_factory(self.program.factory)
            agent = self._factory(**options)
        if agent.limits is Agent.limits:  # Otherwise its author has another use for the name.
            vars(agent)["limits"] = self.limits  # The agent may be frozen.
        if self.program.is_built_in:
            kind = type(agent)
            has_hooks = kind.observe is not Agent.observe or kind.close is not Agent.close
            self.needs_finish = has_hooks or agent.reusable
        if self._seed is not None:
            # What loading drew, as for a network's first weights, must not depend on reuse.
            (seed_globals if agent.reusable is True else seed_torch)(self._seed)
        if isinstance(agent, External):
            agent.seconds_left = self.stopwatch.seconds_left if self.stopwatch else lambda: inf
        return agent

    def _load_submission(self, entry: Path, options: dict[str, Any]) -> Agent:
        module = self._run(entry)
        act = getattr(module, "act", None)
        own = self.module_names
        if not options and (function := _kaggle_function(module)):
            return KaggleAgent(function)
        factory = partial(act, None) if callable(act) else _agent_class(module, entry.name, own)
        if options or not self._checked:
            if callable(act):
                _check_takes_turn(act, entry.name)
            bound = bind_options(self.program.name, factory, options, self.program.conversions)
            options = {key: bound[key] for key in options}
            self._checked = True
        if not callable(act):
            return factory(**options)  # type: ignore[no-any-return]
        agent = Agent()
        if callable(act_batch := getattr(module, "act_batch", None)):
            vars(agent)["act_batch"] = partial(act_batch, **options)
        agent.act = partial(act, **options) if options else act  # type: ignore[method-assign]
        return agent

    def _run(self, entry: Path) -> ModuleType:
        name = entry.stem if entry.stem in self.module_names else "__agent__"
        module = ModuleType(name)
        module.__file__ = file = str(entry)
        sys.modules[name] = module
        try:
            exec(_CachedSource(name, file, self.compiled).get_code(name), module.__dict__)
        except (MemoryError, Unavailable):
            raise
        except (Exception, SystemExit) as error:
            report = traceback.TracebackException.from_exception(error)
            report.stack[:] = [frame for frame in report.stack if frame.filename != __file__]
            problem = list(report.format_exception_only())[-1].strip()
            reason = f"{entry.name} cannot be loaded: {problem}"
            raise Refusal("crash", reason, "".join(report.format())) from error
        return module


class Imports:
    """One match's copies of a submission's modules, and its import path and working folder.

    They are in force between `enter` and `leave`, so two submissions can take turns in one
    process, each with its own `utils`.
    """

    def __init__(self, loader: Loader, entry: Path) -> None:
        self._loader = loader
        self._folder = str(entry.parent)
        self._path = [self._folder, *sys.path]
        self._names = {"__agent__", *loader.module_names, *loader.game_modules}
        self._modules = dict(loader.game_modules)

    def enter(self) -> None:
        # By descriptor, since it may have been deleted, and have no path.
        self._outer_folder = os.open(".", _OPEN_FOLDER)
        try:
            os.chdir(self._folder)
        except OSError:
            os.close(self._outer_folder)
            raise
        self._outer_path, sys.path = sys.path, self._path
        self._hidden = self._take_modules()
        sys.modules.update(self._modules)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def leave(self) -> None:
        with suppress(ValueError):
            sys.meta_path.remove(self)
        self._modules = self._take_modules()
        sys.modules.update(self._hidden)
        self._path, sys.path = sys.path, self._outer_path
        os.chdir(self._outer_folder)
        os.close(self._outer_folder)

    def release(self) -> None:
        """Free the modules' data now: they are in reference cycles, which are collected late."""
        for module in self._modules.values():
            if str(getattr(module, "__file__", "")).startswith(self._folder):
                vars(module).clear()

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """The import system's hook, by which the submission's modules are told from libraries."""
        spec = PathFinder.find_spec(name, path, target)
        if spec is None:
            return None
        places = [spec.origin] if spec.origin else spec.submodule_search_locations or ()
        if not any(place.startswith(self._folder) for place in places):
            return None
        self._names.add(name)
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _CachedSource(name, spec.loader.path, self._loader.compiled)
        return spec

    def _take_modules(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in self._names if name in sys.modules}


class _CachedSource(SourceFileLoader):
    """Compiles a file once, and writes no bytecode into the snapshot."""

    def __init__(self, name: str, path: str, compiled: dict[str, CodeType]) -> None:
        super().__init__(name, path)
        self._compiled = compiled

    def get_code(self, fullname: str) -> CodeType:
        if self.path not in self._compiled:
            source = self.get_data(self.path)
            self._compiled[self.path] = compile(source, self.path, "exec", dont_inherit=True)
        return self._compiled[self.path]


def _find_factory(reference: str) -> Callable[..., Agent]:
    if ":" not in reference:
        from arena.core.registry import installed

        return installed().find("agent", reference).load()
    try:
        return resolve_name(reference)  # type: ignore[no-any-return]
    except ImportError as error:
        raise InputError(f"cannot import {reference}: {error}") from error


def _kaggle_function(module: ModuleType) -> Callable[..., Any] | None:
    """The module's agent in Kaggle's form, unless it has one in Arena's."""
    act = getattr(module, "act", None)
    if inspect.isfunction(act):  # On Kaggle too it is a usual name, but takes two arguments.
        if act.__code__.co_argcount != 2 or act.__defaults__:
            return None
        return act if find_kaggle_function(module) is act else None
    classes = (value for value in vars(module).values() if isinstance(value, type))
    if act or any(one is not Agent and issubclass(one, Agent) for one in classes):
        return None
    return find_kaggle_function(module)


def _agent_class(module: ModuleType, file: str, neighbours: Sequence[str]) -> Callable[..., Any]:
    agents = leaf_subclasses(module, Agent, lambda name: name.partition(".")[0] in neighbours)
    if not agents:
        raise InputError(
            f"{file} holds no agent. Define a function act(turn), or a subclass of arena.Agent."
        )
    if len(agents) > 1:
        names = ", ".join(sorted(agent.__name__ for agent in agents))
        raise InputError(f"{file} defines several agents ({names}). Keep one in each file.")
    return agents.pop()


def _check_takes_turn(act: Callable[..., Any], file: str) -> None:
    try:
        inspect.signature(act).bind_partial(None)
    except TypeError:
        raise InputError(f"{file}: act must take the turn. Write def act(turn).") from None
