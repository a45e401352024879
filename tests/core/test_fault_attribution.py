"""A game's slips stop the run, by the game's name, and cost no agent a match."""

import inspect
import random
import time
import weakref
from dataclasses import dataclass, replace

import pytest

import arena
from arena.core.errors import GameError
from arena.core.fault_attribution import try_game
from arena.core.referee import play_match
from arena.core.seat import InlineSeat, game_frame
from arena.core.watchdog import watching_rules
from tests.games import Bluff, OddOneOut, Race


@dataclass(frozen=True)
class Tally(arena.State):
    slip: str
    turn: int = 0
    sum: int = 0

    @property
    def actors(self):
        return (self.turn % 2,) if self.turn < 6 else ()

    @property
    def returns(self):
        stake = 9 if self.slip == "stakes" else 1
        return (stake, -stake) if self.sum % 2 else (-stake, stake)

    def legal_actions(self, player):
        return [self.sum % 50, 50] if player in self.actors else []

    def apply(self, action):
        while self.slip == "spin" and self.turn == 2:
            pass
        if self.slip == "sleep" and self.turn == 2:
            time.sleep(600)
        roll = random.randrange(10**6) if self.slip == "dice" else 0
        return replace(self, turn=self.turn + 1, sum=self.sum + action + roll)


class Slips(arena.Game):
    action_count = 51
    encoding_shape = (1,)

    def __init__(self, slip):
        self.slip = slip

    def start(self):
        return Tally(self.slip)

    def encode(self, observation, player):
        return [1 / (self.slip != "encode") + observation.sum]


def play(game, act, **options):
    agent = type("Test", (arena.Agent,), {"act": lambda self, turn: act(turn)})
    return play_match(game, [InlineSeat(agent), InlineSeat(agent)], [1, 2], **options)


def first(turn):
    return turn.legal_actions[0]


@pytest.mark.parametrize("game", [Slips("none"), Race(), Bluff(), OddOneOut()], ids=str)
def test_a_sound_game_passes_its_trial(game):
    assert try_game(game) is None


@pytest.mark.parametrize(
    ("slip", "words"), [("stakes", r"outside its return_bounds of \(-1, 1\)"), ("dice", "random")]
)
def test_a_slip_is_found_before_any_agent_plays(slip, words):
    with pytest.raises(GameError, match=f"Slips .*{words}"):
        try_game(Slips(slip))


def test_returns_past_the_bounds_stop_a_match():
    with pytest.raises(GameError, match="return_bounds"):
        play(Slips("stakes"), first)


def test_an_agent_that_follows_a_game_with_its_own_dice_is_not_charged():
    def follow(turn):
        state = turn.game.start()
        for step in turn.history:
            state = state.apply(*step.actions)
        return state.legal_actions(turn.player)[0]

    with pytest.raises(GameError, match="two different positions"):
        play(Slips("dice"), follow)


def test_an_encode_that_raises_is_the_games_fault():
    with pytest.raises(GameError, match="failed in `encode`: ZeroDivisionError"):
        play(Slips("encode"), lambda turn: turn.game.encode(turn.observation, turn.player))


def test_an_agent_that_misuses_a_sound_encode_still_loses():
    assert play(Slips("none"), lambda turn: turn.game.encode(None, 0)).termination == "crash"


def test_chance_that_was_not_declared_is_named():
    game = Bluff()
    game.has_chance = False
    for attempt in (lambda: try_game(game), lambda: play(game, first, deal=None)):
        with pytest.raises(GameError, match="must set has_chance = True"):
            attempt()


@pytest.mark.parametrize("slip", ["spin", "sleep"])
def test_a_hang_in_the_rules_is_ended(monkeypatch, slip):
    monkeypatch.setenv("ARENA_RULES_SECONDS", "0.5")
    game = Slips(slip)
    with pytest.raises(GameError, match=r"Slips hangs: `apply`"), watching_rules(game):
        play(game, first)


def test_an_agents_long_think_is_not_taken_for_a_hang(monkeypatch):
    def think(turn):
        end = time.monotonic() + (0 if turn.history else 1)
        while time.monotonic() < end:
            turn.state.apply(50)
        return 50

    monkeypatch.setenv("ARENA_RULES_SECONDS", "0.25")
    with watching_rules(game := Slips("none")):
        assert play(game, think).termination == "normal"


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"actors": 0, "returns": (1, -1)}, r"`actors` should be a tuple, such as \(0,\)"),
        ({"actors": lambda self: ()}, "`actors` should be a @property"),
        ({"actors": (), "returns": lambda self: (0, 0)}, "`returns` should be a @property"),
    ],
)
def test_a_slip_in_a_states_members_is_named_before_any_match(members, message):
    state = type("Slip", (), members)()
    game = type("Slipped", (arena.Game,), {"start": lambda self: state, "spec": "slipped"})()
    with pytest.raises(GameError, match=message):
        try_game(game)


def test_looking_for_the_games_frame_keeps_none_of_an_agents_variables_alive():
    class Thinker:
        def think(self):
            view = set()
            alive = weakref.ref(view)
            assert game_frame([inspect.currentframe()]) is None
            del view
            return alive()

    assert Thinker().think() is None
