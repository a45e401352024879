"""Which versions of which model `arena models export` and `arena models serve` are given."""

# ruff: noqa: PTH110, PTH112 (unlike pathlib, os.path does not raise for an over-long path)

from dataclasses import dataclass
from os.path import exists, isdir
from pathlib import Path

from arena.core.errors import InputError
from arena.core.model_server.address import MODEL_NAME, is_address
from arena.core.specs import Spec, parse_spec
from arena.models import folder
from arena.models.folder import SAVED_MODEL_FILE
from arena.models.pins import choose_versions

SAVED_MANIFEST = Path("assets.extra", folder.MANIFEST_FILE)
"""Where an exported version keeps its manifest. TensorFlow ignores all that is in that folder."""


@dataclass(frozen=True)
class ServedModel:
    """A model to serve: every version that its folder comes to hold, or some that are fixed."""

    name: str
    path: Path
    fixed: dict[int, Path] | None = None

    def versions(self) -> dict[int, Path]:
        if self.fixed is not None:
            return self.fixed
        return {number: self.path / str(number) for number in folder.numbered(self.path)}


def select(model: str, game: str | None) -> dict[int, Path]:
    """The folder of each version meant: by default the newest. `game` chooses a shipped model."""
    if is_address(model):
        raise InputError(f"{model} is on a server. Name the model's folder.")
    spec = Spec(str(_shipped(model, game))) if folder.split_shipped(model) else _split(model)
    path = Path(spec.target)
    numbers = choose_versions(spec, folder.versions(path))
    chosen = {number: folder.version_path(path, number) for number in numbers}
    for manifest in map(folder.read_manifest, chosen.values()):
        if not manifest.signatures:
            raise InputError(f"{model} holds no network: {manifest.algorithm} does not train one")
    return chosen


def find_sources(models: list[str], game: str | None, name: str | None) -> list[ServedModel]:
    """What to serve, under the names of its folders unless `name` is given."""
    if name is not None and len(models) > 1:
        raise InputError("--name names one model. Drop it, and each is called after its folder.")
    sources: dict[str, ServedModel] = {}
    for model in models:
        source = _find_source(model, game, name)
        if not MODEL_NAME.fullmatch(source.name):
            raise InputError(
                f'"{source.name}" cannot be a served model\'s name. Give --name, with only '
                'letters, digits, "_", "." and "-".'
            )
        if sources.setdefault(source.name, source) is not source:
            raise InputError(
                f'two models would be called "{source.name}". Rename a folder, or serve them apart.'
            )
    return list(sources.values())


def _find_source(model: str, game: str | None, name: str | None) -> ServedModel:
    if (shipped := folder.split_shipped(model)) or is_address(model):
        return ServedModel(
            name or (shipped[0] if shipped else model), Path(model), select(model, game)
        )
    spec = _split(model)
    path = Path(spec.target)
    if not isdir(path):
        raise folder.no_model(path)
    name = name or path.resolve().name
    if (path / SAVED_MODEL_FILE).exists():
        raise InputError(f"{path} is one exported version. Serve the folder that holds it.")
    watched = ServedModel(name, path)
    present = watched.versions()
    if any((version / SAVED_MODEL_FILE).exists() for version in present.values()):
        if spec.version is None:
            return watched
        chosen = choose_versions(spec, list(present))
        return ServedModel(name, path, {number: present[number] for number in chosen})
    is_awaited = (path / folder.RUN_FILE).exists() or not any(path.iterdir())
    if spec.version is None and is_awaited and not present:
        return watched
    selected = select(model, game)
    return watched if spec.version is None and present else ServedModel(name, path, selected)


def _split(model: str) -> Spec:
    """A folder, which a shell has already unquoted, and the version or range that follows it."""
    path, _, version = model.rpartition("@")
    if not path or exists(model):
        return Spec(model)
    return Spec(path, parse_spec(f"MODEL@{version}").version)


def _shipped(name: str, game: str | None) -> Path:
    from arena.core.registry import load_game

    if game is None:
        games = " or ".join(
            sorted(path.name for path in (folder.SHIPPED / name.partition("@")[0]).glob("*/"))
        )
        raise InputError(f"the shipped {name} has a network for each game. Add --game {games}.")
    return folder.locate(name, load_game(game))
