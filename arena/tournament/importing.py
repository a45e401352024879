"""Importing files of results into the match log: all of them, or none."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import Connection

from arena.core.errors import InputError
from arena.core.match import Entrant, Match, Play, Pool
from arena.records import identity
from arena.records.checks import MAX_DRIFT, check_match, check_name, ranks_of
from arena.records.format import (
    BadRecord,
    LoggedMatch,
    Record,
    RecordFormat,
    Skipped,
    choose_format,
    readable_suffixes,
)
from arena.records.games import find_game, pool_of
from arena.store import rating, saving, transfer
from arena.store.database import Database, Location
from arena.store.scopes import Scope, all_scopes, ensure_scope

BATCH_SIZE = 5_000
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
    with Database(db, create=True) as database:
        with database.writing() as connection:
            log = _Log(connection, options)
            for file in files:
                _Reader(file, formats[file.suffix], options, log).run()
            log.flush()
            stale = [scope for scope in all_scopes(connection) if scope.pool_id in log.pool_ids]
        rating.refresh(database, stale)
    return log.report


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


@dataclass
class _Batch:
    """One pool's matches that are waiting to be stored."""

    matches: list[Match] = field(default_factory=list)
    logged: list[LoggedMatch] = field(default_factory=list)
    borrowed_ids: list[str] = field(default_factory=list)
    """The ids that a file gave, which may be those of matches that Arena played."""


class _Log:
    """The match log, as one import adds to it."""

    def __init__(self, connection: Connection, options: ImportOptions) -> None:
        self.connection = connection
        self.report = ImportReport()
        self.pool_ids: set[int] = set()
        self._options = options
        self._batches: dict[Pool, _Batch] = defaultdict(_Batch)
        self._waiting = 0
        self._scopes = {_key(s.pool): s for s in all_scopes(connection) if not s.tournament}
        self._seats = {
            key: transfer.seat_count(connection, scope) for key, scope in self._scopes.items()
        }

    def check_seats(self, match: Match) -> None:
        key, seats = _key(match.pool), len(match.entrants)
        expected = self._seats[key] = self._seats.get(key) or seats
        if seats != expected:
            raise InputError(
                f"it has {seats} players, and the other matches of {match.pool} have {expected}. "
                "Import it under another --game."
            )

    def add(self, match: Match, borrowed_id: bool, logged: LoggedMatch | None = None) -> None:
        batch = self._batches[match.pool]
        batch.matches.append(match)
        if borrowed_id:
            batch.borrowed_ids.append(match.id)
        if logged:
            batch.logged.append(logged)
        self._waiting += 1
        if self._waiting == BATCH_SIZE:
            self.flush()

    def flush(self) -> None:
        for pool, batch in self._batches.items():
            self._store(pool, batch)
        self._batches.clear()
        self._waiting = 0

    def _store(self, pool: Pool, batch: _Batch) -> None:
        connection, options = self.connection, self._options
        # A stored match is left as it is, except that a full export may add it to tournaments.
        stored = transfer.pool_ids(connection, batch.borrowed_ids)
        here = known.pool_id if (known := self._scopes.get(_key(pool))) else None
        logged = [one for one in batch.logged if stored.get(one.match.id, here) == here]
        wanted = {one.match.id for one in logged}
        matches = [match for match in batch.matches if match.id in wanted or match.id not in stored]
        new: list[Match] = []
        if matches:
            whole = self._scopes[_key(pool)] = ensure_scope(connection, pool)
            self.pool_ids.add(whole.pool_id)
            # A file's drift applies to a pool that it starts, and never changes one in use.
            drift = logged[0].drift if logged and not whole.matches else None
            if (drift := drift if options.drift is None else options.drift) is not None:
                transfer.set_drift(connection, whole, drift)
            self._enter(whole, [(one.match, one.entered_at) for one in logged])
            scope = ensure_scope(connection, pool, options.tournament)
            new = saving.save_matches(connection, scope, matches)
            self._join_tournaments(pool, logged)
        if new:
            self.report.added[pool] += len(new)
        self.report.known += len(batch.matches) - len(new)

    def _join_tournaments(self, pool: Pool, logged: Sequence[LoggedMatch]) -> None:
        members = defaultdict(list)
        for one in logged:
            for name, times in one.tournaments.items():
                members[name].append((one.match, times))
        for name, entered in members.items():
            scope = ensure_scope(self.connection, pool, name)
            self._enter(scope, entered)
            numbers = saving.match_numbers(self.connection, [match.id for match, _ in entered])
            saving.adopt_matches(self.connection, scope, numbers.values())

    def _enter(self, scope: Scope, entered: Sequence[tuple[Match, Sequence[float]]]) -> None:
        pairs = (
            pair for match, times in entered for pair in zip(match.entrants, times, strict=True)
        )
        if when := dict(sorted(pairs, key=lambda pair: pair[1])):
            transfer.merge_entries(self.connection, scope, when)


