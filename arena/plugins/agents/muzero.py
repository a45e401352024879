"""Playing by search in a model that `arena train muzero` has learnt."""

from pathlib import Path
from time import perf_counter
from typing import Annotated

from pydantic import Field

from arena.core.agent import Agent, Decision, Turn
from arena.core.errors import InputError, running_rules
from arena.core.game import Game
from arena.plugins.agents.search_options import Count, Positive
from arena.search.mcts import SearchResult
from arena.search.time_control import move_deadline

SHIPPED_NAME = "muzero"
DEFAULT_SIMULATIONS = 100
MAX_SIMULATIONS = 100_000
"""A limit on memory, as each simulation keeps a hidden state."""


class MuZero(Agent):
    """Searches a learned model. It asks the rules only which of its own moves are legal.

    Args:
        simulations: How many to run for a move: 100 unless this or `seconds` is given.
        seconds: How long to think about a move. With both budgets, the first to run out counts.
        model: A MuZero model folder or a server's address. By default, the shipped model.
    """

    needs = ("legal_actions", "encode")

    def __init__(
        self,
        simulations: Annotated[Count, Field(le=MAX_SIMULATIONS)] | None = None,
        seconds: Positive | None = None,
        model: Path | None = None,
    ) -> None:
        self.simulations = simulations or (MAX_SIMULATIONS if seconds else DEFAULT_SIMULATIONS)
        self.seconds, self.model = seconds, model or Path(SHIPPED_NAME)
        self.last_search: SearchResult | None = None
        """What the last move's search found."""

    def start(self, game: Game, player: int) -> None:
        import numpy as np

        from arena.models.inference import load_graphs
        from arena.search.muzero.search import RECURRENT, LearnedModel, MuZeroSearch

        manifest, graphs = load_graphs(self.model, game)
        if RECURRENT not in graphs:
            raise InputError(
                f"{self.model} was trained by {manifest.algorithm}, and has no model of the game "
                "to search. Enter it alone, or train one with `arena train muzero`."
            )
        self._model = LearnedModel.of(game, graphs, manifest.hyperparameters["discount"])
        blank = np.zeros((1, *game.encoding_shape), np.float32)
        MuZeroSearch(self._model, blank, np.ones((1, game.action_count), np.bool_), 1).simulate()

    def act(self, turn: Turn) -> Decision:
        import numpy as np

        from arena.search.muzero.search import MuZeroSearch

        deadline = move_deadline(turn, self.seconds)
        legal = np.zeros((1, turn.game.action_count), np.bool_)
        with running_rules(turn.game, searching=True):
            legal[0, list(turn.legal_actions)] = True
            encoding = turn.game.encode(turn.observation, turn.player)
            encoding = encoding.reshape(turn.game.encoding_shape)
        budget = self.simulations if len(turn.legal_actions) > 1 else 1
        search = MuZeroSearch(self._model, encoding[None], legal, budget)
        search.simulate()
        while search.simulations < budget and perf_counter() < deadline:
            search.simulate()
        self.last_search = search.result(0)
        return self.last_search.decision(turn.game.return_bounds)

    def search_summary(self) -> dict[str, object] | None:
        return self.last_search.summary() if self.last_search else None
