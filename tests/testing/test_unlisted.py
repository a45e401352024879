"""The checks of teams, roles, text and arrays, and what a game may declare."""

import random
from dataclasses import dataclass, replace

import pytest

import arena
from arena.plugins.games.tic_tac_toe.rules import TicTacToe
from arena.testing import BrokenRule, check_game
from tests.games import Race
from tests.testing.test_check import altered


@dataclass(frozen=True)
class Bids(arena.State):
    """Player 0 says a number, and player 1 answers with a point."""

    said: tuple = ()
    returns = (0, 0)

    @property
    def actors(self):
        return (len(self.said) % 2,) if len(self.said) < 4 else ()

    def legal_actions(self, player):
        return ()

    def illegal_reason(self, player, action):
        return None if player or action.isdecimal() else "say a number"

    def apply(self, action):
        return replace(self, said=(*self.said, action if self.actors[0] else int(action)))


class Auction(arena.Game):
    def start(self):
        return Bids()

    def action_spec(self, player):
        return arena.ArraySpace((2,), -1, 1) if player else arena.TextSpace(20)

    def sample_action(self, observation, player, rng):
        return rng.random(2) if player else str(rng.integers(100))


class Trusting(Bids):
    def illegal_reason(self, player, action):
        return None


class Fragile(Bids):
    def illegal_reason(self, player, action):
        return None if player or int(action) >= 0 else "say a number"


class Curt(Bids):
    def illegal_reason(self, player, action):
        return True if super().illegal_reason(player, action) else None


def rounded(self, action, state=None, player=None):
    return f"[{action[0]:.3f},{action[1]:.3f}]" if player else action


BROKEN = [
    (altered(Race, teams=((0,), (0, 1))), "teams", "each of the seats 0 to 1 once"),
    (altered(Race, roles=("prey",)), "roles", "a name for each of its 2 seats"),
    (altered(Auction, action_spec=lambda *_: (2,)), "action_spec", r"not \(2,\)"),
    (altered(Auction, sample_action=lambda *_: 3), "sample_action", "an action is text"),
    (altered(Auction, sample_action=lambda *_: "many"), "sample_action", "say a number"),
    (
        altered(Auction, sample_action=lambda *_: str(random.getrandbits(50))),
        "sample_action",
        "one seed gave two samples",
    ),
    (altered(Auction, start=lambda _: Trusting()), "illegal_reason", "allows '', for which apply"),
    (altered(Auction, start=lambda _: Fragile()), "illegal_reason", "ValueError was raised for ''"),
    (altered(Auction, start=lambda _: Curt()), "illegal_reason", "text or None, not True"),
    (altered(Auction, format_action=rounded), "notation", "reads back as"),
    (
        altered(Auction, zero_sum=True, start=lambda _: Generous()),
        "zero_sum",
        r"the returns are \[1, 0\]",
    ),
    (altered(TicTacToe, parse_board=lambda *_: [4]), "parse_board", "is read as a board"),
    (altered(TicTacToe, parse_board=lambda _, text: text[0]), "parse_board", "IndexError"),
]


class Generous(Bids):
    returns = (1, 0)


@pytest.mark.parametrize(("game", "rule", "problem"), BROKEN, ids=[row[2] for row in BROKEN])
def test_a_broken_rule_is_named(game, rule, problem):
    with pytest.raises(BrokenRule, match=problem) as caught:
        check_game(game, steps=40)
    assert caught.value.rule == rule


def test_a_board_that_is_misread_is_caught():
    def parse_board(self, text, player=None):
        if player is None:
            raise arena.InputError("not a board")
        return []

    with pytest.raises(BrokenRule, match="read as one with other moves"):
        check_game(altered(TicTacToe, parse_board=parse_board), steps=100)


def test_a_sound_game_of_text_and_arrays_passes():
    report = check_game(altered(Auction, roles=("seller", "buyer"), zero_sum=True), steps=40)
    assert (report.matches, report.steps) == (10, 40)
    assert "sample_action" in report.abilities


def test_a_game_that_cannot_sample_its_text_is_said_to_be_half_checked(caplog):
    report = check_game(altered(Auction, sample_action=arena.Game.sample_action))
    assert (report.matches, report.steps) == (0, 0)
    assert "Give it `sample_action`" in caplog.text
