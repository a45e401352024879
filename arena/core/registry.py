"""Finding plugins through the `arena` entry-point group, and what they offer by name."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

import pluggy

from arena.core import hooks
from arena.core.errors import InputError, running_rules, suggest
from arena.core.extras import MissingLibrary, explaining_missing_libraries
from arena.core.game import Game
from arena.core.game_files import (
    Code,
    Origin,
    game_class,
    set_origin,
    split_code,
)
from arena.core.match import Match
from arena.core.options import bind_options, plain
from arena.core.specs import Spec, parse_spec

Kind = Literal["game", "agent", "schedule", "trainer", "record_format"]

_log = logging.getLogger("arena")


@dataclass(frozen=True)
class Offer:
    """One thing that a plugin offers."""

    kind: Kind
    name: str
    plugin: str
    factory: Callable[..., Any] | str

    def load(self) -> Callable[..., Any]:
        if not isinstance(self.factory, str):
            return self.factory
        try:
            with explaining_missing_libraries():
                factory: Callable[..., Any] = resolve_name(self.factory)
        except MissingLibrary:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(
                f'the plugin {self.plugin} cannot load its {self.kind} "{self.name}": '
                f"{type(error).__name__}: {error}"
            ) from error
        return factory


class Registry:
    """A set of plugins. One that fails is named in a warning, and the rest work."""

    def __init__(self, loaders: Iterable[tuple[str, Callable[[], object]]]) -> None:
        self._manager = pluggy.PluginManager("arena")
        self._manager.add_hookspecs(hooks)
        self._offers: dict[Kind, Mapping[str, Offer]] = {}
        self._failed_observers: set[str] = set()
        for name, load in loaders:
            try:
                self._manager.register(load(), name)
            except (Exception, SystemExit) as error:
                _warn(name, error)

    def offers(self, kind: Kind) -> Mapping[str, Offer]:
        if kind not in self._offers:
            self._offers[kind] = self._collect(kind)
        return self._offers[kind]

    def find(self, kind: Kind, name: str) -> Offer:
        offers = self.offers(kind)
        if name not in offers:
            raise InputError(f'no {kind.replace("_", " ")} named "{name}". {suggest(name, offers)}')
        return offers[name]

    def resolve(self, kind: Kind, spec: Spec) -> tuple[Callable[..., Any], dict[str, Any]]:
        """The factory that a spec names, and its checked options with defaults filled in."""
        factory = self.find(kind, spec.target).load()
        if spec.version is not None:
            raise InputError(f'{spec}: only a model folder has versions; drop "@{spec.version}"')
        return factory, bind_options(spec.target, factory, spec.options)

    def announce(self, matches: Collection[Match]) -> None:
        """Tell the observers about new matches. One that fails is named once, and costs none."""
        for observer in self._manager.hook.arena_match_finished.get_hookimpls():
            for match in matches:
                try:
                    observer.function(*[match][: len(observer.argnames)])
                except (Exception, SystemExit) as error:
                    if observer.plugin_name not in self._failed_observers:
                        self._failed_observers.add(observer.plugin_name)
                        _warn(observer.plugin_name, error)

    def _collect(self, kind: Kind) -> dict[str, Offer]:
        # Each implementation is called alone, so that a failure or a clash has a plugin's name.
        offers: dict[str, Offer] = {}
        for hook in getattr(self._manager.hook, f"arena_{kind}s").get_hookimpls():
            try:
                factories = dict(hook.function() or {})
            except (Exception, SystemExit) as error:
                _warn(hook.plugin_name, error)
                continue
            for name, factory in factories.items():
                if name in offers:
                    raise InputError(
                        f"the plugins {offers[name].plugin} and {hook.plugin_name} both offer the "
                        f'{kind} "{name}". Uninstall one of them, or rename its {kind}.'
                    )
                offers[name] = Offer(kind, name, hook.plugin_name, factory)
        return offers


@cache
def installed() -> Registry:
    """The plugins installed in this Python, found on first use."""
    # agent-arena and agent-arena-lite both name the built-ins, and may both be installed.
    points = {point.value: point for point in entry_points(group="arena")}
    return Registry(
        (f"{point.dist.name}:{point.name}" if point.dist else point.name, point.load)
        for point in points.values()
    )


def load_game(spec: str, folder: Path | str = "") -> Game:
    """The game that a spec names, such as `kalah(holes=6, seeds=4)` or `games/othello.py(size=6)`.

    A relative path starts at `folder`. The spec may name code, which is run, so it must be the
    user's own: one from a database or a file of results goes to `load_stored_game`.
    """
    return build_game(parse_spec(spec), partial(Code.find, folder=folder))


def build_game(spec: Spec, find: Callable[[str, str], Code]) -> Game:
    """A spec's game. `find` gives the code for each source and attribute that it names."""
    if spec.version is not None:
        raise InputError(f'{spec}: only a model folder has versions; drop "@{spec.version}"')
    own = [find(spec.target, "")] if spec.is_path else []
    factory = game_class(own[0]) if own else installed().find("game", spec.target).load()
    named = {
        key: find(*split_code(text))
        for key in getattr(factory, "code_options", ())
        if isinstance(text := plain(spec.options.get(key)), str) and {".", ":"} & set(text)
    }
    name = own[0].name if own else spec.target
    options = bind_options(name, factory, spec.options) | named
    with running_rules(spec):
        try:
            game: Game = factory(**options)
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"{spec}: {error}") from error

    def spell(in_snapshot: bool) -> str:
        written = {key: value for key, value in options.items() if value is not None}
        written |= {key: code.spelled(in_snapshot) for key, code in named.items()}
        return str(Spec(own[0].spelled(in_snapshot) if own else name, options=written))

    game.spec = spell(in_snapshot=False)
    if code := (*own, *named.values()):
        set_origin(game, Origin(spell(in_snapshot=True), code))
    return game


def _warn(plugin: str, error: BaseException) -> None:
    _log.warning("the plugin %s failed: %s: %s", plugin, type(error).__name__, error)
