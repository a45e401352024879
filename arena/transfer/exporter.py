"""Exporting the match log through a record format."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from sqlalchemy import Connection

from arena.core.errors import InputError
from arena.core.files import replacing
from arena.core.match import Entrant
from arena.records.choosing import choose_format
from arena.records.format import LoggedMatch
from arena.store.db.bulk import LOOKUP_SIZE, pages_of
from arena.store.db.database import Database
from arena.store.db.url import Location, file_of
from arena.store.log import import_queries
from arena.store.log.read import Selection, load_matches, select_numbers
from arena.store.log.scopes import Scope, all_scopes, find_scopes
from arena.store.ratings.standings import short_version

DEFAULT_FORMAT = "jsonl"


def export_matches(
    db: Location,
    out: Path | None = None,
    format: str | None = None,
    game: str | None = None,
    tournament: str | None = None,
) -> int:
    """Write matches to `out` or stdout, and say how many. `out` appears whole or not at all."""
    writer = choose_format(format or (None if out else DEFAULT_FORMAT), out, "write")
    with Database(db) as database, database.reading() as connection:
        scopes = [scope for scope in find_scopes(connection, game, tournament) if scope.matches]
        if len(scopes) > 1 and not writer.mixes_pools:
            raise InputError(
                f"this format would mix {'; '.join(str(scope.pool) for scope in scopes)}. "
                "Choose one with --game or --tournament."
            )
        seats = max(
            (import_queries.seat_count(connection, scope) or 0 for scope in scopes), default=2
        )
        matches = (logged for scope in scopes for logged in _read_scope(connection, scope))
        with _open_output(out, file_of(db)) as file:
            writer.write(file, matches, seats)
    return sum(scope.matches for scope in scopes)


def _read_scope(connection: Connection, scope: Scope) -> Iterator[LoggedMatch]:
    of_pool = (s for s in all_scopes(connection) if s.pool_id == scope.pool_id and s.tournament)
    tournaments = {s.id: s for s in ([scope] if scope.tournament else of_pool)}
    times = {
        s.id: import_queries.entry_times(connection, s) for s in (scope, *tournaments.values())
    }
    labels = _labels(list(times[scope.id]))
    for rows in pages_of(connection, select_numbers(Selection([scope])), LOOKUP_SIZE):
        page = [number for (number,) in rows]
        member_of = import_queries.memberships(connection, list(tournaments.values()), page)
        for number, match in zip(page, load_matches(connection, page), strict=True):
            entered = {
                scope_id: tuple(times[scope_id].get(entrant, 0.0) for entrant in match.entrants)
                for scope_id in (scope.id, *member_of[number])
            }
            yield LoggedMatch(
                match,
                tuple(labels.get(entrant, entrant.name) for entrant in match.entrants),
                entered[scope.id],
                {tournaments[id].tournament or "": entered[id] for id in member_of[number]},
                scope.drift,
            )


def _labels(entered: Sequence[Entrant]) -> Mapping[Entrant, str]:
    latest = {entrant.name: entrant for entrant in entered}
    return {
        e: e.name if latest[e.name] == e else f"{e.name} ({short_version(e.version)})"
        for e in entered
    }


@contextmanager
def _open_output(path: Path | None, database: Path | None) -> Iterator[TextIO]:
    if path is None:
        yield sys.stdout
        return
    try:
        with replacing(path) as draft:
            if database and path.exists() and path.samefile(database):
                raise InputError(f"{path} is the database. Name another file with --out.")
            with draft.open("w", encoding="utf-8", newline="") as file:
                yield file
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
