"""Seating any agent spec in this process, to be trained or scored against."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.core.errors import InputError, located
from arena.core.game import Game
from arena.core.limits import Limits
from arena.core.seat import Fault, Seat
from arena.core.specs import Spec, parse_spec
from arena.hosting.host import Host
from arena.hosting.programs import prepare
from arena.models.folder import is_model, read_manifest, version_path


class Rival:
    """An agent, as its code and weights were when this was made."""

    def __init__(self, game: Game, spec: Spec | str) -> None:
        self._game, self._name = game, str(spec)
        self._snapshots = TemporaryDirectory(prefix="arena-rival-")
        self._host = Host(game, Limits(), "inline", 0)
        spec = parse_spec(spec) if isinstance(spec, str) else spec
        self._program = prepare(_pinned(spec), Path(), Path(self._snapshots.name))

    def seat(self) -> Seat:
        return self._host.seat(self._program, None)

    def check(self) -> None:
        """Refuse now an agent that cannot start in this game."""
        seat = self.seat()
        try:
            with self.blamed():
                seat.start(self._game, 0, 0)
        finally:
            seat.finish(())

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """A forfeit would teach nothing about the game, so a fault stops the training."""
        with located(self._name):
            try:
                yield
            except Fault as fault:
                raise InputError(fault.reason) from fault

    def close(self) -> None:
        self._snapshots.cleanup()


def _pinned(spec: Spec) -> Spec:
    if not (spec.is_path and is_model(Path(spec.target))):
        return spec
    if spec.version is not None and not spec.version.isdecimal():
        raise InputError(f"{spec} is several agents; name one version")
    path = version_path(Path(spec.target), None if spec.version is None else int(spec.version))
    options = {**spec.options, "model": str(path.resolve())}
    return replace(spec, target=read_manifest(path).agent, version=None, options=options)
