"""Adding matches to the log. Saving a match twice changes nothing."""

import json
import time
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from math import floor
from typing import Any

from pydantic_core import to_json
from sqlalchemy import Connection, select

from arena.core.limits import Limits
from arena.core.match import Entrant, Match, limits_to_keys
from arena.core.text import storable
from arena.store import schema
from arena.store.db.bulk import insert_rows, next_number, rows_with
from arena.store.log import texts
from arena.store.log.scopes import Scope, ensure_entrants, ensure_scope, enter
from arena.store.log.usage import forget_answers

Row = tuple[Any, ...]

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def match_numbers(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    """The running number of each of these matches that is stored."""
    columns = schema.matches.c
    return dict(rows_with(connection, select(columns.id, columns.number), columns.id, ids))


def save_matches(connection: Connection, scope: Scope, matches: Sequence[Match]) -> list[Match]:
    """Store matches of the scope's pool, make them part of the scope, and return the new ones."""
    if not matches:
        return []
    numbers = match_numbers(connection, [match.id for match in matches])
    last = next_number(connection, schema.matches.c.number) - 1
    new = []
    for match in matches:
        if match.id not in numbers:
            new.append(match)
            numbers[match.id] = last + len(new)

    now = time.time()
    when = {entrant: match.played_at or now for match in matches for entrant in match.entrants}
    ids = ensure_entrants(connection, when)
    insert_matches(connection, scope, new, numbers, ids)

    entered = {ids[entrant]: moment for entrant, moment in when.items()}
    whole_pool = ensure_scope(connection, scope.pool)
    enter(connection, whole_pool, entered, again=False)
    _count(connection, whole_pool, len(new))
    if scope.tournament:
        enter(connection, scope, entered, again=False)
        older = unlinked(connection, scope, [n for n in numbers.values() if n <= last])
        _link(connection, scope, [*older, *(numbers[match.id] for match in new)])
    return new


def insert_matches(
    connection: Connection,
    scope: Scope,
    matches: Sequence[Match],
    numbers: Mapping[str, int],
    entrant_ids: Mapping[Entrant, int],
) -> None:
    """Write the matches' own rows under these running numbers. No scope's count changes."""
    rows = [_match_row(numbers[match.id], scope, match) for match in matches]
    insert_rows(connection, schema.matches, rows)
    rows = [row for match in matches for row in _seat_rows(numbers[match.id], entrant_ids, match)]
    insert_rows(connection, schema.seats, rows)
    reported = (match for match in matches if match.play.forfeits or match.play.logs)
    rows = [row for match in reported for row in _report_rows(numbers[match.id], match)]
    insert_rows(connection, schema.reports, rows)
    if metered := [match for match in matches if match.play.usage]:
        rows = [
            (numbers[match.id], seat, entrant_ids[match.entrants[seat]], *used)
            for match in metered
            for seat, used in enumerate(match.play.usage)
            if used
        ]
        insert_rows(connection, schema.usage, rows)
        forget_answers(connection, [match.id for match in metered])


def adopt_matches(connection: Connection, scope: Scope, numbers: Collection[int]) -> None:
    """Make stored matches part of a tournament."""
    _link(connection, scope, unlinked(connection, scope, numbers))


def unlinked(connection: Connection, scope: Scope, numbers: Collection[int]) -> list[int]:
    """Those of these stored matches that are not yet part of the tournament."""
    links, wanted = schema.tournament_matches.c, sorted(numbers)
    query = select(links.match_number).where(links.scope_id == scope.id)
    linked = {number for (number,) in rows_with(connection, query, links.match_number, wanted)}
    return [number for number in wanted if number not in linked]


def _link(connection: Connection, scope: Scope, numbers: Sequence[int]) -> None:
    insert_rows(connection, schema.tournament_matches, [(scope.id, number) for number in numbers])
    _count(connection, scope, len(numbers))


def _count(connection: Connection, scope: Scope, added: int) -> None:
    table = schema.scopes
    update = table.update().where(table.c.id == scope.id)
    connection.execute(update.values(matches=table.c.matches + added))


def _match_row(number: int, scope: Scope, match: Match) -> Row:
    play, moves = match.play, _moves_json(match)
    infos, long = play.infos, None
    if infos and texts.has_text(infos):
        infos, long = texts.only(infos, text=False), texts.pack(texts.only(infos, text=True))
    return (
        number,
        match.id,
        scope.pool_id,
        match.played_at,
        storable(play.termination),
        None if match.seed is None else str(match.seed),
        None if match.deal is None else str(match.deal),
        match.opening,
        match.repetition,
        *_sample_and_game_keys(match, moves),
        moves,
        to_json(_microseconds(play.seconds)).decode() if play.seconds else None,
        _to_json(infos) if infos else None,
        None if match.limits is None else _limits_json(match.limits),
        long,
    )


@lru_cache(maxsize=16)
def _limits_json(limits: Limits) -> str:
    return _to_json(limits_to_keys(limits))


def _microseconds(steps: Sequence[Any]) -> list[Any]:
    return [_microseconds(one) if type(one) is tuple else floor(one * 1e6 + 0.5) for one in steps]


def sample_and_game_keys(match: Match) -> tuple[int, int]:
    """Keys for a match's sample and its game.

    A table's matches from one opening or deal are one sample, since their results are not
    independent. Move-for-move repeats between the same seating are one game.
    """
    return _sample_and_game_keys(match, _moves_json(match))


def _sample_and_game_keys(match: Match, moves: str | None) -> tuple[int, int]:
    seating, table = _describe(match.entrants, bool(match.pool.teams))
    if match.deal is not None:
        # With chance, equal moves are luck and not repetition: Kuhn poker has only 30 games.
        return _key(f"{table}{match.deal}"), _key(match.id)
    if moves is None and match.seed is None:  # A bare result.
        return _key(match.id), _key(match.id)
    if match.opening and match.moves:
        sample = table + _to_json(match.moves[: match.opening])
    elif match.seed is not None:
        sample = f"{table}{match.seed}/{match.repetition}"
    else:
        sample = match.id
    return _key(sample), _key(match.id if moves is None else seating + moves)


@lru_cache(maxsize=1024)
def _describe(entrants: tuple[Entrant, ...], in_teams: bool) -> tuple[str, str]:
    """Short texts for these entrants in this order, and in any order."""
    # Teams may differ in size, and those who swap them then hold other numbers of seats.
    table = sorted(set(entrants) if in_teams else entrants)
    return str(_key(_to_json(entrants))), f"{_key(_to_json(table))}/"


def _moves_json(match: Match) -> str | None:
    return None if match.play.moves is None else _to_json(match.play.moves)


def _key(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def _seat_rows(number: int, ids: Mapping[Entrant, int], match: Match) -> list[Row]:
    play = match.play
    at_fault = match.at_fault if play.forfeits else ()
    return [
        (
            number,
            seat,
            ids[entrant],
            play.ranks[seat],
            play.returns[seat] + 0.0,  # SQLite drops the sign of a zero, and PostgreSQL keeps it.
            seat in at_fault,
            play.seat_seconds[seat] if play.seat_seconds else 0.0,
            play.seat_moves[seat] if play.seat_moves else 0,
        )
        for seat, entrant in enumerate(match.entrants)
    ]


def _report_rows(number: int, match: Match) -> list[Row]:
    forfeits, rows = {forfeit.seat: forfeit for forfeit in match.play.forfeits}, list[Row]()
    for seat, log in enumerate(match.play.logs or [""] * len(match.entrants)):
        if one := forfeits.get(seat):
            told = map(storable, (one.termination, one.reason, one.detail, log))
            rows.append(
                (number, seat, *told, texts.pack(one.info) if one.info else None, one.seconds)
            )
        elif log:
            rows.append((number, seat, None, "", "", storable(log), None, None))
    return rows
