"""Inviting authors, letting them join, and what an organiser can do to one."""

import secrets
import unicodedata
from collections.abc import Collection, Iterable

from sqlalchemy import Connection

from arena.contest.contest import Contest, NotAllowed
from arena.core.errors import InputError, located, suggest
from arena.core.paths import checking_paths
from arena.core.snapshots import snapshot_folder
from arena.records.roster import Roster, Student, read_roster
from arena.store.contest import authors
from arena.store.contest.authors import Account
from arena.tournament.entrants import gather

MAX_NAME = 100


def load_roster(contest: Contest) -> Roster | None:
    config = contest.config
    with located(config.where("roster")), checking_paths():
        return read_roster(config.folder / config.keys.roster) if config.keys.roster else None


def public_name(student: Student) -> str:
    return _tidy(student.alias or student.name)


def reserved_names(contest: Contest) -> list[str]:
    """The baselines' names, which no author may take."""
    with snapshot_folder() as snapshots:
        return [one.name for one in gather(contest.as_tournament(), snapshots, {})]


def invite(contest: Contest, name: str) -> str:
    """A new token for this author, who is added if need be. Any earlier one stops working."""
    roster, reserved, token = load_roster(contest), reserved_names(contest), authors.new_token()
    student = _student(roster, name)

    def store(connection: Connection) -> None:
        accounts = authors.list_accounts(connection, contest.id)
        if (account := _find(accounts, name, student)) is None:
            shown = public_name(student) if student else _tidy(name)
            _check_name(shown, [*reserved, *(one.name for one in accounts)])
            key = student.key if student else None
            account = authors.add_account(connection, contest.id, shown, key)
        authors.update_account(connection, account, token_hash=authors.hash_token(token))

    contest.database.write(store)
    return token


def invite_students(contest: Contest, roster: Roster) -> dict[Student, str]:
    """A token for each student who has no account yet: for all of them, or on an error for none."""
    reserved, tokens = reserved_names(contest), {s: authors.new_token() for s in roster.students}

    def store(connection: Connection) -> dict[Student, str]:
        accounts = authors.list_accounts(connection, contest.id)
        for student, token in tokens.items():
            if _find(accounts, None, student) is None:
                with located(f"{roster.sheet.path}:{student.line}"):
                    _check_name(public_name(student), [*reserved, *(one.name for one in accounts)])
                new = authors.add_account(connection, contest.id, public_name(student), student.key)
                authors.update_account(connection, new, token_hash=authors.hash_token(token))
                accounts.append(new)
        hashes = {one.token_hash for one in authors.list_accounts(connection, contest.id)}
        return {one: token for one, token in tokens.items() if authors.hash_token(token) in hashes}

    return contest.database.write(store)


def is_join_code(contest: Contest, given: str) -> bool:
    code = contest.rules.join_code
    return code is not None and secrets.compare_digest(*(_key(one) for one in (given, code)))


def join(contest: Contest, name: str, reserved: Collection[str]) -> str:
    """The token of a new account, for one who has given the join code."""
    token, name = authors.new_token(), _tidy(name)

    def store(connection: Connection) -> None:
        if contest.is_closed(connection):
            raise NotAllowed("The contest has closed.")
        if authors.find_by_token(connection, contest.id, token) is None:
            taken = (one.name for one in authors.list_accounts(connection, contest.id))
            _check_name(name, [*reserved, *taken])
            account = authors.add_account(connection, contest.id, name, None)
            authors.update_account(connection, account, token_hash=authors.hash_token(token))

    contest.database.write(store)
    return token


def find_account(contest: Contest, name: str) -> Account:
    accounts = contest.database.read(lambda reading: authors.list_accounts(reading, contest.id))
    if account := _find(accounts, name, _student(load_roster(contest), name)):
        return account
    names = [one.name for one in accounts]
    raise InputError(f'{contest.name} has no author "{name}". {suggest(name, names)}')


def _student(roster: Roster | None, text: str) -> Student | None:
    kinds = "id", "sis id", "login", "email", "name"
    found = roster.lookup(text, *kinds) if roster else []  # type: ignore[arg-type]
    if roster and len(found) != 1:
        found = [one for one in roster.students if text in (one.name, one.alias)] or found
    if len(found) > 1:
        raise InputError(f'"{text}" could be {" or ".join(s.name for s in found)}. Give the id.')
    return next(iter(found), None)


def _find(accounts: Iterable[Account], name: str | None, student: Student | None) -> Account | None:
    if student:
        return next((one for one in accounts if one.student == student.key), None)
    return next((one for one in accounts if _key(one.name) == _key(name or "")), None)


def _check_name(name: str, taken: Iterable[str]) -> None:
    if not (0 < len(name) <= MAX_NAME and name.isprintable() and any(map(str.isalnum, name))):
        raise InputError(
            f"A name has up to {MAX_NAME} characters that show, with a letter or a digit."
        )
    if _key(name) in map(_key, taken):
        raise InputError(f'The name "{name}" is taken. Choose another.')


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _key(text: str) -> bytes:
    """Equal for texts that differ only in case, spacing or the form of a letter."""
    return unicodedata.normalize("NFKC", _tidy(text)).casefold().encode(errors="replace")
