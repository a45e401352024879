"""What a record format implements, and what passes between it and the match log."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TextIO

from arena.core.errors import InputError, suggest
from arena.core.match import Forfeit, Match, Move, Pool
from arena.core.registry import installed
from arena.core.specs import parse_spec

Direction = Literal["read", "write"]


@dataclass(frozen=True, slots=True)
class Record:
    """One game, as another program wrote it down. Arena checks it and gives it an id."""

    line: int
    names: tuple[str, ...]
    """By seat: whoever moves first comes first."""
    returns: tuple[float, ...]
    """Higher is better."""
    played_at: float | None = None
    """Seconds since the Unix epoch."""
    label: str = ""
    """Whatever else tells it from a game of the same players and result, such as its round."""
    game: str | None = None
    """Set by a format that works out the game itself. Otherwise `--game` names it."""
    moves: Sequence[Move] | None = None
    """In the game's notation, and only if they are legal by its rules."""
    seconds: Sequence[float] = ()
    termination: str = "normal"
    forfeits: tuple[Forfeit, ...] = ()
    id: str | None = None
    pool: Pool | None = None
    """This and `id` are known only in a file that Arena exported."""


@dataclass(frozen=True, slots=True)
class LoggedMatch:
    """A match of Arena's own, with all else that its leaderboards depend on."""

    match: Match
    labels: tuple[str, ...]
    """By seat, a name that tells entrants apart: a superseded version's has the version added."""
    entered_at: tuple[float, ...]
    """By seat, when that entrant last entered the pool. A name's last to enter is its latest."""
    tournaments: Mapping[str, tuple[float, ...]]
    """The tournaments that it belongs to, each with its own `entered_at`."""
    drift: float | None = None
    line: int = 0


@dataclass(frozen=True, slots=True)
class BadRecord:
    """A record that cannot be read. It stops an import, unless bad records are being skipped."""

    line: int
    problem: str


@dataclass(frozen=True, slots=True)
class Skipped:
    """A sound record with nothing to rate."""

    reason: str = "unfinished"


Item = Record | LoggedMatch | BadRecord | Skipped


class RecordFormat:
    """A kind of file. Its options are the keyword arguments of `__init__`.

    Override `read`, `write` or both.
    """

    suffixes: tuple[str, ...] = ()
    """The endings, such as ".pgn", that choose this format when none is named."""
    mixes_pools: bool = True
    """Whether one file can keep the matches of several games or time limits apart."""

    def read(self, path: Path, game: str | None) -> Iterator[Item]:
        """The file's records, one at a time and the same each time. `game` is the user's `--game`.

        Raises `InputError`, naming the file, if none of it can be read.
        """
        raise NotImplementedError

    def write(self, out: TextIO, matches: Iterable[LoggedMatch], seats: int) -> None:
        """Write the matches, the largest of which has `seats` seats."""
        raise NotImplementedError


def choose_format(spec: str | None, path: Path | None, direction: Direction) -> RecordFormat:
    """The format that `spec` names, or else the one that the file's ending stands for."""
    if spec is not None:
        factory, options = installed().resolve("record_format", parse_spec(spec))
        chosen: RecordFormat = factory(**options)
        if _can(type(chosen), direction):
            return chosen
        raise InputError(f"cannot {direction} {spec}. Choose from: {', '.join(_able(direction))}.")
    assert path is not None
    able = _able(direction)
    names = [name for name, kind in able.items() if path.suffix.lower() in kind.suffixes]
    if len(names) != 1:
        raise InputError(
            f"cannot tell from its name which format to {direction} {path} in. "
            f"Name one with --format. {suggest('', names or able)}"
        )
    return choose_format(names[0], path, direction)


def readable_suffixes() -> set[str]:
    return {suffix for kind in _able("read").values() for suffix in kind.suffixes}


def _able(direction: Direction) -> dict[str, type[RecordFormat]]:
    able = {}
    for name, offer in sorted(installed().offers("record_format").items()):
        try:
            kind = offer.load()
        except InputError:  # It says why when it is named, and the other formats work meanwhile.
            continue
        if isinstance(kind, type) and issubclass(kind, RecordFormat) and _can(kind, direction):
            able[name] = kind
    return able


def _can(kind: type[RecordFormat], direction: Direction) -> bool:
    return getattr(kind, direction, None) not in (None, getattr(RecordFormat, direction))
