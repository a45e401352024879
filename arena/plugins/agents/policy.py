"""Playing a trained network with no search."""

from __future__ import annotations

from math import exp, inf
from pathlib import Path
from typing import TYPE_CHECKING

from arena.core.agent import Agent, Decision, Turn
from arena.core.errors import InputError
from arena.core.game import Game

if TYPE_CHECKING:
    from arena.core.arrays import Float32Array


class Policy(Agent):
    """Plays a model folder.

    Args:
        model: A model folder, a shipped model's name, or a server's address.
        temperature: 0 plays the likeliest action. 1 draws from the policy as it was trained,
            which is what a game of hidden information calls for.
    """

    needs = ("encode",)

    def __init__(self, model: Path, temperature: float = 0.0) -> None:
        if not 0 <= temperature < inf:
            raise InputError(f"temperature should be a number from 0 up, not {temperature}")
        self.model, self.temperature = model, temperature

    def start(self, game: Game, player: int) -> None:
        import numpy as np

        from arena.models.inference import encode, load

        self._network, self._encode = load(self.model, game), encode
        self._network.evaluate(np.zeros((1, *game.encoding_shape), np.float32))  # Off the clock.
        self._memory: Float32Array | None = None

    def act(self, turn: Turn) -> Decision:
        odds, value, self._memory = self._consider(turn)
        index = turn.rng.choice(len(odds), p=odds) if self.temperature else odds.index(1)
        return Decision(turn.legal_actions[index], {"value": round(value, 4)})

    def exact_policy(self, turn: Turn) -> list[float] | None:
        """How likely `act` is to choose each legal action, unless that depends on earlier turns."""
        return None if self._network.recurrent else self._consider(turn)[0]

    @property
    def priors(self) -> list[float]:
        """The policy as it was trained, over the legal actions of the last turn."""
        return _softmax(self._logits, 1.0)

    def _consider(self, turn: Turn) -> tuple[list[float], float, Float32Array | None]:
        encoding = self._encode(turn.game, turn.observation, turn.player)
        logits, values, memory = self._network.evaluate(encoding[None], self._memory)
        self._logits: list[float] = logits[0, list(turn.legal_actions)].tolist()
        return _softmax(self._logits, self.temperature), float(values[0]), memory


def _softmax(logits: list[float], temperature: float) -> list[float]:
    best = logits.index(max(logits))
    if temperature:
        weights = [exp((logit - logits[best]) / temperature) for logit in logits]
    else:
        weights = [float(index == best) for index in range(len(logits))]
    total = sum(weights)
    return [weight / total for weight in weights]


class A3c(Policy):
    """The shipped A3C networks, for Kalah and Connect Four."""

    def __init__(self, temperature: float = 0.0) -> None:
        super().__init__(Path("a3c"), temperature)


class Ppo(Policy):
    """The shipped PPO networks, for Kalah and Connect Four."""

    def __init__(self, temperature: float = 0.0) -> None:
        super().__init__(Path("ppo"), temperature)
