"""Takes the last counters when it can, and otherwise any."""

from helper import winning_move


def act(turn):
    move = winning_move(turn.state.counters)
    return turn.rng.choice(turn.legal_actions) if move is None else move
