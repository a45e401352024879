"""A contest's final: a plain tournament among its frozen entries, with a seed of its own."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from math import inf

from sqlalchemy import Connection

from arena.contest.accounts import public_name
from arena.contest.checking import Checker
from arena.contest.contest import Contest, format_time
from arena.contest.entries import Entries, with_entries
from arena.core.errors import InputError
from arena.core.snapshots import snapshot_folder
from arena.store.contest.authors import Account, list_accounts, set_frozen
from arena.store.log.scopes import ensure_entrants
from arena.store.log.tournaments import list_tournaments
from arena.store.ratings.ladder import keep_current
from arena.store.ratings.standings import read_table
from arena.tournament.candidates import Candidate
from arena.tournament.enrolment import load_roster
from arena.tournament.plan import Entrants, Plan, make_plan


@contextmanager
def plan_final(
    contest: Contest, top: int | None, games: int | None, workers: int | None, scheduler: str | None
) -> Iterator[Plan]:
    """Every author and student is listed, so that the gradebook has a row for each."""
    database, closes = contest.database, contest.rules.closes
    if closes and not database.read(contest.is_closed):
        raise InputError(
            f"{contest.config.where('contest.closes')}: entries may change until "
            f"{format_time(closes)}. Wait, or set an earlier time."
        )
    database.write(partial(set_frozen, contest_id=contest.id, frozen=True))
    try:
        with _plan(contest, top, games, workers, scheduler) as plan:
            yield replace(plan, file=None)  # No other command can play it from the contest's file.
    finally:  # A final that could not begin closes nothing.
        database.write(lambda writing: set_frozen(writing, contest.id, contest.has_final(writing)))


@contextmanager
def _plan(
    contest: Contest, top: int | None, games: int | None, workers: int | None, scheduler: str | None
) -> Iterator[Plan]:
    database, checker = contest.database, Checker(contest)
    for submission in checker.queue():  # They came in time.
        checker.check(submission)
    accounts = database.read(partial(list_accounts, contest_id=contest.id))
    ranks = database.read(partial(_ladder_ranks, contest))
    accounts.sort(key=lambda one: ranks.get(one.name, inf))  # The seeds of a Swiss or a knockout.
    finalists = database.read(partial(_finalists, contest, top, ranks))
    config = contest.as_tournament(
        name=contest.final_name, games=games or contest.config.keys.games
    )
    with snapshot_folder() as snapshots:
        playing = Entries(contest, snapshots).candidates(finalists)
        entrants = Entrants(snapshots)
        entrants.uploads = _everyone(contest, accounts, {one.name: one for one in playing}, top)
        with make_plan(config, contest.db, workers, scheduler, entrants=entrants) as plan:
            database.write(partial(_retire_absent, plan))
            database.write(partial(contest.mark_idle, True))
            yield plan


def _retire_absent(plan: Plan, connection: Connection) -> None:
    """If the final is played again, those who have been withdrawn since are not ranked."""
    for earlier in list_tournaments(connection, plan.name):
        ids = ensure_entrants(connection, plan.lineup.entrants).values()
        keep_current(connection, earlier.scope, list(ids), is_ladder=False)


def _ladder_ranks(contest: Contest, connection: Connection) -> dict[str, int]:
    """Each name's best rank in any role."""
    ladders = list_tournaments(connection, contest.name)
    best: dict[str, int] = {}
    for row in read_table(connection, ladders[-1].scope).values() if ladders else ():
        best[row.agent] = min(row.rank, best.get(row.agent, row.rank))
    return best


def _finalists(
    contest: Contest, top: int | None, best: Mapping[str, int], connection: Connection
) -> dict[int, Account]:
    entries = with_entries(connection, contest)
    if top is None or top >= len(entries):
        return entries
    if unrated := [one.name for one in entries.values() if one.name not in best]:
        raise InputError(
            f"--top: {', '.join(unrated)} has yet to play on the ladder. "
            "Let `arena contest serve` run for a while, or leave out --top."
        )
    cut = sorted(best[one.name] for one in entries.values())[top - 1]
    return {number: one for number, one in entries.items() if best[one.name] <= cut}


def _everyone(
    contest: Contest, accounts: list[Account], playing: Mapping[str, Candidate], top: int | None
) -> list[Candidate]:
    roster, where = load_roster(contest.config), contest.config.where("contest")
    listed = []
    for account in accounts:
        reason = f"not in the top {top}" if account.entry_id else "no submission"
        absent = Candidate(account.name, "", where, set_aside=reason)
        if account.disqualified:
            absent = replace(absent, set_aside="disqualified")
        student = roster.by_key(account.student) if roster and account.student else None
        students = (student,) if student else ()
        listed.append(replace(playing.get(account.name, absent), students=students))
    invited = {student for one in listed for student in one.students}
    return listed + [
        Candidate(public_name(student), "", where, students=(student,), set_aside="no submission")
        for student in (roster.students if roster else ())
        if student not in invited
    ]
