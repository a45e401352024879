"""All that an author's private page says."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from arena.contest.contest import Contest, NotAllowed, TooOften
from arena.store.contest.authors import Account
from arena.store.contest.challenges import Challenge, challenges_of
from arena.store.contest.submissions import Submission, submissions_of
from arena.store.log.browse import page_of_matches
from arena.store.log.read import Selection
from arena.store.log.scopes import all_scopes
from arena.store.log.tournaments import list_tournaments
from arena.store.schema import entrants
from arena.web.listings import Summary, summarise
from arena.web.restricted import withhold
from arena.web.scoreboards import Board, Row, list_readers

RECENT = 5
SUBMISSIONS = 50


@dataclass(frozen=True)
class Overview:
    account: Account
    refusal: str | None
    """Why an upload would not be taken now."""
    left_today: int
    submissions: list[Submission]
    """Newest first, as are the lists below."""
    board: Board | None
    ratings: list[Row]
    """Of each of their versions that has played."""
    ranked: set[int]
    """The ids of those rows that are on the leaderboard."""
    set_aside: str | None
    """Why their entry no longer plays."""
    challenges: list[tuple[Challenge, Summary | None]]
    faults: list[Summary]
    matches: list[Summary]

    @property
    def is_waiting(self) -> bool:
        queued = any(one.status == "queued" for one in self.submissions)
        return queued or any(one.waiting for one, _ in self.challenges)


def read_overview(connection: Connection, contest: Contest, account: Account) -> Overview:
    name, refusal = account.name, None
    try:
        contest.check_may_submit(connection, account)
    except (NotAllowed, TooOften) as error:
        refusal = str(error)
    board, ratings, ranked = None, [], set[int]()
    if reader := next(
        (one for one in list_readers(connection) if one.board.tournament == contest.name), None
    ):
        board, leaderboard = reader.board, reader.leaderboard()
        own = [key for key, one in leaderboard.entrants.items() if one.name == name]
        current = [key for key in own if key in leaderboard.ranks()]
        table = leaderboard.standings(own, True) | leaderboard.standings(current, False)
        ratings, ranked = reader.as_rows(table), {number for number, _ in current}
    runs = list_tournaments(connection)
    reasons = [one.set_aside for run in runs[-1:] for one in run.entries if one.name == name]
    versions = list(connection.scalars(select(entrants.c.id).filter_by(name=name)))

    def recent(at_fault: bool) -> list[Summary]:
        selection = Selection(all_scopes(connection), versions, at_fault=at_fault)
        matches, _ = page_of_matches(connection, selection, RECENT)
        return [summarise(withhold(match, name)) for match in matches]

    return Overview(
        account,
        refusal,
        contest.rules.submissions_per_day - len(contest.todays_submissions(connection, account)),
        submissions_of(connection, account)[::-1][:SUBMISSIONS],
        board,
        ratings,
        ranked,
        next(iter(reasons), None),
        [
            (one, summarise(withhold(one.match, name)) if one.match else None)
            for one in challenges_of(connection, account)[::-1]
        ],
        recent(at_fault=True),
        recent(at_fault=False),
    )
