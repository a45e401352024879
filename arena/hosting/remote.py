"""Agents whose moves come from a server, as a language model's do.

Such an agent is installed code that only waits, so it needs no process of its own. It is seated in
the worker, which alone holds its key.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol

from arena.core.agent import Agent
from arena.core.episode import Request
from arena.core.errors import InputError, MachineError
from arena.core.seat import InlineSeat, Refusal, Reply

Answer = dict[str, Any]
"""What a server said, as JSON. Its `cost` counts towards the run's budget."""


class Misconfigured(InputError, MachineError):
    """A server refuses the key, the model or an option. It stops the run, and is nobody's loss."""


@dataclass(frozen=True)
class Endpoint:
    url: str
    key_env: str | None
    """The environment variable that holds its key."""
    max_requests: int | None
    """The most that the server may be asked at once, by all entrants together."""
    is_priced: bool


class Journal(Protocol):
    """Keeps a seat's answers, so that a match which is played again does not pay for them."""

    def recall(self, request: str) -> Answer | None:
        """The answer to the seat's next request, if an earlier attempt at the match got one."""

    def check(self) -> None:
        """Raise if no more requests may be sent."""

    def keep(self, answer: Answer) -> None:
        """Return once the answer to the request last recalled is stored."""


class Remote(Agent):
    """Its `act` runs on a thread, beside those of other matches."""

    unversioned: ClassVar[frozenset[str]] = frozenset()
    """The options that do not change how it plays."""
    endpoint: Endpoint
    journal: Journal | None = None

    @classmethod
    def read_files(cls, options: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        """The options, with the content of any file in place of its name."""
        return dict(options)

    def limit_requests(self, most: int | None) -> None:
        """Keep to this cap, which may be another entrant's at the same server."""

    def check_server(self) -> None:
        """Raise `Misconfigured` now, if the first move would."""


class RemoteSeat(InlineSeat):
    """A slow server is nobody's loss, so this seat never overruns a clock."""

    agent: Remote

    def check_server(self) -> None:
        try:
            self.agent.check_server()
        except Misconfigured as error:
            raise Refusal("crash", str(error)) from error

    def act(self, request: Request) -> Reply:
        reply = super().act(request)
        return reply._replace(seconds=min(reply.seconds, request.seconds))
