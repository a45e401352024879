"""Plays as near the centre as it can."""


def act(turn):
    return min(turn.legal_actions, key=lambda column: abs(column - 3))
