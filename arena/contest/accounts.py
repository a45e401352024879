"""Inviting authors, letting them join, and what an organiser can do to one."""

import secrets
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection

from arena.contest.contest import Contest, NotAllowed
from arena.core.errors import InputError, located, suggest
from arena.core.snapshots import snapshot_folder
from arena.records.roster import Roster, Student
from arena.store.contest import authors
from arena.store.contest.authors import Account
from arena.tournament.enrolment import load_roster
from arena.tournament.entrants import gather

MAX_NAME = 100


def public_name(student: Student) -> str:
    return _tidy(student.alias or student.name)


def baseline_names(contest: Contest) -> list[str]:
    """The baselines' names, which no author may take."""
    with snapshot_folder() as snapshots:
        return [one.name for one in gather(contest.as_tournament(), snapshots, {})]


def students_names(contest: Contest) -> list[str]:
    """What the organiser knows students by, and so no stranger may sign up as."""
    students = roster.students if (roster := load_roster(contest.config)) else ()
    return [text for one in students for text in (one.name, one.alias, one.id) if text]


def invite(contest: Contest, name: str) -> str:
    """A new token for this author, who is added if need be. Any earlier one stops working."""
    student = _student(load_roster(contest.config), name)
    reserved, token = baseline_names(contest), authors.new_token()

    def store(connection: Connection) -> None:
        accounts = authors.list_accounts(connection, contest.id)
        account = _named(accounts, name) or _enrolled(accounts, student)
        if student and not _enrolled(accounts, student) and (own := _signed_up(accounts, student)):
            authors.update_account(connection, account := own, student=student.key)
        if account:
            authors.update_account(connection, account, token_hash=authors.hash_token(token))
        else:
            shown = public_name(student) if student else _tidy(name)
            _check_name(shown, reserved, accounts)
            _add(connection, contest, shown, student, token)

    contest.database.write(store)
    return token


def invite_students(contest: Contest, roster: Roster) -> dict[Student, str]:
    """A token for each student who has no account yet: for all of them, or on an error for none."""
    reserved, tokens = baseline_names(contest), {s: authors.new_token() for s in roster.students}

    def store(connection: Connection) -> dict[Student, str]:
        accounts = authors.list_accounts(connection, contest.id)
        for student, token in tokens.items():
            if _enrolled(accounts, student) is None:
                with located(f"{roster.sheet.path}:{student.line}"):
                    if _signed_up(accounts, student):
                        raise InputError(
                            f'someone has signed up as "{public_name(student)}". If it is this '
                            "student, invite them by name, which gives them that account. If not, "
                            "give the student an alias."
                        )
                    _check_name(public_name(student), reserved, accounts)
                accounts.append(_add(connection, contest, public_name(student), student, token))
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
            _check_name(name, reserved, authors.list_accounts(connection, contest.id))
            _add(connection, contest, name, None, token)

    contest.database.write(store)
    return token


def find_account(contest: Contest, name: str) -> Account:
    accounts = contest.database.read(lambda reading: authors.list_accounts(reading, contest.id))
    student = _student(load_roster(contest.config), name)
    # The name that the site shows goes first, since that is what an organiser has seen.
    if account := _named(accounts, name) or _enrolled(accounts, student):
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


def _add(
    connection: Connection, contest: Contest, name: str, student: Student | None, token: str
) -> Account:
    account = authors.add_account(connection, contest.id, name, student.key if student else None)
    authors.update_account(connection, account, token_hash=authors.hash_token(token))
    return account


def _named(accounts: Sequence[Account], name: str) -> Account | None:
    return next((one for one in accounts if _key(one.name) == _key(name)), None)


def _enrolled(accounts: Sequence[Account], student: Student | None) -> Account | None:
    return next((one for one in accounts if student and one.student == student.key), None)


def _signed_up(accounts: Sequence[Account], student: Student) -> Account | None:
    """An account under the student's name, made before they were on the roster."""
    found = _named(accounts, public_name(student))
    return found if found and found.student is None else None


def _check_name(name: str, reserved: Iterable[str], accounts: Iterable[Account]) -> None:
    if not (0 < len(name) <= MAX_NAME and name.isprintable() and any(map(str.isalnum, name))):
        raise InputError(
            f"A name has up to {MAX_NAME} characters that show, with a letter or a digit."
        )
    if _key(name) in map(_key, [*reserved, *(one.name for one in accounts)]):
        raise InputError(f'The name "{name}" is taken. Choose another.')


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _key(text: str) -> bytes:
    """Equal for texts that differ only in case, spacing or the form of a letter."""
    return unicodedata.normalize("NFKC", _tidy(text)).casefold().encode(errors="replace")
