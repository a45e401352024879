"""Leaves a trick to its partner, and otherwise takes it as cheaply as it safely can."""

from whist import TRUMPS, best, rank, suit


def worth(card):
    return suit(card) == TRUMPS, rank(card)


def act(turn):
    trick, cards = turn.observation.trick, turn.legal_actions
    if not trick:
        return max(cards, key=rank)
    taking = [card for card in cards if best((*trick, card)) == card]
    partner_leads = len(trick) >= 2 and best(trick) == trick[-2]
    if partner_leads or not taking:
        return min(cards, key=worth)
    can_be_beaten = len(trick) < 3 and suit(taking[0]) == suit(trick[0])
    return max(taking, key=worth) if can_be_beaten else min(taking, key=worth)
