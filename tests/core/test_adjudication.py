import pytest

import arena
from arena.core.adjudication import Adjudication, DrawRule, ResignRule
from tests.core.test_referee import agent, always, fail, play
from tests.games import OddOneOut, Race


def scoring(*scores, key="score"):
    """An agent that reports these scores in turn, and then the last for ever."""

    def act(turn):
        score = scores[min(len(turn.history) // turn.game.players, len(scores) - 1)]
        return arena.Decision(0, None if score is None else {key: score})

    return agent(act)


def ruled(*agents, opening=(), **rules):
    game = Race(counters=40, players=len(agents))
    result = play(game, *agents, opening=opening, adjudication=Adjudication(**rules))
    assert not result.forfeits
    return result.termination, len(result.moves), result.ranks


@pytest.mark.parametrize("answer", [arena.RESIGN, arena.Decision(arena.RESIGN, {"value": -1})])
def test_an_agent_that_resigns_loses_and_is_not_at_fault(answer):
    result = play(Race(counters=5), always(0), always(answer))
    assert (result.termination, result.moves, result.forfeits) == ("resigned", ["0"], ())
    assert (result.returns, result.ranks) == ((1, -1), (0, 1))


def test_a_resignation_beside_a_crash_loses_too_but_only_the_crash_is_a_fault():
    result = play(OddOneOut(), always(arena.RESIGN), agent(fail), always(0))
    assert (result.termination, result.ranks) == ("crash", (1, 1, 0))
    assert [forfeit.seat for forfeit in result.forfeits] == [1]


def test_a_loss_needs_enough_bad_scores_in_a_row():
    loser = scoring(-600, -599, -600, None, -600, -700, -600)
    assert ruled(scoring(0), loser, resign=ResignRule(3, 600)) == ("adjudicated_win", 14, (0, 1))


def test_a_twosided_loss_needs_the_winner_to_agree():
    rule = ResignRule(2, 600, twosided=True)
    assert ruled(scoring(-900), scoring(0), resign=rule)[0] == "normal"
    assert ruled(scoring(-900), scoring(0, 900), resign=rule) == ("adjudicated_win", 7, (1, 0))


def test_a_mate_is_beyond_any_score_and_a_value_stands_in_for_one():
    assert ruled(scoring(-5, key="mate"), scoring(0), resign=ResignRule(1, 1e9))[:2] == (
        "adjudicated_win",
        1,
    )
    assert ruled(scoring(1, key="mate"), scoring(0), draw=DrawRule(1, 1e9))[0] == "normal"
    assert ruled(scoring(0), scoring(-0.95, key="value"), resign=ResignRule(2, 0.9))[2] == (0, 1)


def test_a_draw_needs_level_scores_from_everyone_late_enough():
    level = scoring(20)
    assert ruled(level, level, draw=DrawRule(2, 20)) == ("adjudicated_draw", 4, (0, 0))
    assert ruled(level, scoring(0, 21, 0), draw=DrawRule(2, 20))[1] == 8
    assert ruled(level, level, draw=DrawRule(2, 20, after=7), opening=[(0,)] * 4)[1] == 14
    assert ruled(level, level, always(0), draw=DrawRule(2, 20))[0] == "normal"


def test_max_moves_counts_after_the_opening_and_yields_to_the_games_own_end():
    assert ruled(always(0), always(0), max_moves=3, opening=[(0,)]) == ("max_moves", 7, (0, 0))
    assert ruled(always(0), always(0), max_moves=20) == ("normal", 40, (1, 0))
