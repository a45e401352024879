"""Fixing each model folder in a spec to numbered versions, which training cannot then change."""

from dataclasses import replace
from os.path import expanduser
from pathlib import Path
from typing import Any, NamedTuple

from arena.core.errors import InputError
from arena.core.options import plain
from arena.core.specs import Spec
from arena.models import folder as models

Pins = dict[str, list[int]]
"""The versions that each model folder, as it is written, stands for."""


class Pinned(NamedTuple):
    shown: Spec
    """As the user wrote it, with one version in place of a range."""
    runs: Spec
    """An installed agent, given the folder of one version."""

    @property
    def shipped_version(self) -> int | None:
        """The version of Arena's own models, if an option names one, as `model=a3c` does."""
        names = models.shipped_names()
        named = any(plain(value) in names for value in self.runs.options.values())
        return models.SHIPPED_VERSION if named else None


def pin(spec: Spec, folder: Path, pins: Pins) -> list[Pinned]:
    """Each agent that a spec stands for. A model folder that is not in `pins` is added to it."""
    if found := _versions(spec, folder, pins):
        return [
            Pinned(
                shown,
                _with(
                    Spec(models.read_manifest(path).agent, None, spec.options),
                    "model",
                    Spec(str(path)),
                ),
            )
            for shown, path in found
        ]
    agents = [Pinned(spec, spec)]
    for key, value in spec.options.items():
        nested = Spec(value) if isinstance(value, str) else value
        if isinstance(nested, Spec) and (found := _versions(nested, folder, pins)):
            agents = [
                Pinned(_with(agent.shown, key, shown), _with(agent.runs, key, Spec(str(path))))
                for agent in agents
                for shown, path in found
            ]
    return agents


def _versions(model: Spec, folder: Path, pins: Pins) -> list[tuple[Spec, Path]]:
    """A spec and a folder for each version meant. Empty if this is not a model folder."""
    path = folder / expanduser(model.target)  # noqa: PTH111
    if not (model.is_path and models.is_model(path)):
        return []
    # A shell's completion leaves a trailing slash, which should not make another name.
    tidy = replace(model, target=model.target.rstrip("/"))
    model = tidy if tidy.is_path else model
    key = str(Spec(model.target, model.version))
    if key not in pins:
        pins[key] = _choose(model, models.versions(path))
    return [
        (
            replace(model, version=str(number)) if model.version else model,
            models.version_path(path, number).resolve(),
        )
        for number in pins[key]
    ]


def _choose(model: Spec, present: list[int]) -> list[int]:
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


def _with(spec: Spec, key: str, value: Any) -> Spec:
    return replace(spec, options={**spec.options, key: value})
