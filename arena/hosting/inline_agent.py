"""An agent hosted in this process with no limits, to be trained or scored against."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.core.errors import InputError, located
from arena.core.game import Game
from arena.core.limits import Limits
from arena.core.seat import Fault, Seat
from arena.core.specs import Spec
from arena.hosting.host import Host
from arena.hosting.packaging.prepare import prepare_one
from arena.hosting.packaging.program import Program


class InlineAgent:
    """Makes seats for one agent, from a copy of its code and weights that lasts until `close`."""

    def __init__(self, game: Game, spec: Spec | str | Program) -> None:
        self._game, self._name = game, spec.spec if isinstance(spec, Program) else str(spec)
        self._resources = ExitStack()
        folder = Path(self._resources.enter_context(TemporaryDirectory(prefix="arena-agent-")))
        self._host = self._resources.enter_context(Host(game, Limits(), "inline", 0))
        self.program = spec if isinstance(spec, Program) else prepare_one(spec, folder)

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
        """Turn the agent's fault into an error that names it: a forfeit would teach nothing."""
        with located(self._name):
            try:
                yield
            except Fault as fault:
                raise InputError(fault.reason) from fault

    def close(self) -> None:
        self._resources.close()
