"""Selecting, counting and loading stored matches."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, func, literal, select, true

from arena.core.errors import InputError, suggest
from arena.core.limits import Limits
from arena.core.match import Entrant, Forfeit, Match, Play, limits_from_keys
from arena.core.notes import Usage
from arena.core.text import storable
from arena.store.db.bulk import LOOKUP_SIZE, pages_of, rows_with
from arena.store.log import texts
from arena.store.log.scopes import POOL_COLUMNS, Scope, read_pool
from arena.store.schema import (
    COUNT,
    entrants,
    entries,
    matches,
    pools,
    reports,
    seats,
    tournament_matches,
    usage,
)


@dataclass(frozen=True, slots=True)
class Selection:
    """Which matches to read. Each field that is given narrows them."""

    scopes: Sequence[Scope] | None = None
    """Whole pools or tournaments, but not a mixture."""
    entrant_ids: Collection[int] | None = None
    """Any of these played."""
    opponent_ids: Collection[int] | None = None
    """Any of these played too."""
    at_fault: bool = False
    """One of `entrant_ids`, or without them anyone, forfeited."""
    seats: Collection[int] | None = None
    """One of `entrant_ids` held one of these seats, such as those of a role."""
    opposed: bool = False
    """Whether `opponent_ids` count only in another team than `entrant_ids`. It needs one scope."""


def select_numbers(
    selection: Selection, newest_first: bool = False, after: int | None = None
) -> Select[int]:
    """A query for the selected matches' running numbers, going on from the number `after`.

    It is driven by whichever index is narrowest, so a page costs the same in any size of log.
    """
    number: ColumnElement[int]
    links = tournament_matches.c
    scopes = selection.scopes
    in_tournament = bool(scopes and scopes[0].tournament)
    if selection.entrant_ids is not None or selection.at_fault:
        number = seats.c.match_number
        query = select(number).distinct()
        if selection.entrant_ids is not None:
            query = query.where(seats.c.entrant_id.in_(selection.entrant_ids))
        if selection.seats is not None:
            query = query.where(seats.c.seat.in_(selection.seats))
        if selection.at_fault:
            query = query.where(seats.c.at_fault == true())
    else:
        number = links.match_number if in_tournament else matches.c.number
        query = select(number)
    if scopes is not None:
        if in_tournament:
            member, inside = links.match_number, links.scope_id.in_([s.id for s in scopes])
        else:
            member, inside = matches.c.number, matches.c.pool_id.in_([s.pool_id for s in scopes])
        query = query.where(
            inside if member is number else select(1).where(inside, member == number).exists()
        )
    if selection.opponent_ids is not None:
        other = seats.alias().c
        met = select(1).where(
            other.match_number == number, other.entrant_id.in_(selection.opponent_ids)
        )
        if selection.opposed and scopes:
            met = met.where(other.seat != seats.c.seat)
            for team in scopes[0].pool.teams:
                met = met.where(~(other.seat.in_(team) & seats.c.seat.in_(team)))
        query = query.where(met.exists())
    if after is not None:
        query = query.where(number < after if newest_first else number > after)
    return query.order_by(number.desc() if newest_first else number)


def stream_matches(
    connection: Connection,
    selection: Selection,
    newest_first: bool = False,
    limit: int | None = None,
) -> Iterator[Match]:
    """The selected matches in the order they were stored, a few in memory at a time."""
    query = select_numbers(selection, newest_first)
    if limit is not None:
        query = query.limit(literal(limit, COUNT))
    for page in pages_of(connection, query, LOOKUP_SIZE):
        yield from load_matches(connection, [number for (number,) in page])


def load_matches(connection: Connection, numbers: Sequence[int]) -> list[Match]:
    """The matches with these running numbers, in the order given."""
    seat_rows, report_rows = defaultdict(list), defaultdict(list)
    seated = select(seats, entrants.c.name, entrants.c.version).order_by(*seats.primary_key)
    seated = seated.join_from(seats, entrants, entrants.c.id == seats.c.entrant_id)
    for row in rows_with(connection, seated, seats.c.match_number, numbers):
        seat_rows[row.match_number].append(row)
    reported = select(reports).order_by(*reports.primary_key)
    for row in rows_with(connection, reported, reports.c.match_number, numbers):
        report_rows[row.match_number].append(row)
    used = defaultdict[int, dict[int, Usage]](dict)
    for row in rows_with(connection, select(usage), usage.c.match_number, numbers):
        used[row.match_number][row.seat] = Usage._make(row[-len(Usage._fields) :])
    query = select(matches, *POOL_COLUMNS).join_from(
        matches, pools, pools.c.id == matches.c.pool_id
    )
    found = {
        row.number: _build(row, seat_rows[row.number], report_rows[row.number], used[row.number])
        for row in rows_with(connection, query, matches.c.number, numbers)
    }
    return [found[number] for number in numbers]


def find_match(connection: Connection, prefix: str) -> Match:
    """The one match whose id starts with `prefix`."""
    start = prefix.strip().lower()
    numbers: Sequence[int] = ()
    if re.fullmatch("[0-9a-f]{1,32}", start):
        ids = matches.c.id >= start.ljust(32, "0"), matches.c.id <= start.ljust(32, "f")
        numbers = connection.scalars(select(matches.c.number).where(*ids).limit(2)).all()
    if not numbers:
        raise InputError(f'no match has the id "{prefix}". `arena matches list` shows the ids.')
    if len(numbers) > 1:
        raise InputError(f'several matches have ids that start with "{prefix}". Give more digits.')
    return load_matches(connection, numbers)[0]


def versions_of(connection: Connection, name: str) -> list[int]:
    """The entrant ids of every version of a name."""
    if ids := list(connection.scalars(select(entrants.c.id).filter_by(name=storable(name)))):
        return ids
    names = set(connection.scalars(select(entrants.c.name)))
    raise InputError(f'no agent named "{name}" has played. {suggest(name, names)}')


def count_by_limits(connection: Connection, scope: Scope) -> list[tuple[Limits, int]]:
    """Each set of limits that the scope's pool has recorded, and how many matches had it."""
    recorded = matches.c.pool_id == scope.pool_id, matches.c.limits.is_not(None)
    query = select(matches.c.limits, func.count()).where(*recorded).group_by(matches.c.limits)
    return [(_limits(text), count) for text, count in sorted(connection.execute(query))]


