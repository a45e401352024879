"""Leaves a multiple of four whenever it can."""


def act(turn):
    spare = turn.state.counters % 4
    return spare - 1 if spare else 0
