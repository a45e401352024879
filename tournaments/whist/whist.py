"""Whist with a short deck, for two teams of two. Partners sit opposite each other.

Each player is dealt five cards, and must follow the suit that is led if it can. Spades are trumps.
Whoever takes a trick leads the next, and the team that takes three or more wins.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import arena

SUITS, RANKS = "CDHS", "TJQKA"
TRUMPS = SUITS.index("S")
PLAYERS = 4
CARDS = len(SUITS) * len(RANKS)  # A card is 5 * suit + rank.


def suit(card):
    return card // len(RANKS)


def rank(card):
    return card % len(RANKS)


def names(cards):
    return " ".join(RANKS[rank(card)] + SUITS[suit(card)] for card in cards)


def best(trick):
    """The card that is taking a trick."""
    return max(trick, key=lambda card: (suit(card) == TRUMPS, suit(card) == suit(trick[0]), card))


class View(NamedTuple):
    """What one player knows."""

    hand: tuple
    trick: tuple
    played: tuple


@dataclass(frozen=True)
class Table(arena.State):
    dealt: tuple = ()  # One at a time, to each seat in turn.
    played: tuple = ()
    leader: int = 0
    taken: tuple = (0, 0)  # Tricks, by team.

    @property
    def trick(self):
        return self.played[len(self.played) // PLAYERS * PLAYERS :]

    @property
    def actors(self):
        if len(self.dealt) < CARDS:
            return (arena.CHANCE,)
        return ((self.leader + len(self.trick)) % PLAYERS,) if len(self.played) < CARDS else ()

    @property
    def returns(self):
        return (1, -1, 1, -1) if self.taken[0] > self.taken[1] else (-1, 1, -1, 1)

    def hand(self, player):
        return tuple(sorted(set(self.dealt[player::PLAYERS]) - set(self.played)))

    def chance_outcomes(self):
        deck = [card for card in range(CARDS) if card not in self.dealt]
        return [(card, 1 / len(deck)) for card in deck]

    def legal_actions(self, player):
        hand = self.hand(player) if player in self.actors else ()
        return [card for card in hand if self.trick and suit(card) == suit(self.trick[0])] or hand

    def apply(self, card):
        if len(self.dealt) < CARDS:
            return replace(self, dealt=(*self.dealt, card))
        after, trick = replace(self, played=(*self.played, card)), (*self.trick, card)
        if len(trick) < PLAYERS:
            return after
        taker = (self.leader + trick.index(best(trick))) % PLAYERS
        taken = tuple(count + (team == taker % 2) for team, count in enumerate(self.taken))
        return replace(after, leader=taker, taken=taken)

    def observe(self, player):
        return View(self.hand(player), self.trick, self.played)

    def observe_step(self, player, card):
        """Play is public. The deal shows only in the player's hand."""
        return None if len(self.dealt) < CARDS else arena.Step(self.actors, (card,))


class Whist(arena.Game):
    players = PLAYERS
    teams = ((0, 2), (1, 3))
    action_count = CARDS
    has_chance = True
    perfect_information = False
    zero_sum = True

    def start(self):
        return Table()

    def format_action(self, action, state=None, player=None):
        return names([action])

    def draw(self, state, viewer=None):
        seats = range(PLAYERS) if viewer is None else [viewer]
        hands = [f"player {seat}  {names(state.hand(seat))}" for seat in seats]
        score = f"tricks    {state.taken[0]} to {state.taken[1]}"
        return "\n".join([*hands, "", f"on table  {names(state.trick)}", score])
