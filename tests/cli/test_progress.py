from arena.cli.progress import results_by_side
from arena.core.match import Entrant, Match, Play, Pool


def results(names):
    pool = Pool("whist", teams=((0, 2), (1, 3)))
    entrants = tuple(Entrant(name, "") for name in names)
    return list(results_by_side(Match("", pool, entrants, Play((3, -2, 1, -2), (0, 2, 0, 2)))))


def test_an_agent_that_fills_a_team_has_one_result():
    assert results("abab") == [("a", "win", 2), ("b", "loss", -2)]


def test_partners_each_have_their_teams_result():
    assert results("abcd") == [
        ("a", "win", 2),
        ("c", "win", 2),
        ("b", "loss", -2),
        ("d", "loss", -2),
    ]
