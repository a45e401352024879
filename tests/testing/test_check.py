"""Each broken game here differs from a sound one in one way, which `check_game` must name."""

import itertools
import pickle
import time
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from arena import CHANCE, Game, InputError, Step, load_game
from arena.core.notation import replay
from arena.plugins.games.tic_tac_toe.rules import TicTacToe
from arena.search import OVER, kernel
from arena.testing import BrokenRule, check_game
from tests.games import Bluff, BluffState, OddOneOut, Race, RaceState

COUNTER = itertools.count()


def altered(base, **attributes):
    """An instance of a subclass of this game, with these attributes in place of its own."""
    return type(f"Broken{base.__name__}", (base,), attributes)()


def race_with(state):
    return altered(Race, start=lambda self: state(7, 2, False))


def bluff_with(state, **attributes):
    def sample_state(self, player, observation, rng):
        return state(Bluff.sample_state(self, player, observation, rng).steps)

    return altered(
        Bluff, **{"start": lambda self: state(), "sample_state": sample_state} | attributes
    )


class Unhashable(RaceState):
    __hash__ = None


class EqualToItselfAlone(RaceState):
    __eq__, __hash__ = object.__eq__, object.__hash__


class Unseated(RaceState):
    def apply(self, action):
        return replace(super().apply(action), actors=(2,))


class Stuck(RaceState):
    def legal_actions(self, player):
        return () if self.left < 3 else super().legal_actions(player)


class AnyoneMoves(RaceState):
    def legal_actions(self, player):
        return (0,)


class Repeats(RaceState):
    def legal_actions(self, player):
        return super().legal_actions(player) * 2


class Endless(RaceState):
    def apply(self, action):
        return self


class Raises(RaceState):
    def apply(self, action):
        return super().apply(action) if self.left > 3 else 1 / 0


class Hangs(RaceState):
    def apply(self, action):
        time.sleep(0 if self.left > 4 else 60)
        return super().apply(action)


class Mutates(RaceState):
    def apply(self, action):
        self.__dict__.update(super().apply(action).__dict__)
        return self


class RollsItsOwnDice(RaceState):
    def apply(self, action):
        return super().apply(next(COUNTER) % 2)


class OneReturn(RaceState):
    def apply(self, action):
        return replace(super().apply(action), returns=(1,))


class SoundBluff(BluffState):
    def apply(self, action):
        return type(self)((*self.steps, action))


class LoadedOdds(SoundBluff):
    def chance_outcomes(self):
        return () if self.steps else ((0, 0.5), (1, 0.25))


class ListsHeadsTwice(SoundBluff):
    def chance_outcomes(self):
        return () if self.steps else ((0, 0.5), (0, 0.5))


class AlwaysRolling(SoundBluff):
    def chance_outcomes(self):
        return ((0, 1.0),)


class Oblivious(SoundBluff):
    def observe_step(self, player, action):
        return None


class ListObservation(SoundBluff):
    def observe(self, player):
        return list(super().observe(player))


class AnnouncesTheCoin(SoundBluff):
    def observe_step(self, player, action):
        return Step(self.actors, (action,))


class Misreports(SoundBluff):
    def observe_step(self, player, action):
        return Step(self.actors, (1 - action,))


class CoinDecidesTheOrder(SoundBluff):
    def legal_actions(self, player):
        return super().legal_actions(player)[:: -1 if self.steps[:1] == (1,) else 1]


class Tattles(SoundBluff):
    coin = 0

    def apply(self, action):
        if self.actors == (CHANCE,):
            Tattles.coin = action
        return super().apply(action)


@dataclass(frozen=True)
class Envelope:
    seen: tuple
    secret: tuple = field(compare=False)

    def __getitem__(self, index):
        return self.seen[index]


class Smuggles(SoundBluff):
    def observe(self, player):
        return Envelope(super().observe(player), self.steps)


def wrong_symmetry(game):
    identity, turn, *_ = TicTacToe.symmetries(game)
    return [identity, (turn[0], np.argsort(turn[1]))]


def naming(name, **attributes):
    return altered(Race, format_action=lambda self, action, *_: name(action), **attributes)


def encoding(array):
    return altered(Race, encode=lambda *_: array)


def sample_without_the_given_generator(game, player, observation, rng):
    game.calls = getattr(game, "calls", 0) + 1
    return BluffState((game.calls % 2 if player else observation[0], *observation[1:]))


