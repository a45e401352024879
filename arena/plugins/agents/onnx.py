"""Playing a policy that was exported to ONNX, from any framework."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from arena.core.agent import Turn
from arena.core.game import Game
from arena.plugins.agents.policy import NetworkAgent, Output


class Onnx(NetworkAgent):
    """Plays a policy in an ONNX file, on ONNX Runtime.

    Args:
        model: The `.onnx` file.
        temperature: 0 plays the likeliest action, and 1 draws from the policy as it was trained.
        channels: Whether a board's planes come first or last, if the input's shape does not say.
        output: The name of the policy's output, if several have one number for each action.
        probabilities: Whether that output is probabilities, not logits. By default it is taken to
            be if it is never negative and sums to 1.
    """

    libraries = ("arena.models.onnx_network", "onnxruntime")

    def __init__(
        self,
        model: Path,
        temperature: float = 0.0,
        channels: Literal["first", "last"] | None = None,
        output: str | None = None,
        probabilities: bool | None = None,
    ) -> None:
        super().__init__(model, temperature)
        self.channels, self.output, self.probabilities = channels, output, probabilities

    def start(self, game: Game, player: int) -> None:
        if game is not self._game:
            from arena.models.onnx_network import OnnxNetwork

            options = self.channels, self.output, self.probabilities
            self._network, self._game = OnnxNetwork(self.model, game, *options), game

    def _evaluate(self, turns: Sequence[Turn]) -> list[Output]:
        return list(map(Output, *self._network.evaluate(turns)))
