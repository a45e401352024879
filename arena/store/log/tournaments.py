"""What is remembered of a tournament: its seed, who entered, and how far it has got."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from sqlalchemy import Connection, select

from arena.core.errors import InputError, suggest
from arena.core.match import Entrant, Pool
from arena.store.log.read import Selection, stream_matches
from arena.store.log.scopes import Scope, all_scopes, ensure_entrants, ensure_scope, enter
from arena.store.log.teams import declare_seating
from arena.store.schema import tournaments

Status = Literal["running", "idle", "stopped", "finished"]
"""A run that was killed stays "running" until the next one. Only a contest's ladder idles."""


@dataclass(frozen=True, slots=True)
class Author:
    """A student of the roster, whose submission an entry is."""

    name: str
    id: str | None
    key: str
    """What the roster's key column holds, which finds the student in a later export too."""
    alias: str | None = None


@dataclass(frozen=True, slots=True)
class Mark:
    """Points for a score against a baseline, or for a rank."""

    points: float
    against: str | None = None
    score: float | None = None
    rank: int | None = None


@dataclass(frozen=True, slots=True)
class Entry:
    """One line of a tournament's list of entrants."""

    name: str
    version: str | None
    """None if it could not even be read."""
    spec: str
    student_id: str | None = None
    set_aside: str | None = None
    """Why it does not play."""
    detail: str = ""
    """The traceback behind that, if there was one."""
    baseline: bool = False
    alias: str | None = None
    """What the roster calls it on anonymous pages."""
    late: bool = False
    authors: tuple[Author, ...] = ()
    """Several if they share the submission, and none if it is not on a roster."""
    code: str | None = None
    """A hash of its source that ignores names, layout and order."""


@dataclass(frozen=True, slots=True)
class Tournament:
    """The latest run of a tournament."""

    scope: Scope
    seed: int
    status: Status
    planned: int
    played: int
    started_at: float
    updated_at: float
    entries: tuple[Entry, ...]
    pins: Mapping[str, list[int]]
    """The versions that each model folder stood for."""
    marks: tuple[Mark, ...] = ()
    file: str | None = None
    """Where its tournament file was."""


def list_tournaments(connection: Connection, name: str | None = None) -> list[Tournament]:
    """Every tournament, or those of one name (one for each pool it ran in), oldest run first."""
    scopes = {scope.id: scope for scope in all_scopes(connection)}
    query = select(tournaments).order_by(*tournaments.c["started_at", "scope_id"])
    return [
        Tournament(
            scopes[row.scope_id],
            int(row.seed),
            row.status,
            row.planned,
            row.played,
            row.started_at,
            row.updated_at,
            tuple(map(_read_entry, json.loads(row.entries))),
            json.loads(row.pins),
            tuple(Mark(**mark) for mark in json.loads(row.settings or "{}").get("marks", ())),
            json.loads(row.settings or "{}").get("file"),
        )
        for row in connection.execute(query)
        if row.scope_id in scopes and name in (None, scopes[row.scope_id].tournament)
    ]


def _read_entry(stored: dict[str, Any]) -> Entry:
    authors = tuple(Author(**author) for author in stored.pop("authors", ()))
    return Entry(**stored, authors=authors)


def latest_tournament(connection: Connection, name: str) -> Tournament:
    """The last run under this name."""
    if runs := list_tournaments(connection, name):
        return runs[-1]
    names = {run.scope.tournament or "" for run in list_tournaments(connection)}
    raise InputError(f'no tournament named "{name}" has been run. {suggest(name, names)}')


def is_legacy(connection: Connection, scope: Scope) -> bool:
    """Whether Arena 0.1.0 began this tournament, which then keeps that release's defaults."""
    query = select(tournaments.c.settings).where(tournaments.c.scope_id == scope.id)
    if run := connection.execute(query).first():
        return run.settings is None or bool(json.loads(run.settings)["legacy"])
    # It came from an export, where only that release's matches have a seed and no limits.
    oldest = list(stream_matches(connection, Selection([scope]), limit=1))
    return any(match.seed is not None and match.limits is None for match in oldest)


def begin_tournament(
    connection: Connection,
    name: str,
    pool: Pool,
    seed: int,
    entries: Sequence[Entry],
    pins: Mapping[str, list[int]],
    planned: int,
    marks: Sequence[Mark] = (),
    file: str | None = None,
) -> Scope:
    """Record the start of a run, which makes its entrants their names' latest versions."""
    now = time.time()
    playing = [Entrant(e.name, e.version) for e in entries if e.version and not e.set_aside]
    entered = dict.fromkeys(ensure_entrants(connection, playing).values(), now)
    enter(connection, declare_seating(connection, pool), entered, again=True)
    scope = ensure_scope(connection, pool, name)
    enter(connection, scope, entered, again=True)
    settings = {
        "legacy": is_legacy(connection, scope),
        "marks": [asdict(mark) for mark in marks],
        "file": file,
    }
    connection.execute(tournaments.delete().where(tournaments.c.scope_id == scope.id))
    connection.execute(
        tournaments.insert().values(
            scope_id=scope.id,
            seed=str(seed),
            status="running",
            planned=planned,
            played=0,
            started_at=now,
            updated_at=now,
            entries=json.dumps([asdict(entry) for entry in entries]),
            pins=json.dumps(pins),
            settings=json.dumps(settings),
        )
    )
    return scope


def note_progress(connection: Connection, scope: Scope, played: int, status: Status) -> None:
    update = tournaments.update().where(tournaments.c.scope_id == scope.id)
    if status == "finished":  # A schedule may finish short of the most that it could have played.
        update = update.values(planned=played)
    connection.execute(update.values(played=played, status=status, updated_at=time.time()))
