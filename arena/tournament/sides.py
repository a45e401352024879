"""Fitting entrants to a game's teams and roles, so that schedules need deal only in sides."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from arena.core.errors import InputError, suggest
from arena.core.game import Game
from arena.core.teams import roles_of, team_returns, teams_of
from arena.tournament.candidates import Candidate
from arena.tournament.config import Config
from arena.tournament.schedule import Fixture, Lineup, Result, Rounds, Schedule
from arena.tournament.seating import Seating


def check_role(game: Game, role: str) -> None:
    """Raise `InputError` unless the game has this role."""
    if role not in (known := roles_of(game)):
        hint = suggest(role, dict.fromkeys(known)) if known else "It names no roles."
        raise InputError(f'{game} has no role "{role}". {hint}')


def first_seat(game: Game, candidate: Candidate) -> int:
    """The first seat that its roles allow."""
    return min(map(roles_of(game).index, candidate.roles), default=0)


def make_seating(
    config: Config, game: Game, candidates: Sequence[Candidate], legacy: bool
) -> Seating:
    """The seating of those who are not set aside. Raises `InputError` if they fill no table."""
    teams, roles, mixed = teams_of(game), roles_of(game), config.keys.mixed_teams
    playing = [candidate for candidate in candidates if not candidate.set_aside]
    # Arena 0.1.0 knew of no teams, so its tournaments go on with an entrant in each seat.
    sides = () if (legacy if mixed is None else mixed) else teams
    seating = Seating(sides, teams if mixed and not legacy else ())
    if roles:
        seats = sides or [(seat,) for seat in range(game.players)]
        needs = tuple(frozenset(roles[seat] for seat in side) for side in seats)
        allowed = tuple(candidate.roles or frozenset(roles) for candidate in playing)
        seating = replace(seating, needs=needs, roles=allowed)
    if problem := _why_no_table(game, seating, playing):
        reasons = "".join(
            f"\n  {c.name} is set aside: {c.set_aside}" for c in candidates if c.set_aside
        )
        raise InputError(f"{config.where('agents')}: {problem}{reasons}")
    return seating


def _why_no_table(game: Game, seating: Seating, playing: Sequence[Candidate]) -> str | None:
    count, least = len(playing), len(seating.sides) or game.players
    if seating.restricted:
        for candidate, choices in zip(playing, seating.choices, strict=True):
            if not choices:
                return (
                    f"{candidate.name} plays only {_listed(candidate.roles)}, so it cannot fill a "
                    f"whole team of {game}. Set mixed_teams = true."
                )
        for needed in dict.fromkeys(seating.needs):
            able, sides = sum(needed <= own for own in seating.roles), seating.needs.count(needed)
            if able < sides:
                return (
                    f"{game} needs at least {sides} agent{'s' * (sides > 1)} that can play "
                    f"{_listed(needed)}, and has {able or 'none'}. Add {sides - able} more."
                )
    if count < least:
        return (
            f"{game} needs at least {least} agents{' in mixed teams' * bool(seating.partners)}, "
            f"and has {count}. Add {least - count} more."
        )
    if seating.restricted and len(seated := seating.fill((), range(count), least)) < least:
        spare = frozenset[str]().union(*(r for e, r in enumerate(seating.roles) if e not in seated))
        short = frozenset[str]().union(*seating.needs) - spare
        return f"too few agents can play {_listed(short)} at once in {game}. Add one that can."
    return None


def _listed(roles: Iterable[str]) -> str:
    return " and ".join(f'"{role}"' for role in sorted(roles))


class BySeat(Schedule):
    """A schedule as the runner sees it: fixtures go out by seat, and results come back by side."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self.uses_results, self.shares_openings = schedule.uses_results, schedule.shares_openings

    def planned(self, lineup: Lineup) -> int:
        return self._schedule.planned(lineup)

    def rounds(self, lineup: Lineup) -> Rounds:
        rounds = self._schedule.rounds(lineup)
        fixtures = next(rounds, None)
        while fixtures is not None:
            results = yield (self._by_seat(lineup, fixture) for fixture in fixtures)
            try:
                fixtures = rounds.send([_by_side(lineup.seating, result) for result in results])
            except StopIteration:
                return

    def conclusion(self) -> str | None:
        return self._schedule.conclusion()

    def _by_seat(self, lineup: Lineup, fixture: Fixture) -> Fixture:
        seating, name = lineup.seating, type(self._schedule).__name__
        if len(fixture.seats) != lineup.players:
            raise InputError(
                f"the schedule {name} seats {len(fixture.seats)} agents, and a table of this game "
                f"has {lineup.players}. It should go by lineup.players."
            )
        for side, entrant in enumerate(fixture.seats):
            if entrant in seating.restricted and side not in seating.choices[entrant]:
                raise InputError(
                    f"the schedule {name} seats {lineup.entrants[entrant].name} as "
                    f"{_listed(seating.needs[side])}, which its roles forbid. It should take its "
                    "fixtures from lineup.rotations."
                )
        return by_seat(seating, fixture)


def by_seat(seating: Seating, fixture: Fixture) -> Fixture:
    """A fixture that has an entrant for each side, with an entrant for each seat."""
    if not seating.sides:
        return fixture
    seated = zip(seating.sides, fixture.seats, strict=True)
    seats = sorted((seat, entrant) for side, entrant in seated for seat in side)
    return fixture._replace(seats=tuple(entrant for _, entrant in seats))


def _by_side(seating: Seating, result: Result) -> Result:
    if not (sides := seating.sides):
        return result
    seats, ranks = (
        [row[side[0]] for side in sides] for row in (result.fixture.seats, result.ranks)
    )
    returns = team_returns(result.returns, sides)
    at_fault = tuple(n for n, side in enumerate(sides) if set(side) & set(result.at_fault))
    all_lost = len(at_fault) == len(sides)
    return result._replace(
        fixture=result.fixture._replace(seats=tuple(seats)),
        ranks=tuple(len(sides) if all_lost else sorted(ranks).index(rank) for rank in ranks),
        returns=tuple(returns[side[0]] for side in sides),
        at_fault=at_fault,
    )
