"""A database as a contest's visitors see it: its own tournaments, and nothing an agent wrote."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from arena.core.errors import InputError
from arena.core.match import Forfeit, Match
from arena.store.db.read_only import ReadOnlyDatabase
from arena.store.db.url import Location
from arena.store.log.read import find_match
from arena.store.log.scopes import Scope, all_scopes, is_restricted, restricted
from arena.store.log.write import match_numbers, unlinked

NOTES = ("value", "score", "mate", "depth", "nodes")
"""The only notes that are kept with a move, and only as numbers. An agent can write anything."""
WITHHELD = "only its author is told why"


class RestrictedDatabase(ReadOnlyDatabase):
    """Its connections find only these tournaments, of which the first is the default."""

    def __init__(self, location: Location, tournaments: Sequence[str]) -> None:
        super().__init__(location)
        self._tournaments = tournaments

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with super().reading() as connection:
            yield restricted(connection, self._tournaments)


def visible_scopes(connection: Connection) -> list[Scope] | None:
    """None if every match may be listed."""
    return all_scopes(connection) if is_restricted(connection) else None


def find_visible_match(connection: Connection, prefix: str, author: str | None = None) -> Match:
    """The match as a visitor, or this author, may see it. Raises `InputError`."""
    match = find_match(connection, prefix)
    if (scopes := visible_scopes(connection)) is None:
        return match
    numbers = match_numbers(connection, [match.id]).values()
    if all(unlinked(connection, scope, numbers) for scope in scopes):
        raise InputError(f'no match has the id "{prefix}". `arena matches list` shows the ids.')
    return withhold(match, author)


def as_seen(connection: Connection, match: Match) -> Match:
    return withhold(match) if is_restricted(connection) else match


def withhold(match: Match, author: str | None = None) -> Match:
    """The match without its seed, or what any agent but this author's printed or raised."""
    play, own = match.play, [name == author for name in match.agents]
    forfeits = tuple(
        one
        if own[one.seat]
        else Forfeit(one.seat, one.termination, WITHHELD, "", None, one.seconds)
        for one in play.forfeits
    )
    logs = [log if is_own else "" for log, is_own in zip(play.logs, own, strict=False)]
    shown = replace(play, forfeits=forfeits, logs=logs, infos=numbers_only(play.infos))
    return replace(match, play=shown, seed=None, deal=None)


def numbers_only(notes: Any) -> Any:
    """A move's notes, or any nesting of them, with only the numbers of `NOTES`."""
    if isinstance(notes, dict):
        return {key: notes[key] for key in NOTES if isinstance(notes.get(key), int | float)}
    return type(notes)(map(numbers_only, notes)) if isinstance(notes, list | tuple) else None
