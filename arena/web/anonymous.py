"""A database as anonymous pages see it: a private copy that never held a name.

The pages read the copy as they would any database, so none of them can leak by omission. A table
or a column of text is copied only if this module says how.
"""

import json
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import Connection, LargeBinary, Table, Text, select

from arena.core.match import FAULTS, RULINGS, Entrant
from arena.store import schema
from arena.store.db.bulk import insert_rows, pages_of
from arena.store.db.read_only import ReadOnlyDatabase
from arena.store.db.temporary_copy import CachedCopy, TemporaryCopy
from arena.store.db.url import Location
from arena.store.log.read import Selection, stream_matches
from arena.store.log.schedule_state import Bracket, ScheduleState, read_state, save_state
from arena.store.log.scopes import all_scopes
from arena.store.log.tournaments import Entry, Tournament, list_tournaments
from arena.store.ratings.recompute import refresh_all
from arena.web.pseudonyms import HIDDEN, Pseudonyms
from arena.web.restricted import numbers_only
from arena.web.scoreboards import BoardReader, list_readers

PAGE_SIZE = 2_000

_Rules = Mapping[str, Callable[[Any], Any]]
"""What becomes of each column's values. A column of numbers that has no rule is kept."""


class AnonymousDatabase(ReadOnlyDatabase):
    """Reads an anonymous copy of the database, which is made again when that has changed."""

    def __init__(self, location: Location = None) -> None:
        super().__init__(location)
        self._anonymous = CachedCopy(anonymous_copy)

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        self._anonymous.close()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with super().reading() as source, self._anonymous.reading(source) as connection:
            yield connection


def anonymous_copy(source: Connection) -> TemporaryCopy:
    """The source's results, under other names."""

    def fill(target: Connection) -> None:
        schema.metadata.create_all(target)
        _copy(source, target)

    return TemporaryCopy(fill)


@contextmanager
def anonymised(readers: Sequence[BoardReader]) -> Iterator[list[BoardReader]]:
    """Readers of the same boards in an anonymous copy of their database."""
    with closing(anonymous_copy(readers[0].connection)) as copy, copy.backend.reading() as reading:
        twins = {reader.board.id: reader for reader in list_readers(reading)}
        yield [twins[reader.board.id] for reader in readers]


def _copy(source: Connection, target: Connection) -> None:
    runs = list_tournaments(source)
    rows = source.execute(select(schema.entrants).order_by(schema.entrants.c.id))
    entrants = {row.id: Entrant(row.name, row.version) for row in rows}
    names = Pseudonyms(_key(source), entrants, [entry for run in runs for entry in run.entries])
    # `arena compare` names its tournament after the agents.
    titles = {
        scope.tournament: f"Tournament {scope.id}"
        for scope in all_scopes(source)
        if scope.tournament and names.is_telling(scope.tournament)
    }
    for table, rules in _rules(names, titles).items():
        _copy_table(source, target, table, rules)
    insert_rows(target, schema.tournaments, [_tournament_row(run, names) for run in runs])
    for run in runs:
        if state := read_state(source, run.scope):
            save_state(target, run.scope, _renamed(state, names))
    refresh_all(target)


def _key(source: Connection) -> bytes:
    """A secret that lasts: the oldest match, whose exact time, seed and names are not served."""
    for match in list(stream_matches(source, Selection(), limit=1)):
        return ascii((match.played_at, match.seed, match.entrants)).encode()
    return secrets.token_bytes()


def _rules(names: Pseudonyms, titles: Mapping[str, str]) -> dict[Table, _Rules]:
    def kept(*columns: str) -> dict[str, Callable[[Any], Any]]:
        return dict.fromkeys(columns, lambda value: value)

    def termination(text: str) -> str:  # An imported file may give any.
        return text if text in ("normal", *FAULTS, *RULINGS) else "other"

    entrant = {"entrant_id": names.ids.__getitem__}
    return {
        schema.pools: kept("game", "rules_version", "clock", "scoring", "teams", "roles"),
        schema.entrants: {
            "id": names.ids.__getitem__,
            "name": names.name,
            "version": names.version,
        },
        schema.scopes: {"tournament": lambda name: titles.get(name, name), "rated": lambda _: 0},
        schema.entries: entrant,
        schema.matches: {
            **kept("id", "seed", "deal", "moves", "microseconds", "limits"),
            "played_at": round,
            "termination": termination,
            "texts": lambda _: None,
            "infos": lambda text: json.dumps(numbers_only(json.loads(text))),
        },
        schema.seats: entrant,
        schema.reports: {
            "termination": termination,
            "reason": lambda _: HIDDEN,
            "detail": lambda _: "",
            "log": lambda _: "",
            "info": lambda _: None,
        },
        schema.usage: entrant,
        schema.tournament_matches: {},
    }


def _copy_table(source: Connection, target: Connection, table: Table, rules: _Rules) -> None:
    changes = [
        (place, rules[column.name])  # A new column of text fails here until it has a rule.
        for place, column in enumerate(table.columns)
        if column.name in rules or isinstance(column.type, Text | LargeBinary)
    ]

    def changed(row: list[Any]) -> tuple[Any, ...]:
        for place, rule in changes:
            if row[place] is not None:
                row[place] = rule(row[place])
        return tuple(row)

    for page in pages_of(source, select(table), PAGE_SIZE):
        insert_rows(target, table, [changed(list(row)) for row in page])


def _tournament_row(run: Tournament, names: Pseudonyms) -> tuple[Any, ...]:
    entries = [
        Entry(names.name(entry.name), None, "", set_aside=HIDDEN if entry.set_aside else None)
        for entry in run.entries
    ]
    listed = json.dumps([asdict(entry) for entry in sorted(entries, key=lambda one: one.name)])
    progress = run.status, run.planned, run.played, run.started_at, run.updated_at
    return run.scope.id, "0", *progress, listed, "{}", None


def _renamed(state: ScheduleState, names: Pseudonyms) -> ScheduleState:
    def renamed(record: Any, *fields: str) -> Any:
        real = {field: getattr(record, field) for field in fields}
        return replace(record, **{field: names.name(one) for field, one in real.items() if one})

    if isinstance(state, Bracket):
        fields = "agent", "opponent", "winner"
        return Bracket([[renamed(tie, *fields) for tie in ties] for ties in state.rounds])
    test: ScheduleState = renamed(state, "new", "old")
    return test