BROKEN = [
    ("declarations", "action_count should be", altered(Race, action_count=0)),
    ("declarations", "scoring should be", altered(Race, scoring="chips")),
    ("declarations", "the worst first", altered(Race, return_bounds=(1, -1))),
    ("states", "unhashable", race_with(Unhashable)),
    ("states", "no longer equals", race_with(EqualToItselfAlone)),
    ("states", "not an arena.State", altered(Race, start=lambda self: (7, 0))),
    ("states", "two different", altered(Race, start=lambda _: RaceState(next(COUNTER) + 5, 2, 0))),
    ("actors", "not distinct players", race_with(Unseated)),
    ("actors", "has_chance = True", altered(Bluff, has_chance=False)),
    ("actors", "simultaneous = True", altered(OddOneOut, simultaneous=False)),
    ("legal actions", "no legal action", race_with(Stuck)),
    ("legal actions", "is not to act", race_with(AnyoneMoves)),
    ("legal actions", "twice", race_with(Repeats)),
    ("legal actions", "action_count - 1", altered(Race, action_count=1)),
    ("chance", "add up to 0.75", bluff_with(LoadedOdds)),
    ("chance", "listed twice", bluff_with(ListsHeadsTwice)),
    ("chance", "chance is not to act", bluff_with(AlwaysRolling)),
    ("termination", "max_steps", altered(Race, start=lambda _: Endless(7, 2, 0), max_steps=50)),
    ("termination", "before anyone", altered(Race, start=lambda _: RaceState(0, 2, False, ()))),
    ("notation", "one word", naming("take {}".format)),
    ("notation", "reads as", naming(lambda action: "take")),
    (
        "notation",
        "ValueError",
        naming("a{}".format, parse_action=lambda _, t, *s: int(t.strip("a"))),
    ),
    ("apply", "ZeroDivisionError", race_with(Raises)),
    ("immutability", "apply changed", race_with(Mutates)),
    ("determinism", "two results", race_with(RollsItsOwnDice)),
    ("returns", "2 players got", race_with(OneReturn)),
    ("returns", "return_bounds", altered(Bluff, return_bounds=(-1, 1))),
    ("observations", "unhashable", bluff_with(ListObservation)),
    ("observations", "whole state", altered(Race, perfect_information=False)),
    ("observe_step", "its own step", bluff_with(Oblivious)),
    ("observe_step", "in place of", bluff_with(Misreports)),
    ("sample_state", "does not fit", altered(Bluff, sample_state=lambda *_: BluffState((0,)))),
    (
        "sample_state",
        "two samples",
        altered(Bluff, sample_state=sample_without_the_given_generator),
    ),
    ("hidden information", "perfect_information = False", altered(Bluff, perfect_information=True)),
    ("hidden information", "`observe_step` tells", bluff_with(AnnouncesTheCoin)),
    ("hidden information", "`legal_actions` tells", bluff_with(CoinDecidesTheOrder)),
    ("hidden information", "pickled observation tells", bluff_with(Smuggles)),
    ("hidden information", "`draw` tells", altered(Bluff, draw=lambda _, state, who: str(state))),
    ("encode", "ZeroDivisionError", altered(Race, encode=lambda *_: 1 / 0)),
    ("encode", "float32", encoding(np.zeros(8))),
    ("encode", r"\(3,\), not \(8,\)", encoding(np.zeros(3, np.float32))),
    ("encode", "NaN", encoding(np.full(8, np.nan, np.float32))),
    (
        "symmetries",
        "identity",
        altered(TicTacToe, symmetries=lambda g: TicTacToe.symmetries(g)[1:]),
    ),
    ("symmetries", "permutation", altered(TicTacToe, symmetries=lambda _: [([0], [0])])),
    ("symmetries", "moved cells", altered(TicTacToe, symmetries=wrong_symmetry)),
    ("evaluate", "outside return_bounds", altered(Race, evaluate=lambda _, state, who: state.left)),
    ("kernels", "no chance", altered(Bluff, kernels=lambda _: TicTacToe().kernels())),
    ("draw", "should be text", altered(Race, draw=lambda *_: None)),
    ("draw_svg", "xmlns", altered(Race, draw_svg=lambda *_: "<svg/>")),
]


