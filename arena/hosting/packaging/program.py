"""An agent that is ready to be hosted."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from arena.core.agent import Agent
from arena.core.limits import Limits
from arena.core.options import Conversion
from arena.hosting.remote import Endpoint


@dataclass(frozen=True)
class Program:
    """An agent's code, options and files, fixed at the moment that it was prepared."""

    name: str
    version: str
    spec: str
    """Without an `entry` it names an installed agent, which for a built submission is `engine`."""
    entry: Path | None = None
    """A submission's agent file, at the top of its snapshot. None for an installed agent."""
    factory: str = ""
    """An installed agent as "module:attribute", or its name if only its plugin can find it."""
    options: Mapping[str, Any] = field(default_factory=dict, compare=False)
    snapshots: tuple[Path, ...] = ()
    """The folders, each named by the hash of its content, that hold all of its own files."""
    python: Path | None = None
    runtime: Path | None = None
    """The installed program, such as `java`, that its command starts."""
    cache: Path | None = None
    """Where its sandboxes may keep compiled code. Only installed code is trusted with one."""
    libraries: tuple[str, ...] = ()
    """The modules that may be imported before its process is forked."""
    batches: bool = False
    """Whether it may have `act_batch`. Only starting it tells for sure."""
    is_trivial: bool = False
    """Whether its moves cost so little that a batch saves only the messages to its process."""
    takes_openings: bool = True
    limits: Limits | None = None
    """Those that it plays under, if they are not the tournament's."""
    server: str | None = None
    """The address of a model that it asks a server to run."""
    aliases: tuple[tuple[str, str], ...] = ()
    """Each model as the agent is given it, and as the user knows it."""
    conversions: tuple[Conversion, ...] = field(default=(), compare=False)
    """Its options as the types that it asks for, if it has a Python of its own."""
    untracked: tuple[tuple[str, Path], ...] = ()
    """Each path inside a word of its command, and a copy for where that path is out of reach."""
    content_version: str | None = None
    """If its file declares a `version`, the one that it would have otherwise."""
    is_checkpoint: bool = False
    """Whether a pattern found it. It must then make a move to count as loaded."""
    endpoint: Endpoint | None = None
    """The server that chooses its moves, if it is a `Remote` agent."""

    def __hash__(self) -> int:
        return hash(self.version)  # Every seat of every match looks its program up.

    @property
    def is_built_in(self) -> bool:
        return self.factory.startswith("arena.plugins.")

    @property
    def is_external(self) -> bool:
        """Whether it runs another program, as an engine does."""
        factory = resolve_name(self.factory) if ":" in self.factory else None
        return isinstance(factory, type) and issubclass(factory, External)

    @property
    def may_write(self) -> bool:
        """Whether it has files of its own, and code other than Arena's that could change them."""
        return bool(self.snapshots) and (not self.is_built_in or self.is_external)

    def with_content_version(self) -> "Program":
        """Under the hash of its code, so that a stranger cannot keep old results for new code."""
        return replace(self, version=self.content_version or self.version)

    def shorten_paths(self, text: str) -> str:
        """A traceback with its files called what their author calls them."""
        for given, known in self.aliases:
            text = text.replace(given, known)
        for snapshot in self.snapshots:
            text = text.replace(f"{snapshot}/", "")
        return text


class External(Agent):
    """An agent that runs its `command` option, in the folder that its `folder` option names.

    The files that the command names are snapshotted, and are part of the agent's version.
    """

    takes_openings = True
    seconds_left: Callable[[], float] = staticmethod(lambda: -1.0)
    """Asked when a clock runs out by wall time: how much longer the host would have it wait."""
