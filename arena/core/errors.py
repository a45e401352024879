"""The failures that Arena explains in one message, with no traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class ArenaError(Exception):
    """Arena cannot go on, and the message says why. Commands exit 4."""


class InputError(ArenaError, ValueError):
    """Something that the user gave is wrong, and the message says how to fix it. Exits 2."""


class GameError(ArenaError):
    """A game's own code failed. It stops the run, and is no agent's loss."""


class MachineError(ArenaError):
    """The machine failed, as with a full disk. It stops the run, and is no agent's loss."""


class Unavailable(MachineError):
    """An agent cannot play just now, as when a service that it needs is down.

    Nothing is stored, and the match is tried again later. In the sandbox it is a crash.
    """

    player: int | None = None
    """The seat whose agent raised it, which the referee fills in."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The sentence that follows "no such name": the nearest known name, or all of them."""
    names = sorted(known)
    if nearest := get_close_matches(name.lower(), names, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Choose from: {', '.join(names)}." if names else "There are none."


@contextmanager
def located(where: object) -> Iterator[None]:
    """Prefix bad input met inside the block with the file, key or line that it came from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from error


@contextmanager
def running_rules(game: object, *, searching: bool = False) -> Iterator[None]:
    """Report an unexplained failure inside the block as a fault of this game.

    An agent that is `searching` would lose by any other error, so the game then answers for all
    but the machine's failures and the memory that the search itself takes.
    """
    passing = (MachineError, MemoryError) if searching else (ArenaError,)
    try:
        yield
    except passing:
        raise
    except Exception as error:
        where = " in a search" if searching else ""
        cause = error if isinstance(error, GameError) else f"{type(error).__name__}: {error}"
        raise GameError(f"the game {game} failed{where}: {cause}") from error
