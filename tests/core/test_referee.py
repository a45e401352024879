import time
from collections import Counter

import numpy as np
import pytest

import arena
from arena.core.errors import GameError
from arena.core.limits import Limits
from arena.core.referee import play_match
from arena.core.seat import InlineSeat
from tests.games import Bluff, OddOneOut, Race, RaceState


def agent(act, **methods):
    return type("Test", (arena.Agent,), {"act": lambda self, turn: act(turn), **methods})


def always(answer):
    return agent(lambda turn: answer)


def fail(*_):
    raise RuntimeError("oops")


def play(game, *agents, **options):
    return play_match(game, [InlineSeat(one) for one in agents], range(len(agents)), **options)


def test_three_players_take_turns_and_the_two_losers_tie():
    result = play(Race(counters=5, players=3), always(0), always(0), always(0))
    assert result.moves == ["0"] * 5
    assert (result.returns, result.ranks) == ((-1, 1, -1), (1, 0, 1))
    assert result.termination == "normal"


def test_a_player_with_extra_turns_keeps_moving():
    result = play(Race(counters=6, again=True), always(1), agent(fail))
    assert (result.seat_moves, result.ranks) == ([3, 0], (0, 1))


def test_simultaneous_actors_see_no_pending_action():
    seen = []
    spy = agent(lambda turn: seen.append((turn.history, turn.state.picks)) or 1)
    result = play(OddOneOut(), always(0), always(0), spy)
    assert seen == [((), ())]
    assert (result.moves, result.ranks) == ([("0", "0", "1")], (1, 1, 0))


def test_chance_follows_its_odds_and_the_deal():
    def coins():
        return [play(Bluff(), always(0), always(0), deal=deal).moves[0] for deal in range(1000)]

    first = coins()
    assert first == coins()
    assert Counter(first)["1"] == pytest.approx(250, abs=45)


def test_a_player_learns_nothing_of_what_is_hidden():
    def view(coin):
        seen = []

        def look(turn):
            samples = [turn.state, *(turn.sample_state() for _ in range(20))]
            seen.extend([turn.observation, turn.history, samples])
            return 0

        guesser = agent(look, observe=lambda self, step: seen.append(step))
        play(Bluff(), always(1), guesser, opening=[(coin,)])
        return seen

    assert view(0) == view(1)
    assert view(0)[:2] == [((arena.CHANCE,), (None,)), ((0,), (1,))]


def test_an_agent_observes_every_step_once_the_opening_and_the_last_included():
    steps = []
    watcher = agent(lambda turn: 0, observe=lambda self, step: steps.append(step))
    play(Race(counters=4), watcher, always(0), opening=[(1,)])
    assert steps == [((0,), (1,)), ((1,), (0,)), ((0,), (0,))]


@pytest.mark.parametrize(
    ("culprit", "termination", "reason"),
    [
        (agent(fail), "crash", "RuntimeError: oops"),
        (agent(lambda turn: exit(3)), "crash", "SystemExit"),
        (agent(lambda turn: 0, start=fail), "crash", "oops"),
        (agent(lambda turn: 0, observe=fail), "crash", "oops"),
        (always(2), "illegal", "chose 2, but the legal actions were [0, 1]"),
        (always(10**5000), "illegal", "a huge number"),
        (always(1.0), "illegal", "1.0"),
        (always("1"), "illegal", "'1'"),
        (always(None), "illegal", "None"),
        (agent(lambda turn: time.sleep(turn.seconds_left + 0.01) or 0), "timeout", "0.5 s"),
    ],
)
def test_a_fault_forfeits_with_its_reason(culprit, termination, reason):
    result = play(Race(), always(0), culprit, limits=Limits(move_seconds=0.5))
    (forfeit,) = result.forfeits
    assert (result.termination, forfeit.seat, result.ranks) == (termination, 1, (0, 1))
    assert reason in forfeit.reason


def test_agents_that_never_started_have_not_drawn():
    broken = agent(lambda turn: 0, start=fail)
    result = play(Race(), broken, broken)
    assert [forfeit.seat for forfeit in result.forfeits] == [0, 1]
    assert 0 not in result.ranks
    assert result.returns == (-1, -1)


def test_a_forfeit_in_a_score_game_costs_the_worst_return():
    assert play(Bluff(), agent(fail), always(0)).returns == (-2, 2)


def test_a_partners_forfeit_is_no_windfall():
    team_game = Race()
    team_game.scoring, team_game.return_bounds = "score", (0, 25)
    assert play(team_game, agent(fail), always(0)).returns == (0, 0)


def test_the_game_clock_runs_down_and_gains_its_increment():
    budgets = []
    slow = agent(lambda turn: budgets.append(turn.seconds_left) or time.sleep(0.01) or 0)
    limits = Limits(game_seconds=100, increment_seconds=50, move_seconds=180)
    result = play(Race(counters=5), slow, always(0), limits=limits)
    assert budgets == pytest.approx([100, 150 - result.seconds[0], 180], abs=5)
    assert budgets[1] < 149.99


def test_numpy_answers_and_notes_are_recorded_as_plain_values():
    info = {"value": np.float32(0.5), "nodes": np.int64(7), "odd": float("nan"), "pv": "x" * 999}
    result = play(Race(counters=2), always(arena.Decision(np.int8(0), info)), always(0))
    assert result.infos == [{"value": 0.5, "nodes": 7, "odd": None, "pv": "x" * 199 + "…"}, None]


def test_every_agent_is_closed_however_the_match_ends():
    closed = []
    tidy = {"close": lambda self: closed.append(self) or fail()}
    play(Race(), agent(fail, **tidy), agent(lambda turn: 0, **tidy))
    assert len(closed) == 2


def test_an_agent_that_needs_what_the_game_lacks_is_told_which():
    result = play(Race(), agent(lambda turn: 0, needs=("evaluate",)), always(0))
    assert "`evaluate`" in result.forfeits[0].reason


@pytest.mark.parametrize(("apply", "words"), [(fail, "oops"), (lambda self, _: self, "not end")])
def test_a_broken_game_is_no_agents_loss(monkeypatch, apply, words):
    monkeypatch.setattr(RaceState, "apply", apply)
    with pytest.raises(GameError, match=f"Race.*{words}"):
        play(Race(), always(0), always(0))


class Trapdoor(RaceState):
    def apply(self, action):
        return fail() if action else super().apply(action)


def test_an_agent_that_looks_ahead_does_not_lose_to_a_flaw_in_the_rules(monkeypatch):
    game = Race()
    monkeypatch.setattr(game, "start", lambda: Trapdoor(**vars(Race().start())))
    with pytest.raises(GameError, match=r"Race.*oops"):
        play(game, agent(lambda turn: turn.state.apply(1) and 0), always(0))


def test_an_agent_that_misuses_sound_rules_still_loses():
    result = play(Race(), agent(lambda turn: turn.state.apply("two")), always(0))
    assert (result.termination, result.ranks) == ("crash", (1, 0))
