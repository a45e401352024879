"""Lists of matches. A summary holds no seed, deal, log or traceback, so none can be served."""

from dataclasses import dataclass

from sqlalchemy import Connection

from arena.core.errors import InputError
from arena.core.match import Match, outcome
from arena.core.notation import split_setup
from arena.store.log.browse import Outcome, SeatFilter, is_entrant, page_of_matches
from arena.store.log.read import Selection
from arena.store.log.scopes import Scope
from arena.store.ratings.standings import check_role
from arena.web.reasons import forfeit_reason
from arena.web.restricted import as_seen, visible_scopes
from arena.web.scoreboards import NotFound


@dataclass(frozen=True)
class Player:
    """One seat of a match."""

    seat: int
    agent: str
    version: str
    outcome: Outcome
    rank: int
    """How many seats did better."""
    payoff: float
    """The seat's return."""
    seconds_per_move: float | None
    fault: str | None
    """The kind of forfeit, such as "timeout"."""
    reason: str | None
    team: int | None = None
    role: str | None = None
    usage: dict[str, float] | None = None
    """A language model's `input_tokens`, `output_tokens`, `cost` and `illegal_tries`."""


@dataclass(frozen=True)
class Summary:
    """Who played a match, and how it ended."""

    id: str
    game: str
    clock: str
    players: list[Player]
    termination: str
    length: int | None
    """How many steps it took; None if its moves are unknown."""
    played_at: float | None


@dataclass(frozen=True)
class Listing:
    """A page of matches, newest first."""

    items: list[Summary]
    next: int | None
    """The `before` that asks for the next page; None on the last."""


@dataclass(frozen=True)
class MatchFilter:
    """Which matches to list. The rest describes `agent`, or without one, any one seat."""

    agent: int | None = None
    opponent: int | None = None
    fault: str | None = None
    """A kind of forfeit, or "any"."""
    before: int | None = None
    role: str | None = None
    result: Outcome | None = None
    seat: int | None = None


def list_matches(
    connection: Connection, scope: Scope | None, wanted: MatchFilter, limit: int
) -> Listing:
    agent, opponent = wanted.agent, wanted.opponent
    if agent is None and opponent is not None:
        raise InputError("opponent: give an `agent` as well.")
    if scope is None and (wanted.role or wanted.result):
        raise InputError(f"{'role' if wanted.role else 'result'}: give a `board` as well.")
    seats = None if wanted.seat is None else {wanted.seat}
    if scope is not None and wanted.role is not None:
        check_role(wanted.role, [scope])
        in_role = {seat for seat, role in enumerate(scope.pool.roles) if role == wanted.role}
        seats = in_role if seats is None else seats & in_role
    for entrant_id in (agent, opponent):
        if entrant_id is not None and not is_entrant(connection, entrant_id):
            raise NotFound(f"No agent has the id {entrant_id}.")
    selection = Selection(
        visible_scopes(connection) if scope is None else [scope],
        None if agent is None else [agent],
        None if opponent is None else [opponent],
        wanted.fault is not None,
        seats,
        opposed=scope is not None and bool(scope.pool.teams or scope.pool.roles),
    )
    seat = SeatFilter(wanted.result, None if wanted.fault == "any" else wanted.fault)
    matches, following = page_of_matches(connection, selection, limit, wanted.before, seat)
    return Listing([summarise(as_seen(connection, match)) for match in matches], following)


def summarise(match: Match) -> Summary:
    _, moves = split_setup(match)
    return Summary(
        match.id,
        match.pool.game,
        match.pool.clock,
        [_player(match, seat) for seat in range(len(match.entrants))],
        match.termination,
        None if moves is None else len(moves),
        match.played_at,
    )


def _player(match: Match, seat: int) -> Player:
    play = match.play
    forfeit = next((forfeit for forfeit in play.forfeits if forfeit.seat == seat), None)
    moves = play.seat_moves[seat] if play.seat_moves else 0
    return Player(
        seat,
        *match.entrants[seat],
        outcome(match, seat),
        play.ranks[seat],
        play.returns[seat],
        play.seat_seconds[seat] / moves if moves else None,
        forfeit.termination if forfeit else None,
        forfeit_reason(match, forfeit) if forfeit else None,
        next((number for number, team in enumerate(match.pool.teams) if seat in team), None),
        match.pool.roles[seat] if match.pool.roles else None,
        used._asdict() if (used := play.usage[seat] if play.usage else None) else None,
    )
