"""Importing files of results into the match log: all of them, or none."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import compress
from operator import attrgetter
from pathlib import Path

from arena.core.errors import InputError
from arena.core.files import check_path
from arena.core.match import Entrant, Match, Play, Pool, rank
from arena.records.checks import MAX_DRIFT, check_match, check_name, escape_controls
from arena.records.choosing import choose_format, readable_suffixes
from arena.records.format import BadRecord, Item, LoggedMatch, Record, RecordFormat, Skipped
from arena.records.games import adopt_game, find_game, pool_of
from arena.records.identity import FINGERPRINT_BYTES, BareRecords, MatchIds, is_bare
from arena.store.db.database import Database
from arena.store.db.url import Location
from arena.store.log import import_queries
from arena.store.log.scopes import all_scopes
from arena.store.ratings import recompute
from arena.transfer.batch_writer import BatchWriter, FormerReading

PROBLEMS_KEPT = 20
IMPORTED = "imported"
"""The version of a player who is known by name alone."""
UNNAMED_GAME = "unnamed"

_OUTCOME = attrgetter("names", "returns", "game")


@dataclass(frozen=True)
class ImportOptions:
    game: str | None = None
    format: str | None = None
    """A record format's spec. By default each file's ending chooses one."""
    tournament: str | None = None
    drift: float | None = None
    """Rate the pools in date order, with this as TrueSkill's tau."""
    skip_bad: bool = False


@dataclass
class ImportReport:
    added: Counter[Pool] = field(default_factory=Counter)
    known: int = 0
    """Matches that the database already held."""
    skipped: Counter[str] = field(default_factory=Counter)
    """By reason."""
    bad: int = 0
    problems: list[str] = field(default_factory=list)
    """The first few bad records, each with its file and line."""
    misread: list[str] = field(default_factory=list)
    """The known matches that an earlier release stored otherwise than their files now read."""


def import_files(paths: Sequence[Path], db: Location, options: ImportOptions) -> ImportReport:
    """Store and rate the results in these files, and in the files of these folders."""
    if options.drift is not None and not 0 <= options.drift <= MAX_DRIFT:
        raise InputError(f"--drift: should be from 0 to {MAX_DRIFT}, not {options.drift}")
    for flag, name in ("--game", options.game), ("--tournament", options.tournament):
        if name is not None:
            check_name(name, f"{flag}: the name")
            if escape_controls(name) != name:
                raise InputError(f"{flag}: the name holds a control character. Remove it.")
    if options.game is not None:
        options = replace(options, game=adopt_game(options.game))
    files = [file for path in paths for file in _files(path)]
    kinds = {file.suffix: file for file in reversed(files)}
    formats = {
        suffix: choose_format(options.format, file, "read") for suffix, file in kinds.items()
    }
    report = ImportReport()
    with Database(db, create=True) as database:
        with database.writing() as connection:
            writer = BatchWriter(connection, options.tournament, options.drift)
            for file in files:
                _FileImporter(file, formats[file.suffix], options, writer, report).run()
            writer.flush()
            stale = [scope for scope in all_scopes(connection) if scope.pool_id in writer.pool_ids]
        recompute.refresh(database, stale)
    report.added, report.known, report.misread = writer.added, writer.known, writer.misread
    return report


def _files(path: Path) -> list[Path]:
    try:
        check_path(path)
        if path.is_file():
            return [path]
        if not path.is_dir():  # A pipe will not do, since a file may be read twice.
            raise InputError(f"there is no file or folder at {path}")
        suffixes = readable_suffixes()
        named = (file for file in path.rglob("[!.]*") if file.suffix.lower() in suffixes)
        if files := sorted(filter(Path.is_file, named)):
            return files
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    raise InputError(f"{path} holds no file that ends in {', '.join(sorted(suffixes))}")


