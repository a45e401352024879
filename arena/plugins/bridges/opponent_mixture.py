"""The agents that a Gymnasium environment draws its opponent from."""

from collections.abc import Mapping
from math import inf
from numbers import Real
from random import Random

from arena.core.errors import InputError, located
from arena.core.game import Game
from arena.hosting.inline_agent import InlineAgent

Opponent = str | Mapping[str, float]
"""An agent's spec, or a weight for each of several specs."""


class OpponentMixture:
    """Weighted agents. Each spec is prepared once, however often the weights change."""

    def __init__(self, game: Game, opponent: Opponent) -> None:
        self._game = game
        self._agents: dict[str, InlineAgent] = {}
        self.set_weights(opponent)

    def set_weights(self, opponent: Opponent) -> None:
        """Replace the mixture, or raise `InputError` and leave it as it was."""
        with located("opponent"):
            weights = _read_weights(opponent)
            for spec in weights:
                if spec not in self._agents:
                    self._agents[spec] = InlineAgent(self._game, spec)
        self._weights = weights

    def draw(self, rng: Random) -> tuple[str, InlineAgent]:
        """A spec and its agent, with a chance in proportion to its weight."""
        (spec,) = rng.choices(list(self._weights), list(self._weights.values()))
        return spec, self._agents[spec]

    def close(self) -> None:
        for agent in self._agents.values():
            agent.close()


def _read_weights(opponent: Opponent) -> dict[str, float]:
    """The weights, scaled to a finite sum, and sorted so that equal mixtures draw alike."""
    if not isinstance(opponent, Mapping):
        return {str(opponent): 1.0}
    for spec, weight in opponent.items():
        if not (isinstance(weight, Real) and 0 <= float(weight) < inf):
            raise InputError(
                f'the weight of "{spec}" should be a finite number, 0 or more, not {weight!r}'
            )
    if not (largest := max(opponent.values(), default=0)):
        raise InputError('give some agent a weight above 0, as in {"random": 1, "mcts": 3}')
    return {str(spec): float(opponent[spec] / largest) for spec in sorted(opponent, key=str)}
