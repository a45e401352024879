"""Teams and roles: checking what a game declares, and scoring a match by its teams."""

from collections.abc import Collection, Iterable, Sequence

from arena.core.errors import InputError
from arena.core.game import Game

Teams = tuple[tuple[int, ...], ...]
"""The seats of each team. Empty where everyone plays alone."""


def teams_of(game: Game) -> Teams:
    """A game's teams in order, or none if each has one seat. Raises `InputError`."""
    if (declared := game.teams) is None:
        return ()
    try:
        return checked_teams(declared, game.players)
    except (InputError, TypeError):
        raise InputError(
            f"the game {game} has teams = {declared!r}, which should hold each of the seats 0 to "
            f"{game.players - 1} once, as ((0, 2), (1, 3)) does for four"
        ) from None


def checked_teams(given: Iterable[Iterable[int]], players: int) -> Teams:
    """Teams in order, or none if each has one seat. Raises `InputError` unless they seat all."""
    teams = tuple(sorted(tuple(sorted(team)) for team in given))
    if sorted(seat for team in teams for seat in team) != list(range(players)) or not all(teams):
        raise InputError(f"teams: should hold each of the seats 0 to {players - 1} once")
    return teams if len(teams) < players else ()


def roles_of(game: Game) -> tuple[str, ...]:
    """Each seat's role, or none if the game names none. Raises `InputError`."""
    if (roles := game.roles) is None:
        return ()
    is_list = isinstance(roles, list | tuple) and len(roles) == game.players
    if not is_list or not all(isinstance(r, str) and r.strip() and r.isprintable() for r in roles):
        raise InputError(
            f"the game {game} has roles = {roles!r}, which should be a name for each of its "
            f'{game.players} seats, such as ("predator", "prey")'
        )
    return tuple(roles)


def sides_of(teams: Teams, players: int) -> Teams:
    """The seats of each team, where a seat that plays alone is a team of one."""
    return teams or tuple((seat,) for seat in range(players))


def with_partners(seats: Collection[int], teams: Teams) -> set[int]:
    """These seats, and those that share a team with one of them."""
    return {*seats, *(seat for team in teams if not set(team).isdisjoint(seats) for seat in team)}


def team_returns(returns: Sequence[float], teams: Teams) -> list[float]:
    """For each seat, the mean return of its team."""
    shared = list(returns)
    for team in teams:
        mean = sum(returns[seat] for seat in team) / len(team)
        for seat in team:
            shared[seat] = mean
    return shared
