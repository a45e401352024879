"""Observations and actions in `simple_tag`, with its default numbers of agents and obstacles.

An observation is (x, y) pairs: the agent's velocity and position, then where each obstacle and
each other agent is from there, with the prey last. A predator also sees the prey's velocity.
"""

from math import hypot

POSITION = slice(2, 4)
PREDATORS = (slice(8, 10), slice(10, 12), slice(12, 14))
"""As the prey sees them."""
PREY, PREY_VELOCITY = slice(12, 14), slice(14, 16)


def towards(x, y):
    """Full force in this direction. An action is [nothing, left, right, down, up], from 0 to 1."""
    length = hypot(x, y) or 1.0
    x, y = x / length, y / length
    return [0.0, max(-x, 0.0), max(x, 0.0), max(-y, 0.0), max(y, 0.0)]
