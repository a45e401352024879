"""Imports a file that was not handed in, and so is set aside."""

from opening_book import best_move


def act(turn):
    return best_move(turn.history)
