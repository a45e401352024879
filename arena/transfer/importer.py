"""Importing files of results into the match log: all of them, or none."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

from arena.core.errors import InputError
from arena.core.match import Entrant, Match, Play, Pool, rank
from arena.records import identity
from arena.records.checks import MAX_DRIFT, check_match, check_name
from arena.records.choosing import choose_format, readable_suffixes
from arena.records.format import BadRecord, Item, LoggedMatch, Record, RecordFormat, Skipped
from arena.records.games import find_game, pool_of
from arena.store.db.database import Database
from arena.store.db.url import Location
from arena.store.log import import_queries
from arena.store.log.scopes import all_scopes
from arena.store.ratings import recompute
from arena.transfer.batch_writer import Intake

PROBLEMS_KEPT = 20
IMPORTED = "imported"
"""The version of a player who is known by name alone."""
UNNAMED_GAME = "unnamed"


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


def import_files(paths: Sequence[Path], db: Location, options: ImportOptions) -> ImportReport:
    """Store and rate the results in these files, and in the files of these folders."""
    if options.drift is not None and not 0 <= options.drift <= MAX_DRIFT:
        raise InputError(f"--drift: should be from 0 to {MAX_DRIFT}, not {options.drift}")
    if options.game is not None:
        check_name(options.game, "--game: the name")
        find_game(options.game)
    if options.tournament is not None:
        check_name(options.tournament, "--tournament: the name")
    files = [file for path in paths for file in _files(path)]
    kinds = {file.suffix: file for file in reversed(files)}
    formats = {
        suffix: choose_format(options.format, file, "read") for suffix, file in kinds.items()
    }
    report = ImportReport()
    with Database(db, create=True) as database:
        with database.writing() as connection:
            intake = Intake(connection, options.tournament, options.drift)
            for file in files:
                _Reader(file, formats[file.suffix], options, intake, report).run()
            intake.flush()
            stale = [scope for scope in all_scopes(connection) if scope.pool_id in intake.pool_ids]
        recompute.refresh(database, stale)
    report.added, report.known = intake.added, intake.known
    return report


def _files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():  # A pipe will not do, since a file may be read twice.
        raise InputError(f"there is no file or folder at {path}")
    suffixes = readable_suffixes()
    named = (file for file in path.rglob("[!.]*") if file.suffix.lower() in suffixes)
    if files := sorted(filter(Path.is_file, named)):
        return files
    raise InputError(f"{path} holds no file that ends in {', '.join(sorted(suffixes))}")


class _Reader:
    """Takes one file's records to the log."""

    def __init__(
        self,
        path: Path,
        format: RecordFormat,
        options: ImportOptions,
        intake: Intake,
        report: ImportReport,
    ) -> None:
        self._path, self._format, self._options = path, format, options
        self._intake, self._report = intake, report
        self._fingerprinter = identity.Fingerprinter()

    def run(self) -> None:
        """Store the file. Its bare records wait for a second reading, once their salt is known."""
        before = _stamp(self._path)
        is_waiting, fingerprints = bytearray(), bytearray()
        for item in self._items():
            fingerprint = self._take(item)
            is_waiting.append(fingerprint is not None)
            fingerprints += fingerprint or b""
        if not is_waiting:
            raise InputError(
                f"{self._path} holds no games. Check its format, and that it is UTF-8."
            )
        if not fingerprints:
            return
        connection = self._intake.connection
        earlier = import_queries.earlier_sources(connection, len(fingerprints))
        source = identity.recognise(bytes(fingerprints), map(identity.Source._make, earlier))
        import_queries.save_source(connection, *source)
        ids = identity.match_ids(bytes(fingerprints), source.salt)
        for item, match_id in zip(compress(self._items(), is_waiting), ids, strict=False):
            if isinstance(item, Record):
                self._intake.add(_match(item, match_id, self._pool(item)), borrowed_id=False)
        if _stamp(self._path) != before:
            raise InputError(f"{self._path} changed while it was read. Import a copy of it.")

    def _items(self) -> Iterator[Item]:
        return self._format.read(self._path, self._options.game)

    def _take(self, item: Item) -> bytes | None:
        """Check an item and store it, or if it is a bare record, give its fingerprint instead."""
        if isinstance(item, Skipped):
            self._report.skipped[item.reason] += 1
            return None
        fingerprint = None
        try:
            if isinstance(item, BadRecord):
                raise InputError(item.problem)
            if isinstance(item, LoggedMatch):
                match = item.match
            elif item.id is not None:
                match = _match(item, item.id, self._pool(item))
            else:
                pool = self._pool(item)
                fingerprint = self._fingerprinter(item, pool)
                match = _match(item, fingerprint.hex(), pool)
            self._check(match)
        except InputError as error:
            self._refuse(item.line, error)
            return None
        if isinstance(item, Record) and fingerprint and identity.is_bare(item):
            return fingerprint
        self._intake.add(match, not fingerprint, item if isinstance(item, LoggedMatch) else None)
        return None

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
        self._intake.check_seats(match)

    def _refuse(self, line: int, error: InputError) -> None:
        problem, report = f"{self._path}:{line}: {error}", self._report
        if not self._options.skip_bad:
            advice = "Nothing was imported; --skip-bad leaves bad records out."
            raise InputError(f"{problem.removesuffix('.')}. {advice}") from error
        report.bad += 1
        if len(report.problems) < PROBLEMS_KEPT:
            report.problems.append(problem)


def _match(record: Record, match_id: str, pool: Pool) -> Match:
    play = Play(
        record.returns,
        rank(record.returns, record.forfeits),
        record.moves,
        record.seconds,
        termination=record.termination,
        forfeits=record.forfeits,
    )
    entrants = tuple([Entrant(name, IMPORTED) for name in record.names])
    return Match(match_id, pool, entrants, play, record.played_at)


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
