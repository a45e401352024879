"""Seating any agent spec in this process, to be trained or scored against."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.core.errors import InputError, located
from arena.core.game import Game
from arena.core.limits import Limits
from arena.core.seat import Fault, Seat
from arena.core.specs import Spec, parse_spec
from arena.hosting.host import Host
from arena.hosting.packaging.prepare import prepare
from arena.hosting.packaging.program import Program
from arena.models.pins import pin


class Rival:
    """An agent, as its code and weights were when this was made."""

    def __init__(self, game: Game, spec: Spec | str | Program) -> None:
        self._game, self._name = game, spec.spec if isinstance(spec, Program) else str(spec)
        self._host = Host(game, Limits(), "inline", 0)
        self._snapshots = TemporaryDirectory(prefix="arena-rival-")
        self.program = spec if isinstance(spec, Program) else self._prepare(spec)

    def seat(self) -> Seat:
        return self._host.seat(self.program, None)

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

    def _prepare(self, spec: Spec | str) -> Program:
        first, *others = pin(parse_spec(spec) if isinstance(spec, str) else spec, Path(), {})
        if others:
            raise InputError(f"{spec} is {1 + len(others)} agents; name one")
        return prepare(first.runs, Path(), Path(self._snapshots.name), names=first.names)
