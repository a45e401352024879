"""Making programs of stored uploads."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from arena.contest.contest import Contest
from arena.core.errors import InputError
from arena.core.snapshots import staging
from arena.hosting.packaging.prepare import prepare_upload
from arena.hosting.packaging.program import Program
from arena.store.contest.authors import Account, list_accounts
from arena.store.contest.submissions import find_submission, read_files
from arena.tournament.candidates import Candidate
from arena.tournament.config import Config
from arena.tournament.submission_rules import read_rules


def unpack(config: Config, name: str, files: Mapping[str, bytes], snapshots: Path) -> Program:
    """An upload's program, built if need be. Raises `InputError` with the reason it cannot play."""
    with staging(snapshots) as stage:
        # Numbered, since what the author calls a file has yet to be checked.
        paths = {file: stage / str(number) for number, file in enumerate(files)}
        for file, path in paths.items():
            path.write_bytes(files[file])
        program = prepare_upload(name, paths, snapshots, read_rules(config))
    return program.with_content_version()


def with_entries(connection: Connection, contest: Contest) -> dict[int, Account]:
    """Those who play, by their entry's id."""
    accounts = list_accounts(connection, contest.id)
    return {one.entry_id: one for one in accounts if one.entry_id and not one.disqualified}


class Entries:
    """Candidates for the current entries, each unpacked once and removed when it is replaced."""

    def __init__(self, contest: Contest, folder: Path) -> None:
        self._contest, self._folder = contest, folder
        self._candidates: dict[int, Candidate] = {}

    def candidates(self, entries: Mapping[int, Account]) -> list[Candidate]:
        for number in self._candidates.keys() - entries.keys():
            del self._candidates[number]
            shutil.rmtree(self._folder / f"entry-{number}", ignore_errors=True)
        for number in entries.keys() - self._candidates.keys():
            self._candidates[number] = self._prepare(number, entries[number])
        return [self._candidates[number] for number in entries]

    def _prepare(self, number: int, account: Account) -> Candidate:
        config = self._contest.config
        submission, files = self._contest.database.read(
            lambda reading: (find_submission(reading, account, number), read_files(reading, number))
        )
        assert submission is not None
        candidate = Candidate(
            account.name, submission.label, config.where("contest"), optional=True
        )
        try:
            program = unpack(config, account.name, files, self._folder / f"entry-{number}")
        except InputError as error:  # The file's rules have changed since it was accepted.
            return candidate.refused(error)
        return replace(candidate, program=program)
