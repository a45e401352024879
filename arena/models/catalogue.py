"""Finding the models and versions that `arena models` shows."""

# ruff: noqa: PTH112 (unlike pathlib, os.path does not raise for an over-long path)

import logging
from collections.abc import Iterator
from os.path import isdir
from pathlib import Path

from arena.core.errors import InputError
from arena.core.model_server.address import is_address, parse_address
from arena.models.folder import (
    SHIPPED,
    Manifest,
    is_model,
    read_manifest,
    shipped_names,
    split_shipped,
    split_version,
    version_path,
    versions,
)

DEFAULT_FOLDER = Path("runs")

_log = logging.getLogger("arena")


def describe(model: str) -> Manifest | None:
    """The manifest, if `model` names one version: as `runs/ppo@12`, or by its folder."""
    if is_address(model):
        from arena.models.client import look_up

        address = parse_address(model)
        return None if address.version is None else look_up(address)[1]
    if split_shipped(model):
        return None
    path, number = split_version(model)
    if number is not None or (is_model(path) and version_path(path) == path):
        return read_manifest(version_path(path, number))
    return None


def listing(where: str | None) -> list[tuple[str, Manifest]]:
    """Every version of a model, or the newest of each model in a folder, with its name."""
    if where is None:
        return [*_shipped(shipped_names()), *_newest_in(DEFAULT_FOLDER)]
    if shipped := split_shipped(where):
        names = [one.name for one in sorted(SHIPPED.glob(f"{shipped[0]}@*"))]
        return list(_shipped([shipped[0], *names]))
    if is_address(where):
        from arena.models.client import look_up

        return [(where, look_up(parse_address(where))[1])]  # The others would have to be loaded.
    path = Path(where)
    if not is_model(path) and (found := list(_newest_in(path))):
        return found
    return [(where, read_manifest(path / str(number))) for number in versions(path)]


def _shipped(names: list[str]) -> Iterator[tuple[str, Manifest]]:
    for name in names:
        for folder in sorted((SHIPPED / name).glob("*/")):
            yield name, read_manifest(folder)


def _newest_in(folder: Path) -> Iterator[tuple[str, Manifest]]:
    for path in filter(is_model, sorted(folder.glob("*/")) if isdir(folder) else ()):
        try:
            yield str(path), read_manifest(version_path(path))
        except InputError as error:  # One damaged model does not hide the others.
            _log.warning("%s", error)
