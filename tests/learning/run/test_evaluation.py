from dataclasses import dataclass
from functools import partial
from itertools import cycle
from types import SimpleNamespace

import pytest

import arena
from arena.core.seat import InlineSeat
from arena.learning.run.evaluation import score, win_share


@dataclass(frozen=True)
class BidState(arena.State):
    players: int
    returns: tuple = ()

    @property
    def actors(self):
        return (len(self.returns),) if len(self.returns) < self.players else ()

    def legal_actions(self, player):
        return range(100) if player in self.actors else ()

    def apply(self, action):
        return BidState(self.players, (*self.returns, action))


class Bid(arena.Game):
    """Each player names its own return."""

    action_count, return_bounds = 100, (0, 99)
    has_chance = True  # So that no random opening is played.

    def __init__(self, players, scoring):
        self.players, self.scoring = players, scoring

    def start(self):
        return BidState(self.players)


class Bidder(arena.Agent):
    def __init__(self, bids):
        self.bids = bids

    def act(self, turn):
        return next(self.bids)


def bidder(*bids):
    return SimpleNamespace(seat=partial(InlineSeat, partial(Bidder, cycle(bids))))


@pytest.mark.parametrize("players", [1, 2, 3])
@pytest.mark.parametrize(
    ("scoring", "bids", "share"),
    [
        ("score", [50], 0.5),
        ("score", [49], 0),
        ("score", [51, 51, 51, 41], 3 / 12),
        ("outcome", [51, 51, 51, 41], 3 / 4),
        ("outcome", [50, 51], 3 / 4),
    ],
)
def test_the_gate_s_share_compares_the_two_players_and_follows_what_the_game_counts(
    players, scoring, bids, share
):
    assert win_share(Bid(players, scoring), bidder(*bids), bidder(50), 4) == pytest.approx(share)


def test_a_baseline_s_score_in_a_game_of_scores_is_the_mean_return():
    assert score(Bid(2, "score"), bidder(10, 20), bidder(50), 4) == 15
