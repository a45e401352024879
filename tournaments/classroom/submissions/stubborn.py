"""Forgets that a column fills up, and so forfeits most of its games."""


def act(turn):
    print("legal:", turn.legal_actions)
    return 0