class _FileImporter:
    """Checks one file's records, gives them ids, and passes them to the writer."""

    def __init__(
        self,
        path: Path,
        format: RecordFormat,
        options: ImportOptions,
        writer: BatchWriter,
        report: ImportReport,
    ) -> None:
        self._path, self._format, self._options = path, format, options
        self._writer, self._report = writer, report
        self._ids = MatchIds()
        self._former_ids: MatchIds | None = None
        """The ids by `Record.former`. Until a record has one they are the same, so none is kept."""
        self._waiting = bytearray()
        """For each record that waits for a salt, its fingerprint and then its former one."""

    def run(self) -> None:
        """Store the file. Its bare records wait for a second reading, once their salt is known."""
        before = _stamp(self._path)
        is_waiting = bytearray(map(self._take, self._items()))
        if not is_waiting:
            raise InputError(f"{self._path} holds no games. Check its format and its encoding.")
        if not self._waiting:
            return
        self._choose_salts()
        waiting = io.BytesIO(self._waiting)
        for item in compress(self._items(), is_waiting):
            fingerprint, former = waiting.read(FINGERPRINT_BYTES), waiting.read(FINGERPRINT_BYTES)
            if isinstance(item, Record):
                match = _match(item, self._ids.match_id(item, fingerprint), self._pool(item))
                self._writer.add(match, former=self._former_reading(item, former))
        if _stamp(self._path) != before:
            raise InputError(f"{self._path} changed while it was read. Import a copy of it.")

    def _items(self) -> Iterator[Item]:
        return self._format.read(self._path, self._options.game)

    def _take(self, item: Item) -> bool:
        """Check an item and store it. True if it must wait for the file's salt instead."""
        if isinstance(item, Skipped):
            self._report.skipped[item.reason] += 1
            return False
        try:
            if isinstance(item, BadRecord):
                raise InputError(item.problem)
            if isinstance(item, LoggedMatch):
                match = item.match
            elif item.id is not None:
                match = _match(item, item.id, self._pool(item))
            else:
                match, fingerprints = self._identify(item)
            self._check(match)
        except InputError as error:
            self._refuse(item.line, error)
            return False
        if isinstance(item, LoggedMatch):
            self._writer.add(match, given_id=True, logged=item)
        elif item.id is not None:
            self._writer.add(match, given_id=True)
        else:
            return self._add_or_hold(item, match, *fingerprints)
        return False

    def _identify(self, record: Record) -> tuple[Match, tuple[bytes, bytes]]:
        """The record's match, and its fingerprints now and formerly."""
        if record.former and not self._former_ids:
            self._former_ids = deepcopy(self._ids)
        pool = self._pool(record)
        fingerprint = former = self._ids.fingerprint(record, pool)
        if self._former_ids:
            earlier = record.former or record
            former = self._former_ids.fingerprint(earlier, self._pool(earlier))
        return _match(record, fingerprint.hex(), pool), (fingerprint, former)

    def _add_or_hold(self, record: Record, match: Match, fingerprint: bytes, former: bytes) -> bool:
        if waits := is_bare(record):
            self._ids.bare += fingerprint
        if self._former_ids and is_bare(record.former or record):
            self._former_ids.bare += former
            waits = True
        if waits:
            self._waiting += fingerprint + former
        else:
            self._writer.add(match, former=self._former_reading(record, former))
        return waits

    def _choose_salts(self) -> None:
        connection = self._writer.connection
        for ids in self._ids, self._former_ids:
            if ids and ids.bare:
                earlier = import_queries.earlier_sources(connection, len(ids.bare))
                source = ids.recognise(map(BareRecords._make, earlier))
                if ids is self._ids:
                    import_queries.save_source(connection, *source)

    def _former_reading(self, record: Record, fingerprint: bytes) -> FormerReading | None:
        if not self._former_ids:
            return None
        former, warning = record.former or record, ""
        if _OUTCOME(former) != _OUTCOME(record):
            warning = (
                f"{self._path}:{record.line}: this is {self._describe(record)}, but an earlier "
                f"release stored it as {self._describe(former)}"
            )
        return FormerReading(self._former_ids.match_id(former, fingerprint), warning)

    def _describe(self, record: Record) -> str:
        scores = (f"{n} {score:g}" for n, score in zip(record.names, record.returns, strict=False))
        return f"{', '.join(scores)} in {self._pool(record)}"

    def _pool(self, record: Record) -> Pool:
        if not (named := record.game or self._options.game):
            return record.pool or Pool(UNNAMED_GAME)
        if (rules := find_game(named)) and rules.players != len(record.names):
            raise InputError(f"it has {len(record.names)} players, and {rules} has {rules.players}")
        return pool_of(named)

    def _check(self, match: Match) -> None:
        check_match(match)
        if match.played_at is None and self._options.drift is not None:
            raise InputError("it has no date, which --drift needs")
        self._writer.check_seats(match)

    def _refuse(self, line: int, error: InputError) -> None:
        problem, report = f"{self._path}:{line}: {error}", self._report
        if not self._options.skip_bad:
            advice = "Nothing was imported; --skip-bad leaves bad records out."
            raise InputError(f"{problem.removesuffix('.')}. {advice}") from error
        report.bad += 1
        if len(report.problems) < PROBLEMS_KEPT:
            report.problems.append(problem)


def _match(record: Record, match_id: str, pool: Pool) -> Match:
    is_whole = len(record.returns) == len(record.names)  # Otherwise it is about to be refused.
    play = Play(
        record.returns,
        rank(record.returns, record.forfeits, pool.teams if is_whole else ()),
        record.moves,
        record.seconds,
        record.infos,
        termination=record.termination,
        forfeits=record.forfeits,
    )
    entrants = tuple(map(_entrant, record.names))
    return Match(match_id, pool, entrants, play, record.played_at, opening=record.opening)


@lru_cache(maxsize=1 << 14)
def _entrant(name: str) -> Entrant:
    return Entrant(escape_controls(name), IMPORTED)


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