@pytest.mark.parametrize(
    ("rule", "problem", "game"), BROKEN, ids=[f"{rule}: {problem}" for rule, problem, _ in BROKEN]
)
def test_a_broken_rule_is_named(rule, problem, game):
    with pytest.raises(BrokenRule, match=problem) as caught:
        check_game(game)
    assert caught.value.rule == rule


def test_a_hang_ends_the_check_and_is_named(monkeypatch):
    monkeypatch.setenv("ARENA_RULES_SECONDS", "0.5")
    with pytest.raises(BrokenRule, match="`apply` has not returned") as caught:
        check_game(race_with(Hangs))
    assert caught.value.rule == "apply" and caught.value.moves


def test_a_sampler_that_looks_at_what_is_hidden_is_caught():
    class Remembers(Bluff):
        def start(self):
            return Tattles()

        def sample_state(self, player, observation, rng):
            return Tattles((Tattles.coin if player else observation[0], *observation[1:]))

    with pytest.raises(BrokenRule, match="`sample_state` tells"):
        check_game(Remembers())


@kernel
def first_point_only(position, options, out):
    out[0] = 0
    return 1


@kernel
def ends_at_once(position, options, action):
    return OVER


@kernel
def always_a_draw(position, options, out):
    out[0] = out[1] = 0.0


@kernel
def no_candidates(position, options, out):
    return 0, True


@kernel
def forgets_player_one(position, options, rng, out):
    out[0] = 1.0


@kernel
def first_always_wins(position, options, rng, scratch, out):
    out[0], out[1] = 1.0, -1.0


@kernel
def counts_its_calls(position, options, rng, out):
    options[0] += 1
    out[0] = out[1] = 0.0


@kernel
def overruns(position, options, out):
    out[len(out)] = 0
    return 1, True


@kernel
def blank(position, options, player, out):
    out[0] = 0.0


@kernel
def constant(position, options, player):
    return 0.5


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"seam": 0}, "written for seam 0"),
        ({"options": np.zeros(1)}, "int64"),
        ({"pack": lambda state: [0, 0, 0]}, "`pack` should return"),
        ({"apply": ends_at_once.py_func}, "lacks the @arena.search.kernel line"),
        ({"legal_actions": first_point_only}, r"lacks \[1, 2,"),
        ({"apply": ends_at_once}, "reports the end, the rules player 1"),
        ({"returns": always_a_draw}, r"`returns` gives \[0.0, 0.0\]"),
        ({"candidates": no_candidates}, r"`candidates` gives \[\]"),
        ({"playout": forgets_player_one}, r"\[1.0, nan\]"),
        ({"playout": counts_its_calls, "options": np.zeros(1, np.int64)}, "wrote to `options`"),
        ({"random_playout": first_always_wins}, "and uniformly random play by the rules"),
        ({"candidates": overruns}, "past the end"),
        ({"encode": blank}, "`encode` differs"),
        ({"evaluate": constant}, "`evaluate` gives 0.5"),
    ],
)
def test_a_kernel_that_departs_from_the_rules_is_named(change, problem):
    game = altered(TicTacToe, kernels=lambda game: replace(TicTacToe.kernels(game), **change))
    with pytest.raises(BrokenRule, match=problem) as caught:
        check_game(game)
    assert caught.value.rule == "kernels"


def test_the_moves_in_the_error_lead_to_the_fault():
    game = race_with(Stuck)
    with pytest.raises(BrokenRule) as caught:
        check_game(game)
    *_, before, faulty = replay(game, caught.value.moves).states
    assert before.left >= 3 > faulty.left
    assert str(caught.value).startswith('BrokenRace breaks the rule "legal actions": player')
    assert str(caught.value).endswith("After the moves: " + " ".join(caught.value.moves))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    "game", [Race(), Race(9, players=3, again=True), OddOneOut(), Bluff(), bluff_with(SoundBluff)]
)
def test_sound_games_of_every_kind_pass(game):
    assert check_game(game, steps=200).steps >= 200


def test_a_spec_and_its_game_get_the_same_report():
    report = check_game("kuhn_poker", steps=50, seed=3)
    assert report == check_game(load_game("kuhn_poker"), steps=50, seed=3)
    assert "encode" in report.abilities
    assert "kernels" not in report.abilities


@pytest.mark.parametrize(("game", "steps"), [(Game, 1), (Race(), 0), ("tic_tac_to", 1)])
def test_what_cannot_be_checked_is_bad_input(game, steps):
    with pytest.raises(InputError):
        check_game(game, steps=steps)