class _Reader:
    """Takes one file's records to the log."""

    def __init__(self, path: Path, format: RecordFormat, options: ImportOptions, log: _Log) -> None:
        self._path, self._format, self._options, self._log = path, format, options, log

    def run(self) -> None:
        """Store the file. Its bare records wait for a second reading, once their salt is known."""
        log, bare = self._log, bytearray()
        for fingerprint, _ in self._read(None):
            bare += fingerprint
        if bare:
            earlier = transfer.earlier_sources(log.connection, len(bare))
            source = identity.recognise(bytes(bare), map(identity.Source._make, earlier))
            transfer.save_source(log.connection, *source)
            for _, match in self._read(source.salt):
                log.add(match, borrowed_id=False)

    def _read(self, salt: str | None) -> Iterator[tuple[bytes, Match]]:
        """The bare records. The first reading, with no salt, also deals with all the others."""
        log, first, empty = self._log, salt is None, True
        fingerprinter = identity.Fingerprinter()
        for item in self._format.read(self._path, self._options.game):
            empty = False
            if isinstance(item, Skipped):
                log.report.skipped[item.reason] += first
                continue
            try:
                if isinstance(item, BadRecord):
                    raise InputError(item.problem)
                match, fingerprint = self._convert(item, fingerprinter, salt)
                self._check(match)
            except InputError as error:
                if first:
                    self._refuse(item.line, error)
                continue
            if isinstance(item, Record) and fingerprint and identity.is_bare(item):
                yield fingerprint, match
            elif first:
                log.add(match, not fingerprint, item if isinstance(item, LoggedMatch) else None)
        if empty:
            raise InputError(
                f"{self._path} holds no games. Check its format, and that it is UTF-8."
            )

    def _convert(
        self, item: Record | LoggedMatch, fingerprinter: identity.Fingerprinter, salt: str | None
    ) -> tuple[Match, bytes | None]:
        """The item's match, and its fingerprint unless it came with an id."""
        if isinstance(item, LoggedMatch):
            return item.match, None
        named = item.game or self._options.game
        pool = pool_of(named) if named else item.pool or Pool(UNNAMED_GAME)
        if named and (rules := find_game(named)) and rules.players != len(item.names):
            raise InputError(f"it has {len(item.names)} players, and {rules} has {rules.players}")
        fingerprint, match_id = None, item.id
        if match_id is None:
            fingerprint = fingerprinter(item, pool)
            match_id = identity.match_id(fingerprint, salt or "")
        entrants = tuple([Entrant(name, IMPORTED) for name in item.names])
        return Match(match_id, pool, entrants, _play(item), item.played_at), fingerprint

    def _check(self, match: Match) -> None:
        check_match(match)
        if match.played_at is None and self._options.drift is not None:
            raise InputError("it has no date, which --drift needs")
        self._log.check_seats(match)

    def _refuse(self, line: int, error: InputError) -> None:
        problem, report = f"{self._path}:{line}: {error}", self._log.report
        if not self._options.skip_bad:
            advice = "Nothing was imported; --skip-bad leaves bad records out."
            raise InputError(f"{problem.removesuffix('.')}. {advice}") from error
        report.bad += 1
        if len(report.problems) < PROBLEMS_KEPT:
            report.problems.append(problem)


def _play(record: Record) -> Play:
    return Play(
        record.returns,
        ranks_of(record.returns, record.forfeits),
        record.moves,
        record.seconds,
        termination=record.termination,
        forfeits=record.forfeits,
    )


def _key(pool: Pool) -> tuple[str, str, str]:
    return pool.game, pool.rules_version, pool.clock
