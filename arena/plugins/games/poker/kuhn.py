"""Kuhn poker (Kuhn, 1950): three cards, one round, and one chip to bet."""

from dataclasses import dataclass, replace
from typing import Self

from arena.core.game import CHANCE
from arena.plugins.games.poker.betting import Poker, PokerState

PASS, BET = range(2)


@dataclass(frozen=True, slots=True)
class KuhnState(PokerState):
    """Facing a bet, `pass` folds and `bet` calls."""

    deck = ("J", "Q", "K")

    def legal_actions(self, player: int) -> tuple[int, ...]:
        return (PASS, BET) if player != CHANCE and player in self.actors else ()

    def apply(self, *actions: int) -> Self:
        (player,), (action,) = self.actors, actions
        if player == CHANCE:
            return self.deal(action)
        (earlier,) = self.rounds
        facing_bet = BET in earlier
        stakes = list(self.stakes)
        stakes[player] += action == BET
        over = facing_bet or (bool(earlier) and action == PASS)
        return replace(
            self,
            actors=() if over else (1 - player,),
            rounds=((*earlier, action),),
            stakes=tuple(stakes),
            folded=player if facing_bet and action == PASS else None,
        )


class KuhnPoker(Poker):
    """The smallest poker with bluffing, scored by chips."""

    return_bounds = (-2.0, 2.0)
    state_type = KuhnState
    moves = ("pass", "bet")
    round_count = 1
    longest_round = 3

    def describe(self) -> str:
        return (
            "The game is Kuhn poker. The deck is J, Q and K, of which K is highest. Each player "
            "puts one chip in the pot and is dealt one hidden card. Player 0 acts first. A move is "
            "pass or bet, which puts in one more chip. Facing a bet, pass folds and bet calls. "
            "After two passes, or a call, the higher card takes the pot. Win as many chips as you "
            "can."
        )
