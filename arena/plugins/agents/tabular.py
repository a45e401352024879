"""Playing a table of action probabilities, with a row for each information set."""

from pathlib import Path

from arena.core.agent import Agent, Turn
from arena.core.game import Game
from arena.solvers.tabular_policy import load_table


class Tabular(Agent):
    """Plays a model folder made by `arena train cfr`, drawing each action at the table's odds."""

    def __init__(self, model: Path) -> None:
        self.model = model

    def start(self, game: Game, player: int) -> None:
        self._table = load_table(self.model, game)

    def act(self, turn: Turn) -> int:
        actions = turn.legal_actions
        return actions[turn.rng.choice(len(actions), p=self.exact_policy(turn))]

    def exact_policy(self, turn: Turn) -> list[float]:
        """How likely `act` is to choose each of the legal actions."""
        odds = self._table[turn.player, turn.observation, turn.history]
        return [odds[action] for action in turn.legal_actions]
