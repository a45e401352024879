"""Takes every trick that it can, even from its partner."""

from whist import best, rank


def act(turn):
    trick = turn.observation.trick
    taking = [card for card in turn.legal_actions if best((*trick, card)) == card]
    return max(taking, key=rank) if taking else min(turn.legal_actions, key=rank)
