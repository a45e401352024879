"""Pinning each model in a spec to numbered versions, which training cannot then change."""

from collections.abc import Mapping
from dataclasses import replace
from os.path import expanduser
from pathlib import Path
from typing import Any, NamedTuple

from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.model_server.address import is_address, parse_address
from arena.core.options import plain
from arena.core.specs import Spec
from arena.models import folder as models
from arena.models.folder import PINNED

Pins = dict[str, list[int]]
"""The versions that each model folder or address, as it is written, stands for."""


class Pinned(NamedTuple):
    shown: Spec
    """As the user wrote it, with one version in place of a range."""
    runs: Spec
    """An installed agent, given the folder or the address of one version."""
    names: Mapping[str, str]
    """What to call each such folder or address in a message."""
    shipped: Mapping[str, int] = {}
    """The versions of the shipped models that it plays, as `a3c` and `mcts(model=a3c)` do."""


class _Version(NamedTuple):
    model: Spec
    number: int
    place: str
    """Its own folder, or its address with the hash of its manifest."""
    agent: str | None
    """The agent that plays it, if that came with the rest."""

    @property
    def shown(self) -> Spec:
        return replace(self.model, version=str(self.number)) if self.model.version else self.model

    @property
    def names(self) -> dict[str, str]:
        return {self.place: f"{self.model.target}@{self.number}"}


def pin(
    spec: Spec, folder: Path, pins: Pins, shipped: Mapping[str, int] | None = None
) -> list[Pinned]:
    """Each agent that a spec stands for. A model that is not in `pins` is added to it."""
    return [_with_shipped(one, folder, shipped or {}) for one in _pin_folders(spec, folder, pins)]


def shipped_versions(game: Game, legacy: bool) -> dict[str, int]:
    """What each shipped model's bare name means. A tournament that 0.1.0 began keeps the first."""
    counts = {name: len(models.shipped_folders(name, game)) for name in models.SHIPPED_VERSIONS}
    return {name: 1 if legacy else count for name, count in counts.items() if count}


def _with_shipped(pinned: Pinned, folder: Path, usual: Mapping[str, int]) -> Pinned:
    """Move the number of `a3c@1` from the spec to `shipped`, so it hashes as `a3c` once did."""
    runs, shipped = pinned.runs, dict[str, int]()

    def take(written: Any) -> str | None:
        if not (found := models.split_shipped(str(plain(written)), folder)):
            return None
        name, number = found
        shipped[name] = number or usual.get(name, models.SHIPPED_VERSIONS[name])
        return name

    if "model" not in runs.options and take(f"{PINNED}{Spec(runs.target, runs.version)}"):
        runs = replace(runs, version=None)
    for key, value in runs.options.items():
        if (name := take(value)) and name != plain(value) and not runs.is_path:
            runs = _with(runs, key, Spec(name))
    return pinned._replace(runs=runs, shipped=shipped)


def with_older_models(
    target: str, options: Mapping[str, Any], shipped: Mapping[str, int]
) -> dict[str, Any]:
    """An installed agent's options, with the version of any shipped model but the newest."""
    older = {
        Path(name): Path(f"{PINNED}{name}@{number}")
        for name, number in shipped.items()
        if number < models.SHIPPED_VERSIONS[name]
    }
    if Path(target) in older and options.get("model") is None:
        options = {**options, "model": Path(target)}
    return {
        key: older.get(one, one) if isinstance(one, Path) else one for key, one in options.items()
    }


def _pin_folders(spec: Spec, folder: Path, pins: Pins) -> list[Pinned]:
    if found := _versions(spec, folder, pins):
        return [_played_by_its_agent(version) for version in found]
    agents = [Pinned(spec, spec, {})]
    for key, value in spec.options.items():
        if isinstance(value, str) and is_address(value) and spec.is_path:
            continue  # A submission's own text, which may name any other service.
        nested = Spec(value) if isinstance(value, str) else value
        if isinstance(nested, Spec) and (found := _versions(nested, folder, pins)):
            agents = [
                Pinned(
                    _with(agent.shown, key, version.shown),
                    _with(agent.runs, key, Spec(version.place)),
                    {**agent.names, **version.names},
                )
                for agent in agents
                for version in found
            ]
    return agents


def choose_versions(model: Spec, present: list[int]) -> list[int]:
    """The newest version, the one named, or those in `first:last:step` with both ends included."""
    if model.version is None:
        return present[-1:]
    first, last, step = (*model.version.split(":"), "", "")[:3]
    if ":" not in model.version:
        last = first
    wanted = range(int(first or 0), int(last or present[-1]) + 1, int(step or 1))
    if chosen := [number for number in present if number in wanted]:
        return chosen
    raise InputError(
        f"{model.target} has no version {model.version}: it has {present[0]} to {present[-1]}"
    )


def _played_by_its_agent(version: _Version) -> Pinned:
    agent = version.agent or models.read_manifest(Path(version.place)).agent
    runs = _with(Spec(agent, None, version.model.options), "model", Spec(version.place))
    return Pinned(version.shown, runs, version.names)


def _versions(model: Spec, folder: Path, pins: Pins) -> list[_Version]:
    """Each version meant. Empty if this is neither a model folder nor an address."""
    if is_address(model.target):
        return _served_versions(model, pins)
    path = folder / expanduser(model.target)  # noqa: PTH111
    if not (model.is_path and models.is_model(path)):
        return []
    # A shell's completion leaves a trailing slash, which should not make another name.
    tidy = replace(model, target=model.target.rstrip("/"))
    model = tidy if tidy.is_path else model
    key = str(Spec(model.target, model.version))
    if key not in pins:
        pins[key] = choose_versions(model, models.versions(path))
    return [
        _Version(model, number, str(models.version_path(path, number).resolve()), None)
        for number in pins[key]
    ]


def _served_versions(model: Spec, pins: Pins) -> list[_Version]:
    from arena.models import client

    address = parse_address(model.target)
    if address.version is not None:  # It was inside the quotes.
        model = replace(model, version=model.version or str(address.version))
    address = replace(address, version=None, digest=None)
    model = replace(model, target=str(address))
    key = str(Spec(model.target, model.version))
    if key not in pins:
        is_one = model.version is not None and model.version.isdecimal()
        awaited = replace(address, version=int(str(model.version))) if is_one else address
        pins[key] = choose_versions(model, client.versions(awaited))
    found = {number: client.look_up(replace(address, version=number)) for number in pins[key]}
    return [
        _Version(model, number, pinned.pinned, manifest.agent)
        for number, (pinned, manifest) in found.items()
    ]


def _with(spec: Spec, key: str, value: Any) -> Spec:
    return replace(spec, options={**spec.options, key: value})
