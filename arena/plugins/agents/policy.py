"""Playing a trained network with no search."""

from __future__ import annotations

from collections.abc import Sequence
from math import exp, inf
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from arena.core.agent import Agent, Decision, Turn
from arena.core.errors import InputError
from arena.core.game import Game
from arena.core.model_server.address import is_address

if TYPE_CHECKING:
    from arena.core.arrays import Float32Array


class Output(NamedTuple):
    """What a network says of one turn."""

    logits: list[float]
    """One for each legal action."""
    value: float | None


class NetworkAgent(Agent):
    """Chooses from a network's logits. A subclass supplies `_evaluate`."""

    needs = ("encode",)
    reusable = True

    def __init__(self, model: Path, temperature: float = 0.0) -> None:
        if not 0 <= temperature < inf:
            raise InputError(f"temperature should be a number from 0 up, not {temperature}")
        self.model, self.temperature = model, temperature
        self._game: Game | None = None
        """The one that the network has been loaded for."""

    def act(self, turn: Turn) -> Decision:
        (output,) = self._evaluate([turn])
        self._last = turn.legal_actions, output.logits
        return self._choose(turn, output)

    def act_batch(self, turns: Sequence[Turn]) -> list[Decision]:
        return list(map(self._choose, turns, self._evaluate(turns)))

    def exact_policy(self, turn: Turn) -> list[float] | None:
        return _softmax(self._evaluate([turn])[0].logits, self.temperature)

    def search_summary(self) -> dict[str, object]:
        """The last turn's policy as it was trained, which says more than a certain choice does."""
        actions, logits = self._last
        pairs = zip(actions, _softmax(logits, 1.0), strict=True)
        return {"candidates": [{"action": action, "probability": p} for action, p in pairs]}

    def _evaluate(self, turns: Sequence[Turn]) -> list[Output]:
        raise NotImplementedError

    def _choose(self, turn: Turn, output: Output) -> Decision:
        logits, value = output
        if self.temperature:
            index = turn.rng.choice(len(logits), p=_softmax(logits, self.temperature))
        else:
            index = logits.index(max(logits))
        info = None if value is None else {"value": round(value, 4)}
        return Decision(turn.legal_actions[index], info)


class Policy(NetworkAgent):
    """Plays a model folder.

    Args:
        model: A model folder, a shipped model's name, or a server's address.
        temperature: 0 plays the likeliest action. 1 draws from the policy as it was trained,
            which is what a game of hidden information calls for.
    """

    libraries = ("arena.models.inference",)

    def start(self, game: Game, player: int) -> None:
        self._memory: Float32Array | None = None
        if game is self._game:
            return
        import numpy as np

        from arena.models.inference import encode, load

        self._network, self._encode, self._stack = load(self.model, game), encode, np.array
        self._network.evaluate(np.zeros((1, *game.encoding_shape), np.float32))  # Off the clock.
        is_served = is_address(self.model)
        if is_served or self._network.recurrent:
            vars(self)["act_batch"] = None
        self._game = None if is_served else game  # A server is checked before every match.

    def exact_policy(self, turn: Turn) -> list[float] | None:
        """How likely `act` is to choose each legal action, unless that depends on earlier turns."""
        return None if self._network.recurrent else super().exact_policy(turn)

    def _evaluate(self, turns: Sequence[Turn]) -> list[Output]:
        encodings = [self._encode(turn.game, turn.observation, turn.player) for turn in turns]
        logits, values, self._memory = self._network.evaluate(self._stack(encodings), self._memory)
        return [
            Output([row[action] for action in turn.legal_actions], value)
            for turn, row, value in zip(turns, logits.tolist(), values.tolist(), strict=True)
        ]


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

    def __init__(self, temperature: float = 0.0, model: Path | None = None) -> None:
        super().__init__(model or Path("a3c"), temperature)


class Ppo(Policy):
    """The shipped PPO networks, for Kalah and Connect Four."""

    def __init__(self, temperature: float = 0.0, model: Path | None = None) -> None:
        super().__init__(model or Path("ppo"), temperature)
