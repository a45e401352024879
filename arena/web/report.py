"""The report: standings, crosstables, plots and replays in one file that needs no other."""

import time
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from importlib.resources import files
from itertools import chain, islice, pairwise, zip_longest

from sqlalchemy import Connection

from arena.core.errors import InputError
from arena.core.match import Match
from arena.store.log.browse import page_of_matches
from arena.store.log.read import Selection, find_match
from arena.store.log.schedule_state import ScheduleState, read_state
from arena.store.log.scopes import find_scopes
from arena.web.crosstables import Crosstable, read_crosstable
from arena.web.long_replays import pack_for_report
from arena.web.rendering import render
from arena.web.replays import ReplayedMatch
from arena.web.scoreboards import Board, BoardReader, Row, list_readers

MAX_CURVES = 8


@dataclass(frozen=True)
class Section:
    board: Board
    rows: list[Row]
    crosstables: list[Crosstable]
    """One for each role, or a single one."""
    histories: list[list[Row]]
    state: ScheduleState | None


def choose_readers(
    connection: Connection, game: str | None, tournament: str | None
) -> list[BoardReader]:
    """The boards that `arena leaderboard` would print, with every match counted."""
    readers = {reader.scope.id: reader for reader in list_readers(connection)}
    scopes = [scope for scope in find_scopes(connection, game, tournament) if scope.matches]
    if not scopes:
        raise InputError("there are no matches to show. Run a tournament, or import some games.")
    return [replace(readers[scope.id], fresh=True) for scope in scopes]


def choose_sections(
    connection: Connection, game: str | None, tournament: str | None
) -> list[BoardReader]:
    """The named tournament, or else every one, and then each pool that holds more than one does."""
    chosen = choose_readers(connection, game, tournament)
    if tournament is not None:
        return chosen
    pools = {reader.scope.pool_id for reader in chosen}
    tournaments = [
        replace(reader, fresh=True)
        for reader in list_readers(connection)
        if reader.scope.tournament and reader.scope.matches and reader.scope.pool_id in pools
    ]
    shown = {(reader.scope.pool_id, reader.scope.matches) for reader in tournaments}
    return tournaments + [r for r in chosen if (r.scope.pool_id, r.scope.matches) not in shown]


def build_report(
    readers: Sequence[BoardReader],
    replays: int,
    match_ids: Sequence[str] = (),
    anonymous: bool = False,
) -> str:
    """The report's HTML. It replays the matches named, and others up to `replays` in all."""
    sections = [
        Section(
            reader.board,
            reader.rows(),
            _crosstables(reader),
            list(_histories(reader)),
            read_state(reader.connection, reader.scope),
        )
        for reader in readers
    ]
    named = [find_match(readers[0].connection, match_id) for match_id in match_ids]
    matches = {match.id: match for match in named}
    wanted = max(replays, len(matches))
    offers = [
        _matches_to_replay(reader, section.rows, wanted)
        for reader, section in zip(readers, sections, strict=True)
    ]
    for match in filter(None, chain.from_iterable(zip_longest(*offers))):
        if len(matches) == wanted:
            break
        matches.setdefault(match.id, match)
    script = _static("arena.js") + _static("replay.js")
    return render(
        "report.html",
        sections=sections,
        replays=[pack_for_report(ReplayedMatch(match, anonymous)) for match in matches.values()],
        written_at=time.time(),
        style=_static("arena.css") + _static("charts.css") + _static("replay.css"),
        icon=b64encode(_static("icon.svg").encode()).decode(),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _crosstables(reader: BoardReader) -> list[Crosstable]:
    return [read_crosstable(reader, role=role) for role in reader.board.roles or [None]]


def _matches_to_replay(reader: BoardReader, rows: Sequence[Row], wanted: int) -> Iterator[Match]:
    """The last match of each pair of neighbours, from the top down; then the newest of all."""
    scopes = [reader.scope]
    neighbours = islice(pairwise(rows), wanted)
    selections = [(Selection(scopes, [one.id], [other.id]), 1) for one, other in neighbours]
    for selection, limit in [*selections, (Selection(scopes), max(wanted, 1))]:
        matches, _ = page_of_matches(reader.connection, selection, limit)
        yield from (match for match in matches if match.moves is not None)


def _histories(reader: BoardReader) -> Iterator[list[Row]]:
    """The learning curves of the best agents that have several versions."""
    versions = Counter((row.agent, row.role) for row in reader.rows(all_versions=True))
    names = [(name, role) for (name, role), count in versions.items() if count > 1 or "@" in name]
    for _ in range(MAX_CURVES):
        if not names:
            return
        history = reader.history(*names[0])
        drawn = {(row.agent, row.role) for row in history}
        names = [name for name in names if name not in drawn]
        if len(history) > 1:
            yield history


def _static(name: str) -> str:
    return (files("arena.web") / "static" / name).read_text(encoding="utf-8")
