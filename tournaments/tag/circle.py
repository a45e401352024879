"""Prey that runs in circles, and never looks at the predators."""

from steering import POSITION, towards

RADIUS = 0.5


def act(turn):
    x, y = turn.observation[POSITION].tolist()
    inwards = 4 * (x * x + y * y - RADIUS**2)
    return towards(-y - inwards * x, x - inwards * y)
