"""Search with a network that `arena train alphazero` made."""

from dataclasses import replace
from pathlib import Path

from arena.plugins.agents.mcts import Mcts
from arena.plugins.agents.search_options import BatchSize, Count, Positive


class AlphaZero(Mcts):
    """PUCT with a self-taught network. Shipped for Connect Four and Kalah.

    Args:
        simulations: How many to run for a move: 1,000 unless this or `seconds` is given.
        seconds: How long to think about a move. With both budgets, the first to run out counts.
        model: A model folder. The default is the shipped one.
        exploration: The weight of the bonus for actions that the network favours.
        batch: How many leaves the network evaluates at once.
        int8: Run a large network's dense layers in int8, which is quicker. By default it does.
    """

    needs = ("legal_actions", "encode")

    def __init__(
        self,
        simulations: Count | None = None,
        seconds: Positive | None = None,
        model: Path | None = None,
        exploration: Positive = 1.5,
        batch: BatchSize = 8,
        int8: bool | None = None,
    ) -> None:
        model = model or Path("alphazero")
        super().__init__(simulations, seconds, model=model, exploration=exploration, batch=batch)
        self.settings = replace(self.settings, cache=True)
        self._int8 = int8 is not False
