"""Leduc hold'em (Southey et al., 2005): six cards, two rounds, and one card on the board."""

from dataclasses import dataclass, replace
from typing import Self

from arena.core.game import CHANCE
from arena.plugins.games.poker.betting import Poker, PokerState

FOLD, CALL, RAISE = range(3)
RAISE_SIZES = (2, 4)  # By round.
MAX_RAISES = 2  # In a round.


@dataclass(frozen=True, slots=True)
class LeducState(PokerState):
    """With nothing to call, `call` checks and `fold` is not legal."""

    deck = ("Js", "Jh", "Qs", "Qh", "Ks", "Kh")

    def legal_actions(self, player: int) -> tuple[int, ...]:
        if player == CHANCE or player not in self.actors:
            return ()
        raises = self.rounds[-1].count(RAISE)
        if raises == 0:
            return (CALL, RAISE)
        return (FOLD, CALL, RAISE) if raises < MAX_RAISES else (FOLD, CALL)

    def apply(self, *actions: int) -> Self:
        (player,), (action,) = self.actors, actions
        if player == CHANCE:
            return self.deal(action)
        *finished, earlier = self.rounds
        rounds = (*finished, (*earlier, action))
        if action == FOLD:
            return replace(self, actors=(), rounds=rounds, folded=player)
        stakes = list(self.stakes)
        stakes[player] = max(stakes) + (RAISE_SIZES[len(finished)] if action == RAISE else 0)
        actors: tuple[int, ...] = (1 - player,)
        if action == CALL and earlier:
            actors = () if finished else (CHANCE,)
        return replace(self, actors=actors, rounds=rounds, stakes=tuple(stakes))


class LeducPoker(Poker):
    """A small limit hold'em, scored by chips."""

    return_bounds = (-13.0, 13.0)
    state_type = LeducState
    moves = ("fold", "call", "raise")
    round_count = 2
    longest_round = 4

    def describe(self) -> str:
        return (
            "The game is Leduc poker. The deck has two each of J, Q and K, of which K is highest. "
            "Each player puts one chip in the pot and is dealt one hidden card. There are two "
            "rounds of betting, each opened by player 0, and between them one card is dealt face "
            "up. A move is fold, call or raise; to check, say call. A raise is 2 "
            "chips in the first round and 4 in the second, and a round has at most two. At the "
            "showdown a pair with the open card wins, and otherwise the higher card. Equal hands "
            "share the pot. Win as many chips as you can."
        )
