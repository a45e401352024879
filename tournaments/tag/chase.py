"""A predator that heads for where the prey will be in `lead` seconds."""

from steering import PREY, PREY_VELOCITY, towards

import arena


class Chase(arena.Agent):
    def __init__(self, lead: float = 0.0):
        self.lead = lead

    def act(self, turn):
        seen = turn.observation
        return towards(*(seen[PREY] + self.lead * seen[PREY_VELOCITY]).tolist())
