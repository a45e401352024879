"""The record of a match, and the identities that it refers to."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from math import inf
from typing import Any, Literal, NamedTuple

from arena.core.game import Game, Scoring
from arena.core.limits import Limits
from arena.core.notes import Usage
from arena.core.teams import Teams, roles_of, sides_of, team_returns, teams_of, with_partners

Move = str | tuple[str, ...]
"""A step in the game's notation: a tuple when several players act at once."""

Opening = tuple[tuple[int, ...], ...]
"""The actions of each step that is given before the agents take over."""

SHORT_ID = 12
"""How much of a match's id is shown."""

FAULTS = ("crash", "illegal", "memory", "protocol", "resigned", "timeout")
"""The terminations of a forfeit. Only Arena 0.1.0 counted a resignation as one."""

RULINGS = ("resigned", "adjudicated_win", "adjudicated_draw", "max_moves", "tablebase")
"""The terminations of a match that ended before its game did, with nobody at fault."""


class Entrant(NamedTuple):
    """Who is rated: a name, and a hash of the options, code and weights behind it."""

    name: str
    version: str


@dataclass(frozen=True, slots=True)
class Pool:
    """The conditions under which ratings compare."""

    game: str
    rules_version: str = ""
    clock: str = ""
    scoring: Scoring = "outcome"
    teams: Teams = field(default=(), compare=False)
    roles: tuple[str, ...] = field(default=(), compare=False)
    """By seat. Like the teams, they follow from the game, and so tell no pool from another."""

    @classmethod
    def of(cls, game: Game, limits: Limits) -> "Pool":
        return cls(
            str(game), str(game.version), limits.clock, game.scoring, teams_of(game), roles_of(game)
        )

    def __str__(self) -> str:
        # Each edit of a game's file makes a pool, which would otherwise look like the last.
        is_file = ".py" in self.game and self.rules_version
        game = f"{self.game} [{self.rules_version}]" if is_file else self.game
        return f"{game} at {self.clock}" if self.clock else game


@dataclass(frozen=True, slots=True)
class Forfeit:
    """Why a seat lost by fault."""

    seat: int
    termination: str
    reason: str
    detail: str = ""
    """The traceback, if there was one."""
    info: Mapping[str, Any] | None = field(default=None, compare=False)
    seconds: float | None = field(default=None, compare=False)
    """The notes and the time of the move that forfeited, where they are known."""


@dataclass(frozen=True)  # Without slots, which would make it several times slower to pickle.
class Play:
    """What happened at the board. `seconds` and `infos` run parallel to `moves`."""

    returns: tuple[float, ...]
    ranks: tuple[int, ...]
    """For each seat, how many seats did better: 0 is best."""
    moves: Sequence[Move] | None = None
    """Every step from the start, chance and the opening included; None if unknown."""
    seconds: Sequence[float | tuple[float, ...]] = ()
    infos: Sequence[Mapping[str, Any] | tuple[Mapping[str, Any] | None, ...] | None] = ()
    """Empty if no agent gave any."""
    seat_seconds: Sequence[float] = ()
    seat_moves: Sequence[int] = ()
    """For each seat, its thinking time and the number of moves that it chose."""
    termination: str = "normal"
    forfeits: tuple[Forfeit, ...] = ()
    logs: Sequence[str] = ()
    """For each seat, the end of what it printed. Empty if none printed anything."""
    usage: Sequence[Usage | None] = ()
    """For each seat, its tokens and their price. Empty if no agent noted any."""


@dataclass(frozen=True, slots=True)
class Match:
    """A finished match, as it is stored and as `arena_match_finished` receives it."""

    id: str
    """32 hexadecimal digits, which hash everything that decides how the match is set up."""
    pool: Pool
    entrants: tuple[Entrant, ...]
    """By seat."""
    play: Play
    played_at: float | None = None
    """Seconds since the Unix epoch."""
    seed: int | None = None
    """The tournament's seed, from which the deal and the agents' generators derive."""
    deal: int | None = None
    """The seed of chance's draws; None in a game without chance."""
    opening: int = 0
    """How many of the moves were given."""
    repetition: int = 0
    limits: Limits | None = None
    """What each agent was allowed. None if that was not recorded, as in imported results."""

    @property
    def agents(self) -> tuple[str, ...]:
        return tuple(entrant.name for entrant in self.entrants)

    @property
    def moves(self) -> Sequence[Move] | None:
        return self.play.moves

    @property
    def returns(self) -> tuple[float, ...]:
        return self.play.returns

    @property
    def ranks(self) -> tuple[int, ...]:
        return self.play.ranks

    @property
    def at_fault(self) -> tuple[int, ...]:
        return tuple(forfeit.seat for forfeit in self.play.forfeits)

    @property
    def termination(self) -> str:
        return self.play.termination


def limits_to_keys(limits: Limits) -> dict[str, float]:
    """The limits that are set, by name. The others are left out, since JSON has no infinity."""
    return {key: value for key, value in asdict(limits).items() if value and value < inf}


def limits_from_keys(keys: Mapping[str, Any]) -> Limits:
    """The inverse of `limits_to_keys`."""
    given: dict[str, Any] = {"startup_seconds": inf, **keys}
    return Limits(**given)


def outcome(match: Match, seat: int) -> Literal["win", "draw", "loss"]:
    if match.ranks[seat] or seat in match.at_fault:
        return "loss"
    side = with_partners({seat}, match.pool.teams)
    is_alone = match.ranks.count(0) <= len(side)
    # A table that is all one team has beaten nobody.
    return "win" if is_alone and not 1 < len(side) == len(match.ranks) else "draw"


def rank(
    returns: Sequence[float], forfeits: Sequence[Forfeit] = (), teams: Teams = ()
) -> tuple[int, ...]:
    """For each seat, how many seats did better, going by the mean return of each one's team.

    A seat at fault is last, with its partners, and the rest share first. If that is every seat,
    every seat is last: none has drawn.
    """
    if not forfeits:
        returns = team_returns(returns, teams) if teams else returns
        best_first = sorted(returns, reverse=True)
        return tuple(map(best_first.index, returns))
    losers = with_partners([forfeit.seat for forfeit in forfeits], teams)
    last = len(returns) - len(losers) or len(returns)
    return tuple(last if seat in losers else 0 for seat in range(len(returns)))


def drawn_returns(game: Game) -> tuple[float, ...]:
    """The returns of a draw by adjudication: zero, or halfway if the bounds are to one side."""
    worst, best = game.return_bounds
    return (0.0 if worst < 0 < best else (worst + best) / 2,) * game.players


def forfeit_returns(game: Game, at_fault: Collection[int]) -> tuple[float, ...]:
    """A forfeit costs a whole team the worst return, so that crashing never beats losing."""
    (worst, best), teams = game.return_bounds, teams_of(game)
    losers = with_partners(at_fault, teams)
    sides = sides_of(teams, game.players)
    others = sum(side[0] not in losers for side in sides)
    # In a game of scores the rest share what it lost, which is nothing if they cooperate.
    prize = best if game.scoring == "outcome" else min(best, max(worst, -worst))
    if game.forfeit_prize is not None:
        prize = game.forfeit_prize
    share = min(best, max(worst, prize / max(others, 1)))
    return tuple(float(worst if seat in losers else share) for seat in range(game.players))
