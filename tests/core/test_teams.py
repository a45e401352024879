import pytest

import arena
from arena.core.limits import Limits
from arena.core.match import Entrant, Forfeit, Match, Play, Pool, forfeit_returns, outcome, rank
from tests.games import Race

TEAMS = ((0, 2), (1, 3))


def table(**declared):
    game = Race(players=4)
    vars(game).update(declared)
    return game


def outcomes(returns, forfeits=()):
    play = Play(returns, rank(returns, forfeits, TEAMS), forfeits=forfeits)
    match = Match("", Pool("g", teams=TEAMS), (Entrant("", ""),) * 4, play)
    return [outcome(match, seat) for seat in range(4)]


def test_a_teams_win_is_each_members_whoever_scored():
    assert outcomes((5, 2, 0, 2)) == ["win", "loss", "win", "loss"]
    assert outcomes((4, 2, 0, 2)) == ["draw"] * 4


def test_a_forfeit_is_the_whole_teams_loss():
    assert forfeit_returns(table(teams=TEAMS), {2}) == (-1, 1, -1, 1)
    assert outcomes((-1, 1, -1, 1), (Forfeit(2, "crash", ""),)) == ["loss", "win", "loss", "win"]


def test_the_others_never_get_less_than_the_one_who_forfeited():
    assert forfeit_returns(table(return_bounds=(2, 3)), {0}) == (2, 2, 2, 2)


@pytest.mark.parametrize(
    "declared",
    [{"teams": t} for t in (((0, 2), (1,)), ((0, 1), (1, 2, 3)), ((0, 1, 2, 3), ()), 2)]
    + [{"roles": r} for r in (("a", "b"), "abcd", ("a", "b", "c", " "))],
    ids=str,
)
def test_teams_and_roles_must_cover_the_seats(declared):
    with pytest.raises(arena.InputError, match=f"Race has {next(iter(declared))} = "):
        Pool.of(table(**declared), Limits())