def count_among(connection: Connection, scope: Scope, among: Collection[Entrant]) -> int:
    """How many of the scope's matches seat only these entrants."""
    entered = select(entrants).join(entries).where(entries.c.scope_id == scope.id)
    others = [row.id for row in connection.execute(entered) if (row.name, row.version) not in among]
    theirs = select_numbers(Selection([scope], others)).order_by(None).subquery()
    return scope.matches - connection.execute(select(func.count()).select_from(theirs)).scalar_one()


def as_steps(decoded: Sequence[Any]) -> list[Any]:
    """A JSON list with one item a step, with a tuple again for each simultaneous step."""
    return [tuple(step) if isinstance(step, list) else step for step in decoded]


def _build(
    row: Row[Any],
    seated: Sequence[Row[Any]],
    reported: Sequence[Row[Any]],
    used: Mapping[int, Usage],
) -> Match:
    infos = _steps(row.infos) if row.infos else ()
    logs = {report.seat: report.log for report in reported if report.log}
    play = Play(
        returns=tuple(seat.score for seat in seated),
        ranks=tuple(seat.rank for seat in seated),
        moves=None if row.moves is None else _steps(row.moves),
        seconds=[
            tuple(part / 1e6 for part in step) if isinstance(step, tuple) else step / 1e6
            for step in _steps(row.microseconds or "[]")
        ],
        infos=texts.merged(infos, texts.unpack(row.texts)) if row.texts else infos,
        seat_seconds=[seat.seconds for seat in seated],
        seat_moves=[seat.moves for seat in seated],
        termination=row.termination,
        forfeits=tuple(
            Forfeit(
                report.seat,
                report.termination,
                report.reason,
                report.detail,
                report.info and texts.unpack(report.info),
                report.seconds,
            )
            for report in reported
            if report.termination
        ),
        logs=[logs.get(seat.seat, "") for seat in seated] if logs else (),
        usage=tuple(used.get(seat.seat) for seat in seated) if used else (),
    )
    return Match(
        id=row.id,
        pool=read_pool(row),
        entrants=tuple(Entrant(seat.name, seat.version) for seat in seated),
        play=play,
        played_at=row.played_at,
        seed=None if row.seed is None else int(row.seed),
        deal=None if row.deal is None else int(row.deal),
        opening=row.opening,
        repetition=row.repetition,
        limits=None if row.limits is None else _limits(row.limits),
    )


@lru_cache(maxsize=16)
def _limits(text: str) -> Limits:
    return limits_from_keys(json.loads(text))


def _steps(text: str) -> list[Any]:
    return as_steps(json.loads(text))
