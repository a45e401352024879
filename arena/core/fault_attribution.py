"""Whether a fault that passed through a game's code was the game's own.

An agent that looks ahead meets a flaw in the rules before the referee does. Its word is not taken:
the referee looks ahead too, by legal play, and a flaw that it meets itself stops the run.
"""

import sys
from pathlib import Path
from random import Random

from arena.core.errors import GameError
from arena.core.game import CHANCE, Game, State
from arena.core.seat import Fault

RANDOM_LINES = 16


def examine(game: Game, state: State, fault: Fault) -> None:
    """Raise what the rules raise, one move on from `state` or along a few random lines."""
    source = getattr(sys.modules.get(type(state).__module__), "__file__", None)
    if source is None or Path(source).name not in fault.detail:
        return
    rng = Random(0)
    if len(state.actors) == 1:
        for action in state.legal_actions(state.actors[0]):
            _play_on(state.apply(action), rng, 1)
    for _ in range(RANDOM_LINES):
        if not _play_on(state, rng, game.max_steps + 1):
            raise GameError(f"the game {game} did not end within {game.max_steps} steps")


def _play_on(state: State, rng: Random, steps: int) -> bool:
    """Whether the game ends within these random steps."""
    for _ in range(steps):
        if not (actors := state.actors):
            return len(state.returns) > 0
        if actors == (CHANCE,):
            state = state.apply(rng.choice([a for a, odds in state.chance_outcomes() if odds]))
        else:
            state = state.apply(*(rng.choice(state.legal_actions(actor)) for actor in actors))
    return False
