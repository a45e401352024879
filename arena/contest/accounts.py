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


def reserved_names(contest: Contest) -> list[str]:
    """The baselines' names, which no author may take."""
    with snapshot_folder() as snapshots:
        return [one.name for one in gather(contest.as_tournament(), snapshots, {})]


def students_names(contest: Contest) -> list[str]:
    """What the organiser knows students by, and so no stranger may sign up as."""
    students = roster.students if (roster := load_roster(contest.config)) else ()
    return [text for one in students for text in (one.name, one.alias, one.id) if text]


def invite(contest: Contest, name: str) -> str:
    """A new token for this author, who is added if need be. Any earlier one stops working."""
    roster, reserved, token = (
        load_roster(contest.config),
        reserved_names(contest),
        authors.new_token(),
    )
    student = _student(roster, name)

    def store(connection: Connection) -> None:
        accounts = authors.list_accounts(connection, contest.id)
        account = _find(accounts, name, student)
        if (
            student
            and not _find(accounts, None, student)
            and (own := _signed_up(accounts, student))
        ):
            authors.update_account(connection, account := own, student=student.key)
        if account is None:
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
                    if _signed_up(accounts, student):
                        raise InputError(
                            f'someone has signed up as "{public_name(student)}". If it is this '
                            "student, invite them by name, which gives them that account. If not, "
                            "give the student an alias."
                        )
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
    if account := _find(accounts, name, _student(load_roster(contest.config), name)):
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


def _find(accounts: Sequence[Account], name: str | None, student: Student | None) -> Account | None:
    """The name that the site shows goes first, since that is what an organiser has seen."""
    shown = (one for one in accounts if name and _key(one.name) == _key(name))
    enrolled = (one for one in accounts if student and one.student == student.key)
    return next(shown, None) or next(enrolled, None)


def _signed_up(accounts: Sequence[Account], student: Student) -> Account | None:
    """An account under the student's name, made before they were on the roster."""
    found = _find(accounts, public_name(student), None)
    return found if found and found.student is None else None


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
