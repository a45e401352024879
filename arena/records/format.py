"""What a record format implements, and what passes between it and the match log."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from arena.core.match import Forfeit, Match, Move, Pool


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
    infos: Sequence[Mapping[str, Any] | None] = ()
    """For each move, what its player reported, such as `score` and `depth`."""
    opening: int = 0
    """How many of the moves were given."""
    former: "Record | None" = None
    """Internal: the game as an earlier release of a built-in format read it, if that may differ.

    An id hashes what is read, so this lets a match that was stored then be recognised now.
    """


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
