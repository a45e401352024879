"""Prey that runs from the predators, the nearest most, and turns back before the edge."""

from steering import POSITION, PREDATORS, towards


def act(turn):
    seen = turn.observation
    away = -sum(seen[one] / (seen[one] @ seen[one] + 0.01) for one in PREDATORS)
    return towards(*(away - 8 * seen[POSITION] ** 3).tolist())
