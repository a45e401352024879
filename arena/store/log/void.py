"""Void matches: forfeits that were played again, whose old records are kept and count nowhere.

The new match takes the old one's id and running number, and so its place in every tournament.
"""

import json
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import ColumnElement, Connection, select

from arena.core.match import Entrant, Forfeit, Match, Play, Pool, limits_from_keys, limits_to_keys
from arena.core.notes import Usage
from arena.store import schema
from arena.store.db.bulk import LOOKUP_SIZE, insert_rows, next_number, pages_of
from arena.store.log.read import Selection, as_steps, load_matches, select_numbers, stream_matches
from arena.store.log.scopes import Scope, ensure_entrants
from arena.store.log.write import insert_matches, match_numbers


@dataclass(frozen=True, slots=True)
class VoidMatch:
    """A match as it was stored before it was played again."""

    match: Match
    voided_at: float


def stream_forfeits(
    connection: Connection, scope: Scope, terminations: Collection[str]
) -> Iterator[Match]:
    """The scope's matches in which some seat forfeited in one of these ways."""
    for match in stream_matches(connection, Selection([scope], at_fault=True)):
        if any(forfeit.termination in terminations for forfeit in match.play.forfeits):
            yield match


def replace_matches(
    connection: Connection,
    scope: Scope,
    matches: Sequence[Match],
    played_at: Mapping[str, float | None],
) -> list[Match]:
    """Void the stored matches of these ids, store these in their place, and return those stored.

    `played_at` dates each record that is meant. One that has been replaced since is left alone,
    so neither a repeated transaction nor a second coordinator voids a match twice.
    """
    numbers = match_numbers(connection, [match.id for match in matches])
    stored = load_matches(connection, list(numbers.values()))
    old = {match.id: match for match in stored if match.played_at == played_at[match.id]}
    first, now = next_number(connection, schema.void_matches.c.number), time.time()
    rows = [
        (number, match.id, scope.pool_id, now, match_to_json(match))
        for number, match in enumerate(old.values(), first)
    ]
    insert_rows(connection, schema.void_matches, rows)
    voided = [numbers[match_id] for match_id in old]
    for start in range(0, len(voided), LOOKUP_SIZE):
        _delete(connection, scope, voided[start : start + LOOKUP_SIZE])
    new = [match for match in matches if match.id in old]
    ids = ensure_entrants(connection, {entrant for match in new for entrant in match.entrants})
    insert_matches(connection, scope, new, numbers, ids)
    return new


def stream_void(connection: Connection, selection: Selection) -> Iterator[VoidMatch]:
    """The void records of the selected matches, newest first."""
    live = schema.matches.c
    ids = select(live.id).where(live.number.in_(select_numbers(selection).correlate(None)))
    return _stream(connection, schema.void_matches.c.id.in_(ids))


def void_records(connection: Connection, match_id: str) -> list[VoidMatch]:
    """One match's void records, newest first."""
    return list(_stream(connection, schema.void_matches.c.id == match_id))


def _stream(connection: Connection, condition: ColumnElement[bool]) -> Iterator[VoidMatch]:
    void = schema.void_matches.c
    query = select(void.record, void.voided_at).where(condition).order_by(void.number.desc())
    for page in pages_of(connection, query, LOOKUP_SIZE):
        yield from (VoidMatch(match_from_json(record), voided_at) for record, voided_at in page)


def _delete(connection: Connection, scope: Scope, numbers: Sequence[int]) -> None:
    """Delete these matches' own rows, and mark the ratings that counted them as stale."""
    own = schema.seats, schema.reports, schema.usage
    for key in schema.matches.c.number, *(table.c.match_number for table in own):
        connection.execute(key.table.delete().where(key.in_(numbers)))
    scopes, links = schema.scopes.c, schema.tournament_matches.c
    holds = select(1).where(links.scope_id == scopes.id, links.match_number.in_(numbers)).exists()
    stale = scopes.pool_id == scope.pool_id, (scopes.tournament == "") | holds
    connection.execute(schema.scopes.update().where(*stale).values(rated=0))


def match_to_json(match: Match) -> str:
    return json.dumps(asdict(match) | {"limits": match.limits and limits_to_keys(match.limits)})


def match_from_json(text: str) -> Match:
    record = json.loads(text)
    play = record["play"]
    play["returns"], play["ranks"] = tuple(play["returns"]), tuple(play["ranks"])
    play["forfeits"] = tuple(Forfeit(**forfeit) for forfeit in play["forfeits"])
    play["logs"], play["infos"] = play["logs"] or (), as_steps(play["infos"]) or ()
    play["moves"], play["seconds"] = (
        play["moves"] and as_steps(play["moves"]),
        as_steps(play["seconds"]),
    )
    play["usage"] = tuple(used and Usage(*used) for used in play["usage"])
    pool = record["pool"]
    pool["teams"], pool["roles"] = tuple(map(tuple, pool["teams"])), tuple(pool["roles"])
    record["play"], record["pool"] = Play(**play), Pool(**pool)
    record["entrants"] = tuple(map(Entrant._make, record["entrants"]))
    if record["limits"] is not None:
        record["limits"] = limits_from_keys(record["limits"])
    return Match(**record)
