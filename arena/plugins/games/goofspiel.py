"""Goofspiel, the game of pure strategy: players bid at once for prizes turned up at random."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from arena.core.errors import InputError
from arena.core.game import CHANCE, Game, State
from arena.plugins.games.render.cards import Card, Row, table_svg, table_text

if TYPE_CHECKING:
    from arena.core.arrays import Float32Array

MAX_PLAYERS = 4
MAX_CARDS = 13


@dataclass(frozen=True, slots=True)
class GoofspielState(State):
    """Cards are numbered from 0, and card `n` is worth `n + 1`. Past bids are public."""

    deck: tuple[int, ...]
    """The prizes not yet turned up."""
    hands: tuple[tuple[int, ...], ...]
    points: tuple[int, ...]
    prize: int | None = None
    """The prize being bid for."""
    last_bids: tuple[int, ...] = ()

    @property
    def actors(self) -> tuple[int, ...]:
        if self.prize is not None:
            return tuple(range(len(self.hands)))
        return (CHANCE,) if self.deck else ()

    @property
    def returns(self) -> tuple[float, ...]:
        """The share of rivals beaten, less the share lost to, so that every place counts."""
        rivals = len(self.points) - 1
        return tuple(
            sum((own > other) - (own < other) for other in self.points) / rivals
            for own in self.points
        )

    def legal_actions(self, player: int) -> tuple[int, ...]:
        return () if self.prize is None or player == CHANCE else self.hands[player]

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return [(card, 1 / len(self.deck)) for card in self.deck] if self.prize is None else []

    def apply(self, *actions: int) -> GoofspielState:
        if self.prize is None:
            return replace(self, deck=_without(self.deck, actions[0]), prize=actions[0])
        points = list(self.points)
        highest = max(actions)
        if actions.count(highest) == 1:  # A tie for the highest bid discards the prize.
            points[actions.index(highest)] += self.prize + 1
        hands = tuple(map(_without, self.hands, actions))
        return GoofspielState(self.deck, hands, tuple(points), last_bids=actions)


class Goofspiel(Game):
    """Simultaneous bidding for two to four players, who each hold the cards 1 to `cards`."""

    has_chance = True
    simultaneous = True
    actions_are_cells = False
    zero_sum = True

    def __init__(self, players: int = 2, cards: int = MAX_CARDS) -> None:
        if not 2 <= players <= MAX_PLAYERS:
            raise InputError(f"goofspiel: players should be from 2 to {MAX_PLAYERS}, not {players}")
        if not 2 <= cards <= MAX_CARDS:
            raise InputError(f"goofspiel: cards should be from 2 to {MAX_CARDS}, not {cards}")
        self.players = players
        self.action_count = cards
        self.encoding_shape = ((2 + players) * cards + players,)

    def describe(self) -> str:
        return (
            f"The game is Goofspiel, for {self.players} players. Each holds the cards 1 to "
            f"{self.action_count}, and the prizes are another such suit. In each round a random "
            "prize is turned up, and all bid one of their cards at once, unseen. The highest bid "
            "scores the prize's value, and if it is tied nobody does. Bids are then shown and "
            "discarded. When the cards run out, the most points win. A move is a card's number."
        )

    def start(self) -> GoofspielState:
        suit = tuple(range(self.action_count))
        return GoofspielState(suit, (suit,) * self.players, (0,) * self.players)

    def format_action(
        self, action: int, state: State | None = None, player: int | None = None
    ) -> str:
        return str(action + 1)

    def encode(self, observation: GoofspielState, player: int) -> Float32Array:
        """The prize, the deck and each hand as sets of cards, then the points; `player` first."""
        import numpy as np

        cards = self.action_count
        seats = [(player + offset) % self.players for offset in range(self.players)]
        prize = () if observation.prize is None else (observation.prize,)
        piles = [prize, observation.deck, *(observation.hands[seat] for seat in seats)]
        features = np.zeros(self.encoding_shape, np.float32)
        features[[place * cards + card for place, pile in enumerate(piles) for card in pile]] = 1
        all_points = cards * (cards + 1) / 2
        features[-self.players :] = [observation.points[seat] / all_points for seat in seats]
        return features

    def draw(self, state: GoofspielState, viewer: int | None = None) -> str:
        return table_text(self._rows(state))

    def draw_svg(self, state: GoofspielState, viewer: int | None = None) -> str:
        return table_svg(self._rows(state))

    def _rows(self, state: GoofspielState) -> list[Row]:
        def lay_out(held: tuple[int, ...], marked: int | None) -> list[Card]:
            return [
                Card(str(card + 1), look="marked")
                if card == marked
                else Card(str(card + 1), look="plain" if card in held else "empty")
                for card in range(self.action_count)
            ]

        prize = [] if state.prize is None else [f"bidding for {state.prize + 1}"]
        rows = [Row("Prizes", lay_out(state.deck, state.prize), prize)]
        for player, hand in enumerate(state.hands):
            bid = state.last_bids[player] if state.last_bids else None
            notes = [f"score {state.points[player]}", "" if bid is None else f"last bid {bid + 1}"]
            cards = lay_out(hand, bid if state.prize is None else None)
            rows.append(Row(f"Player {player}", cards, notes, player in state.actors, player))
        return rows


def _without(cards: tuple[int, ...], card: int) -> tuple[int, ...]:
    place = cards.index(card)
    return cards[:place] + cards[place + 1 :]
