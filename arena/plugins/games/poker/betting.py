"""What Kuhn and Leduc poker share: two players, one private card each, and fixed bets."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from arena.core.errors import InputError
from arena.core.game import CHANCE, Game, State, Step
from arena.plugins.games.render.cards import Card, Row, table_svg, table_text

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

ANTE = 1
BOARD = 2  # Cards are dealt to player 0, to player 1, and then to the board.
RANKS = "JQK"


class PokerView(NamedTuple):
    """What one player has seen. The rival's card is never in it, even at a showdown."""

    card: int | None
    board: int | None
    rounds: tuple[tuple[int, ...], ...]
    """The actions of each betting round so far. Player 0 opens every round."""
    stakes: tuple[int, ...]
    """The chips that each player has put in the pot."""


@dataclass(frozen=True, slots=True)
class PokerState(State):
    """The deal and the showdown. A subclass adds the betting."""

    deck: ClassVar[tuple[str, ...]]
    """The cards' names. A card is an index into this."""

    actors: tuple[int, ...] = (CHANCE,)
    cards: tuple[int, ...] = ()
    rounds: tuple[tuple[int, ...], ...] = ()
    stakes: tuple[int, ...] = (ANTE, ANTE)
    folded: int | None = None

    @property
    def returns(self) -> tuple[float, float]:
        loser = self.folded
        if loser is None:
            first, second = self.strength(0), self.strength(1)
            if first == second:
                return (0.0, 0.0)
            loser = int(second < first)
        chips = float(self.stakes[loser])
        return (chips, -chips) if loser else (-chips, chips)

    def strength(self, player: int) -> tuple[bool, int]:
        """A pair with the board beats any single card, and then the higher rank wins."""
        rank = self.deck[self.cards[player]][0]
        return any(self.deck[card][0] == rank for card in self.cards[BOARD:]), RANKS.index(rank)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        if self.actors != (CHANCE,):
            return []
        left = [card for card in range(len(self.deck)) if card not in self.cards]
        return [(card, 1 / len(left)) for card in left]

    def deal(self, card: int) -> Self:
        """The position after a card. A betting round opens once both players hold one."""
        if not self.cards:
            return replace(self, cards=(card,))
        return replace(self, actors=(0,), cards=(*self.cards, card), rounds=(*self.rounds, ()))

    def observe(self, player: int) -> PokerView:
        cards = dict(enumerate(self.cards))
        return PokerView(cards.get(player), cards.get(BOARD), self.rounds, self.stakes)

    def observe_step(self, player: int, *actions: int) -> Step:
        is_rivals_card = self.actors == (CHANCE,) and len(self.cards) == 1 - player
        return Step(self.actors, (None,) if is_rivals_card else actions)


class Poker(Game):
    """Notation, sampling, encoding and drawing for any `PokerState`."""

    perfect_information = False
    has_chance = True
    scoring = "score"
    actions_are_cells = False
    zero_sum = True

    state_type: ClassVar[type[PokerState]]
    moves: ClassVar[tuple[str, ...]]
    round_count: ClassVar[int]
    longest_round: ClassVar[int]

    def __init__(self) -> None:
        self.action_count = len(self.moves)
        self._betting_shape = (self.round_count, self.longest_round, self.action_count)
        betting = self.round_count * self.longest_round * self.action_count
        self.encoding_shape = (self.players + self.round_count * len(RANKS) + betting,)

    def start(self) -> PokerState:
        return self.state_type()

    def format_action(
        self, action: int, state: State | None = None, player: int | None = None
    ) -> str:
        return self._names(state, player)[action]

    def parse_action(self, text: str, state: State | None = None, player: int | None = None) -> int:
        names = self._names(state, player)
        for action, name in enumerate(names):
            if name.casefold() == text.strip().casefold():
                return action
        raise InputError(f'"{text}" is not a move in {self}. Choose from: {", ".join(names)}.')

    def sample_state(
        self, player: int, observation: PokerView, rng: np.random.Generator
    ) -> PokerState:
        card, board, rounds, stakes = observation
        assert card is not None, "a player who is to act holds a card"
        unseen = [other for other in range(len(self.state_type.deck)) if other not in (card, board)]
        rival = unseen[int(rng.random() * len(unseen))]
        hands = (rival, card) if player else (card, rival)
        cards = hands if board is None else (*hands, board)
        return self.state_type((player,), cards, rounds, stakes)

    def encode(self, observation: PokerView, player: int) -> NDArray[np.float32]:
        """One-hot: the seat, the rank of each card seen, and each action of each round."""
        import numpy as np

        ranks = np.zeros((self.round_count, len(RANKS)), np.float32)
        for place, card in enumerate((observation.card, observation.board)):
            if card is not None:
                ranks[place, RANKS.index(self.state_type.deck[card][0])] = 1
        betting = np.zeros(self._betting_shape, np.float32)
        for number, actions in enumerate(observation.rounds):
            for place, action in enumerate(actions):
                betting[number, place, action] = 1
        seat = np.array([player == 0, player == 1], np.float32)
        return np.concatenate([seat, ranks.ravel(), betting.ravel()])

    def draw(self, state: PokerState, viewer: int | None = None) -> str:
        return table_text(self._rows(state, viewer))

    def draw_svg(self, state: PokerState, viewer: int | None = None) -> str:
        return table_svg(self._rows(state, viewer))

    def _names(self, state: State | None, player: int | None) -> tuple[str, ...]:
        dealing = player == CHANCE or (state is not None and state.actors == (CHANCE,))
        return self.state_type.deck if dealing else self.moves

    def _rows(self, state: PokerState, viewer: int | None) -> list[Row]:
        is_showdown = not state.actors and state.folded is None

        def cards_at(place: int) -> list[Card]:
            if place >= len(state.cards):
                return [Card(look="empty")]
            if viewer == 1 - place and not is_showdown:
                return [Card(look="hidden")]
            name = state.deck[state.cards[place]]
            return [Card(name[0], name[1:])]

        def seat(player: int) -> Row:
            said = (" ".join(self.moves[act] for act in acts[player::2]) for acts in state.rounds)
            notes = [f"staked {state.stakes[player]}", " / ".join(filter(None, said))]
            if not state.actors:
                notes[0] += f", result {state.returns[player]:+g}"
            return Row(f"Player {player}", cards_at(player), notes, player in state.actors, player)

        board = cards_at(BOARD) if self.round_count > 1 else []
        return [seat(0), Row(f"Pot {sum(state.stakes)}", board), seat(1)]
