"""`arena contest` for its organiser, and `arena submit` for its authors."""

from __future__ import annotations

import signal
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli import flags
from arena.cli.output import (
    Format,
    note,
    print_record,
    print_rows,
    printable,
    resumable,
)
from arena.cli.tournament import Session
from arena.core.errors import InputError

if TYPE_CHECKING:
    from arena.store.contest.authors import Change

EXIT_REJECTED = 1
AUTHOR_COLUMNS = ("name", "student", "status", "submissions", "version")

commands = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Host a standing contest that takes submissions.")
commands.add_typer(group, name="contest")

File = Annotated[Path, typer.Argument(help="A tournament file with a [contest] table.")]
Name = Annotated[str, typer.Argument(help="The author's name, or a student's id.")]
Workers = Annotated[
    int | None, typer.Option("--workers", min=1, help="Matches at once. Default: the file's.")
]


@group.command()
def serve(
    file: File,
    port: flags.Port = 8000,
    host: flags.Host = "127.0.0.1",
    workers: Workers = None,
    scheduler: flags.Scheduler = None,
    db: flags.Db = None,
) -> None:
    """Serve the contest's site, check what is submitted, and play until stopped."""
    from arena.contest.contest import open_contest
    from arena.web.contest.app import serve_contest

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that its processes end first.
    with open_contest(file, db) as contest:
        serve_contest(contest, host, port, workers, scheduler, announce=note)


@group.command()
def invite(
    file: File,
    name: Annotated[str | None, typer.Argument(help="Default: all on the file's roster.")] = None,
    db: flags.Db = None,
    format: flags.OutputFormat = Format.CSV,
) -> None:
    """Print an author's new token, which replaces any other, or one for each new student."""
    from arena.contest import accounts
    from arena.contest.contest import open_contest
    from arena.tournament.enrolment import load_roster

    with open_contest(file, db) as contest:
        if name is not None:
            print(accounts.invite(contest, name))
            return
        if (roster := load_roster(contest.config)) is None:
            raise InputError(f"give a name, or a `roster` at the top of {file}")
        tokens = accounts.invite_students(contest, roster)
    rows = (
        {"name": one.name, "id": one.id, "email": one.handles.get("email", ""), "token": token}
        for one, token in tokens.items()
    )
    print_rows(rows, ("name", "id", "email", "token"), format)
    if known := len(roster.students) - len(tokens):
        note(f"{known:,} had an account already. For a new token, invite one by name or id.")


@group.command()
def authors(file: File, db: flags.Db = None, format: flags.OutputFormat = Format.TABLE) -> None:
    """List the authors, and the version that plays for each."""
    from arena.contest.contest import open_contest
    from arena.store.contest.authors import list_accounts
    from arena.store.contest.submissions import submissions_of
    from arena.store.ratings.standings import short_version

    rows = []
    with open_contest(file, db, create=False) as contest, contest.database.reading() as connection:
        for one in list_accounts(connection, contest.id):
            sent = {each.id: each.version for each in submissions_of(connection, one)}
            version = sent.get(one.entry_id or 0)
            if version and format is Format.TABLE:
                version = short_version(version)
            status = (
                "disqualified" if one.disqualified else "active" if one.token_hash else "revoked"
            )
            values = one.name, one.student, status, len(sent), version
            rows.append(dict(zip(AUTHOR_COLUMNS, values, strict=True)))
    print_rows(rows, AUTHOR_COLUMNS, format)


@group.command()
def revoke(file: File, name: Name, db: flags.Db = None) -> None:
    """Make an author's token useless, and sign them out. Their entry plays on."""
    note(f"Revoked the token of {_change(file, db, name, 'revoke')}.")


@group.command()
def withdraw(file: File, name: Name, db: flags.Db = None) -> None:
    """Take an author's entry off the ladder. They may submit another."""
    note(f"Withdrew the entry of {_change(file, db, name, 'withdraw')}.")


@group.command()
def disqualify(
    file: File,
    name: Name,
    undo: Annotated[bool, typer.Option("--undo", help="Let them and their entry back.")] = False,
    db: flags.Db = None,
) -> None:
    """Keep an author off the ladder and out of the final, and refuse their uploads."""
    changed = _change(file, db, name, "reinstate" if undo else "disqualify")
    note(f"{'Reinstated' if undo else 'Disqualified'} {changed}.")


@group.command()
def final(
    file: File,
    top: Annotated[
        int | None, typer.Option(min=1, help="Only the ladder's best N authors.")
    ] = None,
    games: Annotated[
        int | None, typer.Option(min=1, help="Games a pairing. Default: the file's.")
    ] = None,
    workers: flags.Workers = None,
    scheduler: flags.Scheduler = None,
    db: flags.Db = None,
    format: flags.OutputFormat = Format.TABLE,
) -> None:
    """Play the tournament NAME-final among the entries, with a new seed. It closes the contest."""
    from arena.cli.progress import show_wait
    from arena.contest.contest import open_contest
    from arena.contest.final import plan_final

    session = Session(db)
    with resumable(), open_contest(file, db, create=False) as contest, ExitStack() as stack:
        with show_wait("Starting each entry once"):
            plan = stack.enter_context(plan_final(contest, top, games, workers, scheduler))
        session.play(plan, None)
    session.report(format)


@commands.command()
def submit(
    files: Annotated[list[Path], typer.Argument(help="A file, a folder, a zip or several files.")],
    to: Annotated[str, typer.Option("--to", metavar="URL", help="The contest's site.")],
    token: Annotated[str | None, typer.Option(envvar="ARENA_TOKEN", help="Your token.")] = None,
    format: flags.OutputFormat = Format.TABLE,
) -> None:
    """Send an agent to a contest, and wait for its verdict. Exits 0 only if it is accepted."""
    from arena.contest import client

    if not (token := (token or "").strip()):
        raise InputError("give your token with --token, or in ARENA_TOKEN")
    found: dict[str, Any] = client.submit(
        files, to, token, lambda number: note(f"Sent as submission {number}. Checking it.")
    )
    if format is Format.TABLE:
        print(printable(f"{found['status']}: {found['reason']}\n{found['detail']}".rstrip()))
    else:
        print_record(found, format)
    if found["status"] != "accepted":
        raise typer.Exit(EXIT_REJECTED)


def _change(file: Path, db: str | None, name: str, action: Change) -> str:
    from arena.contest.accounts import find_account
    from arena.contest.contest import open_contest
    from arena.store.contest.authors import change_account

    with open_contest(file, db, create=False) as contest:
        account = find_account(contest, name)
        contest.database.write(partial(change_account, account=account, change=action))
        if action != "revoke" and contest.database.read(contest.has_final):
            note("The final has been played. Run `arena contest final` again to apply this to it.")
    return account.name
