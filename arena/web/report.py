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
from arena.store.log.scopes import find_scopes
from arena.store.ratings.standings import read_history
from arena.web.crosstables import Crosstable, read_crosstable
from arena.web.rendering import make_reel, render
from arena.web.replays import Replay
from arena.web.scoreboards import Board, Row, Source, as_rows, list_sources

MAX_CURVES = 8


@dataclass(frozen=True)
class Section:
    board: Board
    rows: list[Row]
    crosstable: Crosstable
    histories: list[list[Row]]


def choose_sources(
    connection: Connection, game: str | None, tournament: str | None
) -> list[Source]:
    """The boards that `arena leaderboard` would print, with every match counted."""
    sources = {source.scope.id: source for source in list_sources(connection)}
    scopes = [scope for scope in find_scopes(connection, game, tournament) if scope.matches]
    if not scopes:
        raise InputError("there are no matches to show. Run a tournament, or import some games.")
    return [replace(sources[scope.id], fresh=True) for scope in scopes]


def build_report(sources: Sequence[Source], replays: int, match_ids: Sequence[str] = ()) -> str:
    """The report's HTML. It replays the matches named, and others up to `replays` in all."""
    sections = [
        Section(source.board, source.rows(), read_crosstable(source), list(_histories(source)))
        for source in sources
    ]
    named = [find_match(sources[0].connection, match_id) for match_id in match_ids]
    matches = {match.id: match for match in named}
    wanted = max(replays, len(matches))
    offers = [
        _telling_matches(source, section.rows, wanted)
        for source, section in zip(sources, sections, strict=True)
    ]
    for match in filter(None, chain.from_iterable(zip_longest(*offers))):
        if len(matches) == wanted:
            break
        matches.setdefault(match.id, match)
    script = _static("arena.js") + _static("replay.js")
    return render(
        "report.html",
        sections=sections,
        reels=[make_reel(Replay(match), logs=False) for match in matches.values()],
        written_at=time.time(),
        style=_static("arena.css") + _static("charts.css") + _static("replay.css"),
        icon=b64encode(_static("icon.svg").encode()).decode(),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _telling_matches(source: Source, rows: Sequence[Row], wanted: int) -> Iterator[Match]:
    """The last match of each pair of neighbours, from the top down; then the newest of all."""
    scopes = [source.scope]
    neighbours = islice(pairwise(rows), wanted)
    selections = [(Selection(scopes, [one.id], [other.id]), 1) for one, other in neighbours]
    for selection, limit in [*selections, (Selection(scopes), max(wanted, 1))]:
        matches, _ = page_of_matches(source.connection, selection, limit)
        yield from (match for match in matches if match.moves is not None)


def _histories(source: Source) -> Iterator[list[Row]]:
    """The learning curves of the best agents that have several versions."""
    versions = Counter(row.agent for row in source.rows(all_versions=True))
    names = [name for name, count in versions.items() if count > 1 or "@" in name]
    for _ in range(MAX_CURVES):
        if not names:
            return
        history = as_rows(read_history(source.connection, source.scope, names[0]))
        drawn = {row.agent for row in history}
        names = [name for name in names if name not in drawn]
        if len(history) > 1:
            yield history


def _static(name: str) -> str:
    return (files("arena.web") / "static" / name).read_text(encoding="utf-8")
